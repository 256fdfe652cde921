"""Following a learner through the derivation: their written values, and spans for the rest."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from chalkgrad.calculus.arrays import Array
from chalkgrad.calculus.derivation import Derivation, Step
from chalkgrad.calculus.evaluate import value_of
from chalkgrad.calculus.expressions import Quantity
from chalkgrad.checking import limits, spans
from chalkgrad.checking.answers import Answer, Index
from chalkgrad.checking.asides import Asides, asides
from chalkgrad.checking.spans import Rounding, Span
from chalkgrad.checking.variants import Variant, variants
from chalkgrad.problem.problem import Problem

SHORT_GIVEN = 1e-4
"""A given number is copied whole, unless it has more places than this unit has."""
DRIFT = 20
"""Units by which rounding may have moved a parameter, for each update that is not written."""


class Key(NamedTuple):
    """A quantity in one update, or in the forward pass after it."""

    step: int
    after: bool
    name: str

    @staticmethod
    def of(answer: Answer) -> "Key":
        return Key(answer.step, answer.after, answer.quantity.name)


class Course:
    """The updates of a problem, joined into one graph."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.first = problem, problem.steps_done + 1
        self._derivations: dict[int, Derivation] = {}
        self._asides: dict[int, Asides] = {}
        self._orders: dict[Derivation, dict[str, int]] = {}
        self._givens: dict[int, dict[str, Array]] = {}
        self.operations = 0
        """Entries computed so far, by every trace."""
        self.searched = 0
        """Those of them that were spent on answers that do not fit."""
        self.skipped: dict[int, float] = {}
        """The unit that each update is taken to be worked to, if none of it is written."""
        self.tried: set[Key] = set()
        """The unwritten values in which slips have been looked for."""

    def derivation(self, step: int) -> Derivation:
        if step not in self._derivations:
            self._derivations[step] = self.problem.derivation(len(self.problem.schedule.rows(step)))
        return self._derivations[step]

    def asides(self, step: int) -> Asides:
        if step not in self._asides:
            self._asides[step] = asides(self.problem, self.derivation(step))
        return self._asides[step]

    def refuse_too_much(self, last: int) -> None:
        problem, steps = self.problem, last - self.first + 1
        weights = sum(math.prod(q.shape) for q in problem.parameters)
        if (work := steps * problem.schedule.batch_size * weights) > limits.WORK:
            raise problem.error(
                f"checking this takes {work:,} multiplications by a weight, and the limit is "
                f"{limits.WORK:,}. Check fewer steps, or a smaller batch_size."
            )

    def step(self, key: Key) -> Step | None:
        return self.asides(key.step).derivation.step_of.get(key.name)

    def position(self, key: Key) -> tuple[int, bool, int]:
        """Its place in the order of the work."""
        derivation = self.asides(key.step).derivation
        if derivation not in self._orders:
            self._orders[derivation] = {name: k for k, name in enumerate(derivation.quantities)}
        return key.step, key.after, self._orders[derivation].get(key.name, -1)

    def quantity(self, key: Key) -> Quantity:
        """The gradient before the first step, which one mistake reads, is like the first."""
        return self.asides(key.step).derivation.quantities[key.name.removeprefix("previous ")]

    def operand(self, at: Key, q: Quantity) -> Key:
        if q.stem == "previous" and q.of and at.step > self.first:
            return Key(at.step - 1, False, q.of.name)
        return Key(at.step, at.after, q.name)

    def inherited(self, key: Key) -> Key | None:
        """For a parameter or an optimiser's state: the new value that it takes over."""
        derivation = self.derivation(key.step)
        q = derivation.quantities.get(key.name)
        if q in derivation.updated and q and (key.after or key.step > self.first):
            return Key(key.step - (not key.after), False, derivation.updated[q].name)
        return None

    def given(self, key: Key) -> Array:
        if key.step not in self._givens:
            self._givens[key.step] = self.problem.values | self.problem.givens(key.step)
        value = self._givens[key.step].get(key.name)
        value = Array.full(self.quantity(key).shape, 0.0) if value is None else value
        return mapped(value, lambda x: spans.point(float(x)))


def mapped(value: Array, function: Any) -> Array:
    """`Array.map`, for arrays of spans."""
    return value.map(function)


def span_at(value: Array, index: Index) -> Span:
    span: Any = value[index]
    return span  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Made:
    """A mistake, made in one update or, without `only`, in every one."""

    variant: Variant
    only: int | None = None

    def step(self, course: Course, key: Key) -> Step | None:
        if key.name not in self.variant.changes or self.only not in (None, key.step):
            return None
        if self.only:  # it was made for that update
            return self.variant.changes[key.name]
        twin = _twin(self.variant, course.derivation(key.step))
        return twin.changes[key.name] if twin else None


@lru_cache(maxsize=1024)
def _twin(variant: Variant, derivation: Derivation) -> Variant | None:
    """The same mistake on a batch of another size."""
    if derivation is variant.derivation:
        return variant
    same = variant.mistake, variant.form, variant.changes.keys()
    return next(
        (v for v in variants(derivation) if (v.mistake, v.form, v.changes.keys()) == same), None
    )


@dataclass(frozen=True)
class Shortened:
    """Some values, and perhaps every product, shortened in one way."""

    keys: frozenset[Key]
    rounding: Rounding
    products: bool = False
    unit: float = 0
    """If not 0, the parameters drift as in work that is kept to this unit."""


@dataclass(eq=False)
class Trace:
    """One account of the learner's work. A fork computes only what differs from its parent."""

    course: Course
    written: dict[Key, dict[Index, Span]] = field(default_factory=dict)
    pending: Mapping[Key, Sequence[Answer]] = field(default_factory=dict)
    """Every answer. One that is read before its turn may have been used as it is written."""
    made: tuple[Made, ...] = ()
    shortened: Shortened | None = None
    parent: "Trace | None" = None
    exact: bool = False
    """Nothing is rounded: this is the key."""
    _values: dict[Key, dict[float, Array]] = field(default_factory=lambda: defaultdict(dict))
    _results: dict[tuple[Step, Key, float], Array] = field(default_factory=dict)

    def fork(self, made: Made | None = None, shortened: Shortened | None = None) -> "Trace":
        """For a passing question: it shares this trace's written values."""
        all_made = (made, *self.made) if made else self.made
        return Trace(self.course, self.written, self.pending, all_made, shortened, self)

    def copy(self, *made: Made) -> "Trace":
        written = {key: dict(entries) for key, entries in self.written.items()}
        return Trace(self.course, written, self.pending, (*made, *self.made))

    def record(self, key: Key, entries: Mapping[Index, Span]) -> None:
        self.written.setdefault(key, {}).update(entries)
        if self._values.get(key):  # a look ahead has used it, and what followed is out of date
            self._values.clear()
            self._results.clear()

    def step(self, key: Key) -> Step | None:
        """The step that this learner takes."""
        for made in self.made:
            if step := made.step(self.course, key):
                return step
        return self.course.step(key)

    def result(self, key: Key, unit: float, step: Step | None) -> Array:
        """What a step comes to, for someone who keeps `unit` in what they do not write."""
        unit = 0 if self.exact else unit
        if step is None:
            source = self.course.inherited(key)
            return self.value(source, unit) if source else self.course.given(key)
        if (step, key, unit) not in self._results:
            self._results[step, key, unit] = self._computed(key, unit, step)
        return self._results[step, key, unit]

    def operands(self, key: Key, unit: float, step: Step) -> dict[str, Array]:
        return {
            q.name: self.result(key, unit, None)
            if q == step.target
            else self.value(self.course.operand(key, q), unit)
            for q in step.reads
        }

    def value(self, key: Key, unit: float) -> Array:
        """What later steps may have used for a quantity."""
        stack = [wanted := (key, self._unit(key, unit))]
        while stack:
            top, kept = stack[-1]
            self.course.operations += 1
            if kept in self._values[top]:
                stack.pop()
                continue
            sources = ((k, self._unit(k, kept)) for k in self.sources(top))
            if missing := [(k, u) for k, u in sources if u not in self._values[k]]:
                stack += missing
            else:
                self._values[top][kept] = self._used(top, kept)
        return self._values[key][wanted[1]]

    def _unit(self, key: Key, unit: float) -> float:
        return unit and max(unit, self.course.skipped.get(key.step, 0))

    def is_written(self, key: Key) -> bool:
        entries = self.written.get(key)
        return entries is not None and len(entries) == math.prod(self.course.quantity(key).shape)

    def sources(self, key: Key, even_if_written: bool = False) -> list[Key]:
        if self.is_written(key) and not even_if_written:
            return []
        step = self.step(key)
        reads = (
            [self.course.operand(key, q) for q in step.reads if q != step.target] if step else []
        )
        inherited = self.course.inherited(key)
        return [*reads, inherited] if inherited else reads

    def behind(self, key: Key) -> Iterator[Key]:
        """What a quantity is computed from, nearest first, back to what is written or given."""
        queue = self.sources(key, even_if_written=True)
        seen = set(queue)
        for source in queue:
            yield source
            fresh = [k for k in self.sources(source) if k not in seen]
            seen.update(fresh)
            queue += fresh

    def _computed(self, key: Key, unit: float, step: Step) -> Array:
        operands, parent = self.operands(key, unit, step), self.parent
        exact = self.shortened.rounding if self.shortened and self.shortened.products else None
        if parent and not exact and step is parent.step(key):
            theirs = parent.operands(key, unit, step)
            if all(theirs[name] is value for name, value in operands.items()):
                return parent.result(key, unit, step)
        arithmetic = spans.arithmetic(exact or self._rounding(step, unit))
        self.course.operations += 10 + sum(len(x.entries) for x in operands.values()) * min(
            step.target.shape
        )
        value = value_of(step.expression, operands, arithmetic, stable=False)
        if not all(map(math.isfinite, map(spans.centre, value.entries))):  # type: ignore[arg-type]
            value = value_of(step.expression, operands, arithmetic)
        return value

    def _rounding(self, step: Step | None, unit: float, stored: bool = False) -> Rounding:
        if not unit:
            return spans.unrounded
        return spans.to_digits(unit) if step and is_moment(step) else spans.to_unit(unit, stored)

    def _used(self, key: Key, unit: float) -> Array:
        step, parent, written = self.step(key), self.parent, self.written.get(key, {})
        whole = self.is_written(key)
        shortened = self.shortened if self.shortened and key in self.shortened.keys else None
        if parent and not shortened and (whole or self._same_as(parent, key, unit)):
            return parent.value(key, unit)
        shape = self.course.quantity(key).shape if whole else (0, 0)
        value = Array.full(shape, 0.0) if whole else self.result(key, unit, step)
        entries: list[Any] = list(value.entries)
        if not step and not whole and self.course.inherited(key):
            kept = max(unit, self.shortened.unit if self.shortened else 0)
            entries = [self._held(x, kept, key) for x in entries]
        for answer in self.pending.get(key, ()) if not written else ():
            for (i, j), (x, its_unit) in answer.entries.items():
                centre, least, most = entries[i * value.shape[1] + j]
                if self.made and abs(x - centre) <= its_unit <= 0.01:
                    entries[i * value.shape[1] + j] = centre, min(least, x), max(most, x)
        for (i, j), span in written.items():
            entries[i * value.shape[1] + j] = span
        if shortened:
            return Array(value.shape, tuple(map(shortened.rounding, entries)))  # type: ignore[arg-type]
        rounding = self._rounding(step, unit, stored=True)
        if step is None:
            entries = [
                x if _is_short(x) or self.course.inherited(key) else rounding(x) for x in entries
            ]
        else:
            entries = list(map(rounding, entries))
        return Array(value.shape, tuple(entries))

    def _same_as(self, parent: "Trace", key: Key, unit: float) -> bool:
        step = self.step(key)
        if step is not parent.step(key):
            return False
        given = step is None and not self.course.inherited(key)
        return given or self.result(key, unit, step) is parent.result(key, unit, step)

    def _held(self, x: Span, unit: float, key: Key) -> Span:
        """Spans grow with each update, much faster than real errors do."""
        reach = DRIFT * unit * max(1.0, abs(x[0])) * math.sqrt(key.step + 1 - self.course.first)
        reach = max(
            reach,
            min(x[2] - x[1], 0.02) if self.is_written(self.course.inherited(key) or key) else 0,
        )
        return x[0], max(x[1], x[0] - reach), min(x[2], x[0] + reach)


def is_moment(step: Step) -> bool:
    """An optimiser divides by its small moments, so nobody rounds them to 0."""
    return step.phase == "update" and step.rule not in ("update", "frozen")


def _is_short(x: Span) -> bool:
    return abs(x[0]) < SHORT_GIVEN or spans.is_multiple(x[0], SHORT_GIVEN)


def centres(value: Array) -> Array:
    return mapped(value, spans.centre)
