"""Finding the mistakes that explain a wrong answer, at its own step or at one left unwritten."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product

from chalkgrad.checking import limits
from chalkgrad.checking.answers import Cause, Index
from chalkgrad.checking.asides import BY_OUTPUT
from chalkgrad.checking.forecast import Forecast
from chalkgrad.checking.mistakes import MISTAKES
from chalkgrad.checking.rounding import COARSEST, MOST_HIDDEN, Claim
from chalkgrad.checking.spans import TIE, is_multiple
from chalkgrad.checking.trace import Key, Made, Trace, centres, span_at
from chalkgrad.checking.variants import slips, variants

WITNESSES = 24
"""So many of the answers before and after a wrong one are asked about each cause."""
RULE_CHANCE, SLIP_CHANCE, HIDDEN_SLIP_CHANCE = 0.3, 0.1, 0.03
"""A cause is named only if so good a fit is less likely than this to be a coincidence."""
TIGHT = 2
"""Units that a convincing cause may leave unexplained."""
MOST_HIDDEN_ENTRIES = 150

_RANKS = {name: rank for rank, name in enumerate(MISTAKES)}


@dataclass(frozen=True)
class Explanation:
    made: Made
    trace: Trace
    key: Key
    """Where it was made."""
    hidden: bool
    support: int
    """How many of the later answers it predicts."""

    residual: float
    """How many units it leaves unexplained, on average, in the answers that it predicts."""

    def is_a_rounding(self, unit: float) -> bool:
        """It gives the right value to two places, as a bias does that hardly moves."""
        cause = self.cause(unit)
        assert cause.right
        pairs = zip(cause.values[self.key.name].entries, cause.right.entries, strict=True)
        return all(
            is_multiple(float(x), COARSEST) and abs(float(x) - float(y)) < COARSEST
            for x, y in pairs
        )

    def cause(self, unit: float) -> Cause:
        step = self.trace.step(self.key)
        assert step
        values = self.trace.operands(self.key, unit, step)
        if right := self.trace.course.step(self.key):
            values |= self.trace.operands(self.key, unit, right)
        values[self.key.name] = self.trace.result(self.key, unit, step)
        numbers = {name: centres(value) for name, value in values.items()}
        should = centres(self.trace.result(self.key, unit, right))
        return Cause(self.made.variant, step, self.key.step, self.hidden, numbers, should)


class Diagnosis:
    """Of one wrong answer. The `earlier` ones are not wrong; the `later` are not yet judged."""

    def __init__(
        self, claim: Claim, trace: Trace, earlier: Sequence[Claim], later: Sequence[Claim]
    ) -> None:
        self.claim, self.trace, self.course = claim, trace, trace.course
        self.deadline = self.course.operations + limits.SEARCH - self.course.searched
        self.earlier, self.later = earlier, later
        self.step = self.course.step(claim.key)
        self.wrong = list(claim.misfits(trace, self.step))
        behind = islice(trace.behind(claim.key), MOST_HIDDEN)
        self.hidden = [key for key in behind if not trace.is_written(key)]

    @cached_property
    def forecast(self) -> Forecast:
        return Forecast(self.trace, self.claim.key, self.hidden, min(self.claim.finest, COARSEST))

    def explanations(self) -> list[Explanation]:
        """The best for each mistake, likeliest first."""
        if not self.wrong or self.course.operations > self.deadline:
            return []
        self.earlier = [c for c in self.earlier if c.fits(self.trace, self.course.step(c.key))]
        found = self._search(self._rules(), RULE_CHANCE)
        if len(self.wrong) == 1:
            found += self._search(self._slips(self.claim.key, self.wrong), SLIP_CHANCE)
        if not any(self._is_convincing(e) for e in found):
            found += self._search(self._hidden_slips(), HIDDEN_SLIP_CHANCE)
        return self._ranked(found) if found else []

    def _is_convincing(self, e: Explanation) -> bool:
        return e.residual <= TIGHT and (e.support == len(self.later) or not e.hidden)

    def _ranked(self, found: list[Explanation]) -> list[Explanation]:
        """By the later answers predicted, then by how closely, then in the catalogue's order."""
        support = max(e.support for e in found)
        closest = min(e.residual for e in found if e.support == support)

        def standing(e: Explanation) -> tuple[int, bool]:
            return support - e.support, e.residual > 1.5 * closest + 1

        def rank(e: Explanation) -> tuple[object, ...]:
            variant = e.made.variant
            habit = len(variant.changes) > 1
            own = e.hidden, variant.form == "slope", habit != bool(self.later)
            return standing(e), _RANKS[variant.mistake.id], own

        kept: dict[str, Explanation] = {}
        for e in sorted(found, key=rank):
            after_rules = kept and not any(k.made.variant.index for k in kept.values())
            guess = e.hidden and e.made.variant.index and after_rules
            if not (e.hidden and any(standing(e))) and not guess:
                kept.setdefault(e.made.variant.mistake.id, e)
        return list(kept.values())

    def support(self, trace: Trace) -> int:
        return sum(claim.fits(trace, trace.step(claim.key)) for claim in self.later)

    def _rules(self) -> Iterator[Made]:
        places = [self.claim.key, *self.hidden]
        if self.step and self.step.rule == BY_OUTPUT:
            whole = self.course.derivation(self.claim.key.step)
            alone = replace(whole, steps=(*whole.phase("forward"), self.step))
            own = (v for v in variants(alone) if v.place.target == self.step.target)
            yield from (Made(variant, self.claim.key.step) for variant in own)
        updates = sorted({key.step for key in places}, reverse=True)
        for only in [None, *updates[:3]] if self._several_updates() else [None]:
            names = {key.name for key in places if only in (None, key.step)}
            for variant in variants(self.course.derivation(only or updates[0])):
                if not names.isdisjoint(variant.changes):
                    yield Made(variant, only)

    def _several_updates(self) -> bool:
        return any(claim.key.step > self.course.first for claim in (self.claim, *self.later))

    def _slips(self, key: Key, places: Sequence[Index]) -> Iterator[Made]:
        q, derivation = self.course.quantity(key), self.course.asides(key.step).derivation
        units = [self.claim.unit(self.claim.answer.entries[self.wrong[0]])]
        if key == self.claim.key:
            units.append(self.claim.answer.entries[places[0]].unit)
        value = self.trace.result(key, units[0], self.course.step(key))
        for index, unit in product(places, dict.fromkeys(units)):
            x, kept = span_at(value, index)[0], max(0, -round(math.log10(unit)))
            yield from (Made(slip, key.step) for slip in slips(derivation, q, index, x, kept))

    def _hidden_slips(self) -> Iterator[Made]:
        room = MOST_HIDDEN_ENTRIES
        for key in self.hidden:
            if key in self.course.tried:
                continue
            self.course.tried.add(key)
            q, step = self.course.quantity(key), self.course.step(key)
            unwritable = q.name != key.name or q.kind == "state" or q.stem == "step"
            if unwritable or self.course.inherited(key) or (step and step.aside):
                continue
            if (room := room - math.prod(q.shape)) < 0:
                return
            yield from self._slips(key, list(product(range(q.shape[0]), range(q.shape[1]))))

    def _search(self, candidates: Iterator[Made], chance: float) -> list[Explanation]:
        claim, key = self.claim, self.claim.key
        index = max(self.wrong, key=self._miss)
        right, miss = claim.span(self.trace, self.step, index)[0], self._miss(index)
        _, least, most = claim.span(self.trace, self.step, index)
        written = claim.answer.entries[index]
        reach = 3 * (most - least + claim.unit(written)) + miss / 10
        fitting, rivals = [], set[float]()
        for made in candidates:
            if self.course.operations > self.deadline:
                break
            if (guess := self.forecast.under(made)) is None:
                continue
            if miss / 3 < abs(guess[index] - right) < 3 * miss:  # type: ignore[operator]
                rivals.add(round(float(guess[index]), 9))
            if not abs(guess[index] - written.value) <= reach + abs(written.value) / 20:  # type: ignore[operator]
                continue
            fork, step = self.trace.fork(made), made.step(self.course, key) or self.step
            x = claim.span(fork, step, index)
            if math.isfinite(x[0]) and claim.fits(fork, step) and self._agrees(made, fork):
                fitting.append((made, fork, step))
        # The rivals lie scattered over about five times the miss. Only a short one can hit exactly.
        unit = claim.unit(written)
        short = [x for x in rivals if is_multiple(x, unit)]
        found = []
        for made, fork, step in fitting:
            predicted = [c for c in self.later if c.fits(fork, fork.step(c.key))]
            gains = [
                claim.gain(self.trace, fork, step),
                *(c.gain(self.trace, fork, fork.step(c.key)) for c in predicted),
            ]
            others = sum(gain for gain, _ in gains) - 1
            off = abs(claim.span(fork, step, index)[0] - written.value)
            if self.course.skipped and off > written.unit / 2 >= 0.5:
                continue  # after many unwritten updates, some cause comes near any whole number
            crowd = max(1, len(short if off < unit * TIE else rivals)) / (5 * miss)
            window = 2 * off + unit
            # Entries move together, so each further one that is explained counts for little.
            if window * crowd < chance * min(2**others, 50):
                place = next((k for k in reversed(self.hidden) if made.step(self.course, k)), key)
                residual = sum(left for _, left in gains) / len(gains)
                found.append(Explanation(made, fork, place, place != key, len(predicted), residual))
        return found

    def _miss(self, index: Index) -> float:
        miss = abs(
            self.claim.answer.entries[index].value
            - self.claim.span(self.trace, self.step, index)[0]
        )
        return miss if 0 < miss < math.inf else 1.0

    def _agrees(self, made: Made, fork: Trace) -> bool:
        """With the earlier answers."""
        return all(
            c.fits(fork, made.step(self.course, c.key) or self.course.step(c.key))
            for c in self.earlier
        )
