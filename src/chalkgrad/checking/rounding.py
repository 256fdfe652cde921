"""Telling rounding from a mistake.

An entry fits if rounding or cutting off can make it of the learner's own operands: each written
one as it stands or unrounded, and each unwritten value or product at this entry's precision.
Failing that, the answer fits if shortening some operands to fewer places reproduces all of it.
Where the precision changes from line to line, that of an unwritten value cannot be known.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product

from chalkgrad.calculus.derivation import Step
from chalkgrad.checking import spans
from chalkgrad.checking.answers import Answer, Index, Written
from chalkgrad.checking.spans import Span
from chalkgrad.checking.trace import Key, Shortened, Trace, centres, is_moment, span_at

COARSEST = 0.01
"""Nobody is taken to keep fewer than two places in what they do not write."""
CLOSE = 0.05
"""A value of fewer places counts as right only within this share of the true one."""
MOST_OPERANDS = 40
MOST_HIDDEN = 480
_NAMED = ("value", "gradient", "local")


@dataclass(frozen=True)
class Claim:
    """An answer, with the precision at which each entry is held."""

    answer: Answer
    finest: float
    """The finest unit among all the answers for its quantity."""

    @property
    def key(self) -> Key:
        return Key.of(self.answer)

    @property
    def is_padded(self) -> bool:
        """It has two places or more, and each entry ends in a zero."""
        values = (x.value for x in self.answer.entries.values())
        return self.finest < COARSEST * 1.01 and all(
            spans.is_multiple(x, 10 * self.finest) for x in values
        )

    @property
    def precisions(self) -> list[int]:
        """Its places, its significant digits, and the fewer of the two, as `explain` counts."""
        each = [
            (round(-math.log10(unit)), len(f"{abs(value) / unit:.0f}"))
            for value, unit in self.answer.entries.values()
        ]
        return [max(p for p, _ in each), max(s for _, s in each), max(map(min, each))]

    def unit(self, written: Written) -> float:
        """`0.4` beside `0.192` is 0.400."""
        return written.unit if written.unit <= COARSEST * 1.01 else min(self.finest, COARSEST)

    def span(self, trace: Trace, step: Step | None, index: Index, hidden: float = 0) -> Span:
        unit = max(hidden, self.unit(self.answer.entries[index]) * abs(self.answer.scale))
        return span_at(trace.result(self.key, unit, step), index)

    def misfits(self, trace: Trace, step: Step | None, hidden: float = 0) -> Iterator[Index]:
        """The entries that do not follow. `hidden` is a coarser unit for what is not written."""
        for index, written in self.answer.entries.items():
            x, unit = self.span(trace, step, index, hidden), self.unit(written)
            near = abs(written.value - x[0]) < unit * (1 - spans.TIE) and unit == written.unit
            if not (near or spans.could_be_written(written.value, unit, x)):
                yield index

    def faults(self, trace: Trace, step: Step | None) -> tuple[Index, ...]:
        """Of a wrong answer: every entry that is no rounding of what follows."""
        return tuple(
            index
            for index, written in self.answer.entries.items()
            if not spans.could_be_written(
                written.value, self.unit(written), self.span(trace, step, index)
            )
        )

    def fits(self, trace: Trace, step: Step | None, hidden: float = 0) -> bool:
        return next(self.misfits(trace, step, hidden), None) is None

    def gain(self, trace: Trace, fork: Trace, step: Step | None) -> tuple[int, float]:
        """How many entries the fork predicts much better, and its largest miss in units."""
        better, worst, right = 0, 0.0, trace.course.step(self.key)
        for index, written in self.answer.entries.items():
            before = abs(written.value - self.span(trace, right, index)[0])
            after = abs(written.value - self.span(fork, step, index)[0])
            better += not before <= 4 * after + 2 * self.unit(written)
            worst = max(worst, after / self.unit(written))
        return better, worst

    def odds(self, narrow: Trace, wide: Trace) -> float:
        """How many times better one account predicts it than another, which leaves more open."""
        odds = 1.0
        for index, (value, unit) in self.answer.entries.items():
            while unit < COARSEST / 2 and spans.is_multiple(value, 10 * unit):
                unit *= 10  # final zeros tell nothing
            off = abs(value - self.span(narrow, narrow.step(self.key), index)[0])
            _, least, most = self.span(wide, wide.course.step(self.key), index)
            odds *= max(1, (most - least) / (2 * off + unit))
        return odds

    def is_off_in_second_place(self, trace: Trace, step: Step | None) -> bool:
        """It has two places, and misses by no more than cutting 0.09999… to 0.09 would."""
        for index in self.misfits(trace, step):
            _, least, most = self.span(trace, step, index)
            value, unit = self.answer.entries[index]
            reach = COARSEST * (2.01 if abs(value) >= 0.1 else 1.01)
            cut_off = least - reach <= value <= most + reach
            if not (cut_off and COARSEST * 0.99 < self.finest == unit < COARSEST * 1.01):
                return False
        hidden = [
            k for k in islice(trace.behind(self.key), MOST_OPERANDS) if not trace.is_written(k)
        ]
        results = (
            trace.result(k, COARSEST, s) for k in (self.key, *hidden) if (s := trace.course.step(k))
        )
        sizes = (abs(float(x)) for value in results for x in centres(value).entries)
        return any(x not in (0, 1) and x < 1e9 and spans.is_multiple(x, COARSEST) for x in sizes)

    def is_vague(self, trace: Trace, step: Step | None) -> bool:
        """It fits only because a rounded operand leaves the result wide open."""
        for index, written in self.answer.entries.items():
            centre = self.span(trace, step, index)[0]
            if not abs(written.value - centre) <= max(
                15 * self.unit(written), abs(centre) / 4, 0.05
            ):
                return True
        return False

    def is_far_off(self, trace: Trace, step: Step | None) -> bool:
        """It misses by more than rounding drifts, however many updates are not written."""
        pairs = ((x.value, self.span(trace, step, at)[0]) for at, x in self.answer.entries.items())
        return any(abs(value - centre) > max(1, abs(centre) / 2) for value, centre in pairs)

    def coarse_entries(self, trace: Trace, step: Step | None) -> str:
        """`close` or `coarse` if what misfits is only written too short; otherwise `wrong`."""
        found = "close"
        for index in self.misfits(trace, step):
            value, unit = self.answer.entries[index]
            x = self.span(trace, step, index)
            nearest = x[1] - unit * 0.501 <= value <= x[2] + unit * 0.501
            cut = (
                self.finest > COARSEST * 1.01
                and unit < 1
                and spans.could_be_written(value, unit, x)
            )
            if unit <= COARSEST * 1.01 or not (nearest or cut):
                return "wrong"
            if not abs(value - x[0]) <= CLOSE * abs(x[0]):
                found = "coarse"
        return found

    def carried_on(self, trace: Trace, step: Step | None, hidden: float = 0) -> dict[Index, Span]:
        """What the learner went on with: each entry as written, or with its dropped digits."""
        found = {}
        for index, written in self.answer.entries.items():
            value, unit = written
            _, least, most = x = self.span(trace, step, index, hidden)
            if not (least - unit <= value <= most + unit and math.isfinite(x[0])):
                unit, least, most = self.unit(written), -math.inf, math.inf
            elif unit > COARSEST * 1.01 and not spans.could_be_written(value, unit, x):
                unit = self.unit(written)
            found[index] = (
                value,
                min(value, max(least, value - unit)),
                max(value, min(most, value + unit)),
            )
        return found


def shortenings(
    claim: Claim, trace: Trace, step: Step | None, fewest: int, to_zero: bool
) -> Iterator[tuple[float, Trace]]:
    """Each unit and way of shortening to `fewest` places or more that gives the answer."""
    if claim.finest >= COARSEST * 0.99 or not claim.fits(trace, step, COARSEST):
        return
    course = trace.course
    keys = [
        key
        for key in islice(trace.behind(claim.key), MOST_OPERANDS)
        if course.step(key) or course.quantity(key).kind != "setting"
    ]
    choices = list(
        dict.fromkeys((frozenset(c), products) for c, products in _choices(keys, trace) if c)
    )
    for places in range(6, max(fewest, 2) - 1, -1):
        if 10.0**-places > claim.finest * 1.01 and claim.fits(trace, step, 10.0**-places):
            tries = [*product(("round", "cut"), choices), *product(["significant"], choices[:3])]
            for manner, (chosen, products) in tries:
                shortened = Shortened(chosen, spans.exactly(places, manner, to_zero), products)
                if claim.fits(fork := trace.fork(shortened=shortened), step):
                    yield 10.0**-places, fork


def loosened(claim: Claim, trace: Trace, unit: float) -> Trace:
    """Each unwritten value behind the answer is rounded or cut off in its own way, up to `unit`."""
    hidden = (
        key
        for key in islice(trace.behind(claim.key), MOST_HIDDEN)
        if not trace.is_written(key) and (step := trace.course.step(key)) and not is_moment(step)
    )
    rounding = spans.to_unit(unit, stored=True)
    return trace.fork(shortened=Shortened(frozenset(hidden), rounding, unit=unit))


def _choices(keys: Sequence[Key], trace: Trace) -> Iterator[tuple[Sequence[Key], bool]]:
    steps = {key: step for key in keys if (step := trace.course.step(key))}
    yield keys, False
    yield keys, True
    yield list(steps), False
    yield [key for key, step in steps.items() if step.target.kind in _NAMED], False
    yield [key for key in steps if not trace.is_written(key)], False
    yield [key for key, step in steps.items() if step.rule != "local-derivative"], False
    yield [key for key, step in steps.items() if step.phase == "forward"], False
    yield [key for key, step in steps.items() if step.target.kind != "gradient"], False
    for size in (1, 2) if len(steps) <= 4 else (1,):
        yield from ((chosen, False) for chosen in combinations(list(steps)[:8], size))
