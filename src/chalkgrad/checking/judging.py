"""A verdict on each answer, in the derivation's order, following the learner's own numbers."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from chalkgrad.calculus.arrays import Array
from chalkgrad.calculus.derivation import Derivation
from chalkgrad.checking import limits
from chalkgrad.checking.answers import Answer, Cause, Finding, Judgement, Verdict, Written
from chalkgrad.checking.diagnosis import WITNESSES, Diagnosis, Explanation
from chalkgrad.checking.mistakes import MISTAKES
from chalkgrad.checking.rounding import COARSEST, Claim, shortenings
from chalkgrad.checking.trace import Course, Key, Trace, centres, span_at
from chalkgrad.checking.variants import Variant
from chalkgrad.problem.problem import Problem

TOO_COARSE = "It has too few digits to tell. Keep at least two decimal places."
NOT_EVALUATED = "The arithmetic is right so far. Work it out to a number."
WIDE_OPEN = "An earlier value was rounded too far to tell. Keep more digits."
FROM_COARSE = "It follows from an earlier value that has too few digits."


def judge(
    problem: Problem, answers: Iterable[Answer], *, places: int = 0, causes: bool = True
) -> Judgement:
    """With `places`, a rounded value of fewer decimal places is unfinished.

    Without `causes`, no mistake is looked for, which is quicker.
    """
    course = Course(problem)
    ordered = _in_order(course, answers)
    if ordered:
        course.refuse_too_much(ordered[-1].step)
    return _Judge(course, ordered, places, causes).judgement()


def _in_order(course: Course, answers: Iterable[Answer]) -> list[Answer]:
    orders: dict[Derivation, dict[str, int]] = {}

    def place(answer: Answer) -> tuple[int, bool, int, int]:
        derivation = course.derivation(answer.step)
        if derivation not in orders:
            orders[derivation] = {name: k for k, name in enumerate(derivation.quantities)}
        return answer.step, answer.after, orders[derivation][answer.quantity.name], answer.line

    return sorted(answers, key=place)


def _as_new_value(answer: Answer, trace: Trace) -> Answer:
    """A change is judged by the new value that it gives."""
    if not answer.change:
        return answer
    old = trace.value(Key(answer.step, False, answer.quantity.base.name), 1e-12)
    entries = {
        at: Written(span_at(old, at)[0] + x.value, x.unit) for at, x in answer.entries.items()
    }
    return replace(answer, entries=entries)


class _Judge:
    """It keeps three accounts of the work, which are one and the same until something is wrong.

    `sound` holds the right answers alone, `literal` all of them, and `own` also makes the
    mistakes that were found in unwritten steps.
    """

    def __init__(self, course: Course, answers: list[Answer], places: int, causes: bool) -> None:
        self.course, self.places, self.causes = course, places, causes
        self.key, self.given = Trace(course), answers
        answers = [_as_new_value(answer, self.key) for answer in answers]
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
        self.seen: dict[tuple[object, ...], Finding] = {}
        self.mistaken = False

    def judgement(self) -> Judgement:
        findings = []
        for k, claim in enumerate(self.claims):
            claim = replace(claim, answer=(answer := _as_new_value(self.given[k], self.own)))
            same = claim.key, answer.evaluated, answer.shape, answer.change, *answer.entries.items()
            if first := self.seen.get(same):
                verdict = "carried" if first.verdict == "wrong" else first.verdict
                findings.append(replace(first, answer=answer, verdict=verdict, causes=()))
            else:
                findings.append(self._finding(claim, self.claims[k + 1 : k + 1 + WITNESSES]))
                self.seen[same] = findings[-1]
        spent = self.course.operations > limits.SEARCH and self.mistaken and self.causes
        remarks = ("The work is too large to try every cause for each wrong value.",) * spent
        return Judgement(tuple(findings), remarks)

    def _finding(self, claim: Claim, later: Sequence[Claim]) -> Finding:
        answer, key, step, own = claim.answer, claim.key, self.course.step(claim.key), self.own
        unit = min(claim.finest, COARSEST)
        operands = own.operands(key, unit, step) if step else {}
        finding = Finding(
            answer,
            "unfinished",
            centres(self.key.result(key, 1e-12, step)),
            centres(own.result(key, unit, step)),
            {name: centres(value) for name, value in operands.items()},
        )
        if not answer.entries:
            return replace(finding, note="It is left open.")
        verdict, note, account, found = self._verdict(claim, [c for c in later if c.answer.entries])
        if verdict == "wrong":
            wrong_at = tuple(claim.misfits(own, step))
            causes = tuple(e.cause(unit) for e in found) or self._copying(claim, finding.expected)
            finding = replace(finding, wrong_at=wrong_at, causes=causes)
        elif verdict == "right" and answer.shape != "right" and answer.quantity.kind == "gradient":
            verdict, finding = "wrong", replace(finding, causes=self._misshapen(claim, finding))
        elif verdict != "unfinished" and not answer.evaluated:
            verdict, note = "unfinished", NOT_EVALUATED
        elif verdict != "unfinished" and self._too_short(answer, finding.expected, finding.true):
            verdict, note = "unfinished", f"Keep at least {self.places} decimal places."
        self._go_on(claim, verdict, note, account, found)
        return replace(finding, verdict=verdict, note=note)

    def _verdict(
        self, claim: Claim, later: Sequence[Claim]
    ) -> tuple[Verdict, str, Trace, list[Explanation]]:
        """The verdict, a note, the account under which the answer follows, and its causes."""
        step = self.course.step(claim.key)
        accounts = list(dict.fromkeys([self.sound, self.own, self.literal]))

        def follows(
            account: Trace, fork: Trace | None = None
        ) -> tuple[Verdict, str, Trace, list[Explanation]]:
            if account is self.sound:
                return "right", "", fork or account, []
            return (
                ("carried", "", fork or account, [])
                if self.mistaken
                else ("unfinished", FROM_COARSE, fork or account, [])
            )

        fitting = [account for account in accounts if claim.fits(account, step)]
        for account in fitting:
            if not claim.is_vague(account, step):
                return follows(account)
        if fitting:
            return "unfinished", WIDE_OPEN, fitting[-1], []

        diagnosis = Diagnosis(claim, self.own, self.followed[-WITNESSES:], later)
        found = diagnosis.explanations() if self.causes else []
        rules = [e for e in found if e.made.variant.index is None]
        for account in accounts:
            shortness = claim.coarse_entries(account, step)
            if shortness == "wrong":
                continue
            nonzero = any(x.value for x in claim.answer.entries.values())
            if rules and (self.fine_sheet or (shortness == "coarse" and nonzero)):
                return "wrong", "", self.own, rules
            return (
                follows(account)
                if shortness == "close"
                else ("unfinished", TOO_COARSE, account, [])
            )

        for account in accounts if self.course.operations < 2 * limits.SEARCH else ():
            for fork in islice(shortenings(claim, account, step), 8):
                if not found or diagnosis.support(fork) >= found[0].support:
                    return follows(account, fork)
            if not found and claim.fits(account, step, self._coarsest_seen()):
                return follows(account)
        return "wrong", "", self.own, found

    def _coarsest_seen(self) -> float:
        """The coarsest unit to which the learner is seen to round anything."""
        if self._coarsest is None:
            self._coarsest = max(
                (
                    claim.finest
                    for claim in self.claims
                    if claim.finest <= COARSEST * 1.01
                    and claim.answer.evaluated
                    and self._is_rounded(claim)
                ),
                default=0.0,
            )
        return self._coarsest

    _coarsest: float | None = None

    def _is_rounded(self, claim: Claim) -> bool:
        true = centres(self.key.result(claim.key, 1e-12, self.course.step(claim.key)))
        misses = [abs(x.value - float(true[at])) for at, x in claim.answer.entries.items()]
        return claim.finest / 20 < max(misses, default=0) < 5 * claim.finest

    def _too_short(self, answer: Answer, *values: Array) -> bool:
        unit = 10.0**-self.places
        return bool(self.places) and any(
            x.unit > unit * 1.01 and all(abs(x.value - float(v[at])) >= unit for v in values)
            for at, x in answer.entries.items()
        )

    def _go_on(
        self, claim: Claim, verdict: Verdict, note: str, account: Trace, found: list[Explanation]
    ) -> None:
        """Later answers are recomputed from this one."""
        key, step = claim.key, self.course.step(claim.key)
        sound = verdict == "right" or (note == NOT_EVALUATED and account is self.sound)
        entries = (
            claim.carried_on(found[0].trace, found[0].trace.step(key))
            if found
            else claim.carried_on(account, step)
        )
        if not sound and self.literal is self.sound:
            self.literal = self.own = self.sound.copy()
        if found and (
            found[0].hidden
            or not self.own.is_written(key)
            and len(claim.answer.entries) < math.prod(claim.answer.quantity.shape)
        ):
            self.own = self.own.copy(found[0].made)
        for trace in {self.literal, self.own, *([self.sound] if sound else [])}:
            trace.record(key, entries)
        self.mistaken |= verdict == "wrong"
        if verdict != "wrong" and claim.fits(self.own, step):
            self.followed.append(claim)

    def _copying(self, claim: Claim, expected: Array) -> tuple[Cause, ...]:
        """A wrong value that no step computes was miscopied."""
        if self.course.step(claim.key) or self.course.inherited(claim.key):
            return ()
        return (self._named("miscopied-given", claim),)

    def _misshapen(self, claim: Claim, finding: Finding) -> tuple[Cause, ...]:
        return (
            (self._named("transposed-gradient", claim),)
            if claim.answer.shape == "transposed"
            else ()
        )

    def _named(self, mistake: str, claim: Claim) -> Cause:
        variant = Variant(MISTAKES[mistake], self.course.derivation(claim.key.step), {})
        return Cause(variant, None, claim.key.step, False, {})
