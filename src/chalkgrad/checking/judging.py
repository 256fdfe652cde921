"""A verdict on each answer, in the derivation's order, following the learner's own numbers."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, product
from typing import Literal, NamedTuple

from chalkgrad.calculus.arrays import Array
from chalkgrad.checking import limits
from chalkgrad.checking.answers import Answer, Cause, Finding, Judgement, Verdict, Written
from chalkgrad.checking.diagnosis import WITNESSES, Diagnosis, Explanation
from chalkgrad.checking.mistakes import MISTAKES
from chalkgrad.checking.rounding import COARSEST, Claim, loosened, shortenings
from chalkgrad.checking.trace import Course, Key, Trace, centres, span_at
from chalkgrad.checking.variants import Variant
from chalkgrad.problem.problem import Problem

Search = Literal["causes", "roundings", "nothing"]
"""How far to look for what explains an answer that does not fit."""

MOST_SHORTENINGS = 8
HABIT = 12
"""So many values show how far a learner rounds, to within a place."""
ODDS = 5_000
"""On uneven work, a cause must predict an answer so many times better than rounding does."""
FINEST_SKIPPED = 1e-6

TOO_COARSE = "It has too few digits to tell. Keep at least two decimal places."
OPEN = "It is left open."
NOT_EVALUATED = "The arithmetic is right so far. Work it out to a number."
WIDE_OPEN = "An earlier value was rounded too far to tell. Keep more digits."
TOO_LARGE = "The work is too large to try every cause for each wrong value."
LAST_PLACE = "Its last digit is off. Keep more places, so that rounding can be told from a slip."
UNWRITTEN = (
    "It is a little off, perhaps by rounding in steps that are not written. Write them, or keep "
    "the same number of places throughout."
)
FROM_COARSE = "It follows from an earlier value that has too few digits."


class _Ruling(NamedTuple):
    verdict: Verdict
    account: Trace
    """That from which the answer follows; for a wrong one, that from which it should have."""
    note: str = ""
    explanations: Sequence[Explanation] = ()


def judge(problem: Problem, answers: Iterable[Answer], *, places: int = 0) -> Judgement:
    """With `places`, a rounded value of fewer decimal places is unfinished."""
    judge = _Judge(problem, answers, places, "causes")
    findings = tuple(judge.findings())
    spent = judge.course.searched > limits.SEARCH
    return Judgement(findings, (TOO_LARGE,) * spent)


def verdicts(problem: Problem, answers: Iterable[Answer], search: Search) -> Iterator[Finding]:
    """One finding after another, with less of a search: for comparing readings."""
    return _Judge(problem, answers, 0, search).findings()


def as_new_value(answer: Answer, trace: Trace) -> Answer:
    """A change is judged by the new value that it gives."""
    if not answer.change:
        return answer
    old = trace.value(Key(answer.step, False, answer.quantity.base.name), 0)
    entries = {
        at: Written(span_at(old, at)[0] + x.value, x.unit) for at, x in answer.entries.items()
    }
    return replace(answer, entries=entries)


class _Judge:
    """It keeps three accounts of the work, which are one and the same until something is wrong.

    `sound` holds the right answers alone, `literal` all of them, and `own` also makes the
    mistakes that were found in unwritten steps.
    """

    def __init__(
        self, problem: Problem, written: Iterable[Answer], places: int, search: Search
    ) -> None:
        self.course = course = Course(problem)
        self.places, self.search = places, search
        self.key = Trace(course, exact=True)
        self.given = sorted(written, key=lambda a: (course.position(Key.of(a)), a.line))
        course.refuse_too_much(max((answer.step for answer in self.given), default=0))
        answers = [as_new_value(answer, self.key) for answer in self.given]
        groups: dict[Key, list[Answer]] = defaultdict(list)
        for answer in answers:
            groups[Key.of(answer)].append(answer)
        finest = {
            key: min((x.unit for a in group for x in a.entries.values()), default=1.0)
            for key, group in groups.items()
        }
        self.claims = [Claim(answer, finest[Key.of(answer)]) for answer in answers]
        self.fine_sheet = any(unit <= COARSEST * 1.01 for unit in finest.values())
        self.sound = self.literal = self.own = Trace(course, pending=groups)
        self.followed: list[Claim] = []
        self.mistaken = False
        self.shortens = 0.0
        """The coarsest unit to which operands were found to be shortened."""
        self._true: dict[Key, Array] = {}
        steps = {answer.step for answer in answers}
        if skipped := set(range(course.first, max(steps, default=0))) - steps:
            course.skipped = dict.fromkeys(skipped, max([*self._rounded.values(), FINEST_SKIPPED]))

    def findings(self) -> Iterator[Finding]:
        seen: dict[tuple[object, ...], Finding] = {}
        for k, claim in enumerate(self.claims):
            claim = replace(claim, answer=(answer := as_new_value(self.given[k], self.own)))
            same = claim.key, answer.evaluated, answer.shape, answer.change, *answer.entries.items()
            if first := seen.get(same):
                verdict = "carried" if first.verdict == "wrong" else first.verdict
                yield replace(first, answer=answer, verdict=verdict, causes=())
            else:
                later = [c for c in self.claims[k + 1 : k + 1 + WITNESSES] if c.answer.entries]
                yield seen.setdefault(same, self._finding(claim, later))

    def true(self, key: Key) -> Array:
        if key not in self._true:
            self._true[key] = centres(self.key.result(key, 0, self.course.step(key)))
        return self._true[key]

    def _finding(self, claim: Claim, later: Sequence[Claim]) -> Finding:
        answer, key, step, own = claim.answer, claim.key, self.course.step(claim.key), self.own
        finding = Finding(answer, "unfinished", self.true(key), self.true(key), {})
        if not answer.entries:
            return replace(finding, note=OPEN if answer.evaluated else "Work it out to a number.")
        ruling, unit = self._ruling(claim, later), min(claim.finest, COARSEST)
        verdict, note = ruling.verdict, ruling.note
        if verdict != "right":
            finding = replace(finding, expected=centres(own.result(key, unit, step)))
        if verdict == "wrong":
            operands = own.operands(key, unit, step) if step else {}
            causes = tuple(explanation.cause(unit) for explanation in ruling.explanations)
            if not step and not self.course.inherited(key):
                causes = (self._named("miscopied-given", key),)
            values = {name: centres(value) for name, value in operands.items()}
            wrong_at = claim.faults(own, step)
            finding = replace(finding, values=values, wrong_at=wrong_at, causes=causes)
        elif answer.shape != "right" and answer.quantity.kind == "gradient":
            named = (self._named("transposed-gradient", key),) * (answer.shape == "transposed")
            verdict, finding = "wrong", replace(finding, causes=named)
        elif verdict != "unfinished" and not answer.evaluated:
            verdict, note = "unfinished", NOT_EVALUATED
        elif verdict != "unfinished" and self._too_short(answer, finding.expected, finding.true):
            verdict, note = "unfinished", f"Keep at least {self.places} decimal places."
        self._go_on(claim, ruling)
        return replace(finding, verdict=verdict, note=note)

    def _ruling(self, claim: Claim, later: Sequence[Claim]) -> _Ruling:
        step = self.course.step(claim.key)
        if claim.fits(self.key, step):
            return _Ruling("right", self.key)
        accounts = list(dict.fromkeys([self.sound, self.own, self.literal]))
        fitting = [account for account in accounts if claim.fits(account, step)]
        for account in fitting:
            if not claim.is_vague(account, step):
                return self._follows(account)
        detours = self.course.asides(claim.key.step).detours.get(claim.key.name, ())
        for (aside, detour), account in product(detours, accounts):
            written = claim.key._replace(name=aside.name) in self.literal.written
            if written and claim.fits(account, detour) and not claim.is_vague(account, detour):
                return self._follows(account)
        if fitting and self.course.skipped and claim.is_far_off(fitting[-1], step):
            return _Ruling("wrong", self.own)
        if fitting:
            return _Ruling("unfinished", fitting[-1], WIDE_OPEN)
        started = self.course.operations
        try:
            return self._misfit(claim, later, accounts)
        finally:
            self.course.searched += self.course.operations - started

    def _follows(self, account: Trace, fork: Trace | None = None) -> _Ruling:
        if account is self.sound or self.mistaken:
            return _Ruling("right" if account is self.sound else "carried", fork or account)
        return _Ruling("unfinished", fork or account, FROM_COARSE)

    def _misfit(self, claim: Claim, later: Sequence[Claim], accounts: list[Trace]) -> _Ruling:
        """It is written too short, or rounded more than it shows, or wrong."""
        step = self.course.step(claim.key)
        diagnosis = Diagnosis(claim, self.own, self.followed[-WITNESSES:], later)
        found = diagnosis.explanations() if self.search == "causes" else []
        rules = [e for e in found if e.made.variant.index is None]
        for account in accounts:
            if (shortness := claim.coarse_entries(account, step)) == "wrong":
                continue
            nonzero = any(x.value for x in claim.answer.entries.values())
            if rules and (self.fine_sheet or (shortness == "coarse" and nonzero)):
                return _Ruling("wrong", self.own, explanations=rules)
            coarse = _Ruling("unfinished", account, TOO_COARSE)
            return self._follows(account) if shortness == "close" else coarse
        for account in accounts if self.search != "nothing" else ():
            if self.course.searched > 2 * limits.SEARCH:  # no search is left to tell
                if claim.fits(account, step, COARSEST):
                    return _Ruling("unfinished", account, TOO_LARGE)
                continue
            to_zero = not rules or self.shortens > 0
            forks = shortenings(claim, account, step, self.places, to_zero)
            for unit, fork in islice(forks, MOST_SHORTENINGS):
                if not found or diagnosis.support(fork) >= found[0].support:
                    self.shortens = max(self.shortens, unit)
                    return self._follows(account, fork)
            # Work that is seen to be rounded in one place may be rounded as far in another.
            seen = max((u for key, u in self._rounded.items() if key != claim.key), default=0.0)
            seen = min(max(seen, self.shortens), 10.0**-self.places)
            if not rules and claim.fits(account, step, seen):
                return self._follows(account)
            if not found and claim.is_off_in_second_place(account, step):
                cuts = seen > COARSEST / 2
                return (
                    self._follows(account) if cuts else _Ruling("unfinished", account, LAST_PLACE)
                )
        for account in accounts if self.search != "nothing" and self._loosest else ():
            fork = loosened(claim, account, min(self._loosest, 10.0**-self.places))
            named = any(
                claim.odds(e.trace, fork) > ODDS and not e.is_a_rounding(claim.finest)
                for e in found[:1]
            )
            if not named and claim.fits(fork, step) and not claim.is_vague(fork, step):
                rival = "".join(f" Or else: {e.made.variant.mistake.message}" for e in rules[:1])
                return _Ruling("unfinished", fork, UNWRITTEN + rival)
        return _Ruling("wrong", self.own, explanations=found)

    @cached_property
    def _misses(self) -> list[tuple[Claim, float]]:
        """How far each answer is from the key."""
        return [
            (claim, max(abs(x.value - float(true[at])) for at, x in claim.answer.entries.items()))
            for claim in self.claims
            if claim.answer.entries and claim.answer.evaluated
            for true in [self.true(claim.key)]
        ]

    @cached_property
    def _loosest(self) -> float:
        """If rounded values differ in their precision: the coarsest unit of those not written."""
        rounded = [claim for claim, miss in self._misses if miss > 1e-9 or claim.is_padded]
        habits = zip(*(claim.precisions for claim in rounded), strict=True)
        if not rounded or any(len(set(counts)) == 1 for counts in habits):
            return 0
        coarsest = max(claim.finest for claim in rounded)
        return min(COARSEST, 10 * coarsest) if len(rounded) >= HABIT else COARSEST

    @cached_property
    def _rounded(self) -> dict[Key, float]:
        """The two quantities that are rounded furthest, with their units."""
        units = {
            claim.key: claim.finest
            for claim, miss in self._misses
            if claim.finest / 20 < miss < 5 * claim.finest < 6 * COARSEST
        }
        return dict(sorted(units.items(), key=lambda item: -item[1])[:2])

    def _too_short(self, answer: Answer, *values: Array) -> bool:
        unit = 10.0**-self.places
        return bool(self.places) and any(
            x.unit > unit * 1.01 and all(abs(x.value - float(v[at])) >= unit for v in values)
            for at, x in answer.entries.items()
        )

    def _go_on(self, claim: Claim, ruling: _Ruling) -> None:
        """Later answers are recomputed from this one."""
        key, step, sound = claim.key, self.course.step(claim.key), ruling.verdict == "right"
        best = next(iter(ruling.explanations), None)
        account = best.trace if best else ruling.account
        entries = claim.carried_on(account, account.step(key) if best else step)
        if not sound and self.literal is self.sound:
            self.literal = self.own = self.sound.copy()
        if best and (best.hidden or len(entries) < math.prod(claim.answer.quantity.shape)):
            self.own = self.own.copy(best.made)
        for trace in {self.literal, self.own, *([self.sound] if sound else [])}:
            trace.record(key, entries)
        self.mistaken |= ruling.verdict == "wrong"
        if ruling.verdict != "wrong":
            self.followed.append(claim)

    def _named(self, mistake: str, key: Key) -> Cause:
        variant = Variant(MISTAKES[mistake], self.course.derivation(key.step), {})
        return Cause(variant, None, key.step, False, {})
