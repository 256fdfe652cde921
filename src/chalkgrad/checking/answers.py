"""What a learner wrote, and what is found about it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from chalkgrad.calculus.arrays import Array
from chalkgrad.calculus.derivation import Step
from chalkgrad.calculus.evaluate import Values
from chalkgrad.calculus.expressions import Quantity
from chalkgrad.checking.variants import Variant

Index = tuple[int, int]
Verdict = Literal["right", "carried", "wrong", "unfinished", "unread"]

TRUSTED_DIGITS = 7
"""Digits past these are not held against anyone: single precision has no more."""


class Written(NamedTuple):
    """A number, and one unit in its last place."""

    value: float
    unit: float

    @staticmethod
    def of(digits: str) -> "Written":
        """From a decimal as it was typed, such as `-0.250` or `1.5e-3`."""
        number = Decimal(digits)
        last = max(int(number.as_tuple().exponent), number.adjusted() + 1 - TRUSTED_DIGITS)
        return Written(float(number), 10.0 ** max(-300, min(last, 300)))

    @staticmethod
    def exact(value: float) -> "Written":
        """A fraction, or any value that was not rounded."""
        return Written.of(f"{value:.{TRUSTED_DIGITS + 8}e}" if value else "0.0000000")

    def __str__(self) -> str:
        places = max(0, -round(math.log10(self.unit)))
        return f"{self.value:.{places}f}" if places < TRUSTED_DIGITS else f"{self.value:.7g}"


@dataclass(frozen=True)
class Answer:
    quantity: Quantity
    entries: Mapping[Index, Written]
    """Those that were given, in the inner orientation and at the true scale."""
    step: int = 1
    line: int = 0
    after: bool = False
    """It belongs to the forward pass that follows this step's update, on the same samples."""
    label: str = ""
    """The name as it was written."""
    evaluated: bool = True
    """False if it ends in arithmetic, whose value `entries` holds."""
    change: bool = False
    """The entries are what the update adds to the parameter, and `quantity` is its new value."""
    shape: Literal["right", "transposed", "flat"] = "right"
    """`flat`: a vector stood for a square matrix, and is repeated in `entries`."""
    scale: int = 1
    """What was written, divided by `entries`: Ng's m, or Mitchell's −1."""
    broken: str = ""
    """Which link of its chain does not equal the one before."""
    links: int = 1
    """The links of its chain that are numbers."""

    @property
    def is_worked(self) -> bool:
        """It has a number, and is not merely copied from the problem."""
        given = self.quantity.kind in ("input", "target", "parameter", "setting")
        return bool(self.entries) and not given


@dataclass(frozen=True)
class Unread:
    """A line that looks like an answer, and could not be read."""

    label: str
    line: int
    reason: str
    step: int = 1
    quantity: Quantity | None = None


@dataclass(frozen=True)
class Sheet:
    answers: tuple[Answer, ...]
    unread: tuple[Unread, ...] = ()
    notation: str | None = None
    """The notation that its names were read in."""
    remarks: tuple[str, ...] = ()
    symbolic: bool = False
    """It is a whole derivation in symbols, with no number to check."""


@dataclass(frozen=True)
class Cause:
    variant: Variant
    taken: Step | None
    """The step as the learner took it. None if the fault is in the writing alone."""
    step: int
    """The update in which it was first made."""
    hidden: bool
    """It was made in a value that is not written down."""
    values: Values
    """The learner's numbers at that place, with the mistake made."""
    right: Array | None = None
    """What the right rule makes of them."""


@dataclass(frozen=True)
class Finding:
    answer: Answer
    verdict: Verdict
    true: Array
    """The value in the key, in floats."""
    expected: Array
    """What follows from the learner's own earlier values."""
    values: Values
    """For a wrong answer, those values: the operands of its step."""
    wrong_at: tuple[Index, ...] = ()
    causes: tuple[Cause, ...] = ()
    """Likeliest first, one for each mistake."""
    note: str = ""

    @property
    def name(self) -> str:
        return self.answer.quantity.name

    @property
    def mistakes(self) -> list[str]:
        return [cause.variant.mistake.id for cause in self.causes]


@dataclass(frozen=True)
class Judgement:
    findings: tuple[Finding, ...]
    """One for each answer, in the derivation's order."""
    remarks: tuple[str, ...] = ()

    @property
    def wrong(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == "wrong"]

    @property
    def first_wrong(self) -> Finding | None:
        return next(iter(self.wrong), None)
