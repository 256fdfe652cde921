"""Arithmetic on spans: a value, with the least and the most that honest rounding makes of it."""

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from chalkgrad.calculus.numbers import FLOATS, Arithmetic, Vectors

Span = tuple[float, float, float]
"""The value, the least and the most."""
Rounding = Callable[[Span], Span]

NOISE = 1e-12
"""Floats that differ by less than this share are equal, so that 0.1 + 0.2 − 0.3 is 0."""
TIE = 1e-6
"""The share of a unit within which a value counts as lying on a digit."""
CUT_BY_MACHINE = 0.002
"""At finer units the work may be a program's, which cuts 0.09999… off where 0.1 is meant."""

_FLOAT = FLOATS.functions


def point(x: float) -> Span:
    return x, x, x


def _around(value: float, *others: float) -> Span:
    if any(map(math.isnan, others)):
        return value, -math.inf, math.inf
    return value, min(value, *others), max(value, *others)


def _least(x: float, unit: float, slack: float) -> float:
    """The least that x becomes when it is rounded, or cut off towards 0."""
    if not abs(x) < unit * 1e15:
        return x
    if x > 0:
        return min(x, max(0, math.floor(x / unit + slack)) * unit)
    finer = x if is_multiple(x, unit / 10) else max(x - unit / 20, 2 * x)
    return min(finer, -math.floor(0.5 + TIE - x / unit) * unit)


@lru_cache(maxsize=256)
def to_unit(unit: float, stored: bool = False) -> Rounding:
    """Rounding or cutting off at `unit` or a finer one, or not at all. A short value is kept.

    `stored` is for a value with a name, which a program may have cut off.
    """
    slack = -TIE if stored and unit < CUT_BY_MACHINE else TIE

    return lambda x: (x[0], _least(x[1], unit, slack), -_least(-x[2], unit, slack))


@lru_cache(maxsize=64)
def to_digits(unit: float) -> Rounding:
    """As `to_unit`, but a small value keeps as many significant digits."""

    def rounding(x: Span) -> Span:
        size = min(abs(x[0]), 1.0)
        return to_unit(unit * 10.0 ** math.ceil(math.log10(size)))(x) if size > 1e-100 else x

    return rounding


@lru_cache(maxsize=64)
def exactly(places: int, manner: str, to_zero: bool) -> Rounding:
    """One way of shortening a number: `round`, `cut`, or round to `significant` digits.

    Without `to_zero`, a number that would vanish stays as it is.
    """

    def rounding(x: Span) -> Span:
        size, kept = abs(x[0]), places
        if not 1e-200 < size < 1e15:
            return x
        if manner == "significant":
            kept = max(places, places - 1 - math.floor(math.log10(size)))
        whole = math.floor(size * 10**kept + TIE + (manner != "cut") / 2)
        return point(math.copysign(whole / 10**kept, x[0])) if whole or to_zero else x

    return rounding


def unrounded(x: Span) -> Span:
    return x


def _sum(*xs: float) -> float:
    total = sum(xs)
    return 0.0 if abs(total) < NOISE * max(map(abs, xs)) else total


def _add(*xs: Span) -> Span:
    values, least, most = zip(*xs, strict=True)
    return _sum(*values), _sum(*least), _sum(*most)


def _neg(x: Span) -> Span:
    return -x[0], -x[2], -x[1]


def _mul(a: Span, b: Span) -> Span:
    ends = a[1] * b[1], a[1] * b[2], a[2] * b[1], a[2] * b[2]
    return (
        (a[0] * b[0], min(ends), max(ends))
        if math.isfinite(sum(ends))
        else _around(a[0] * b[0], *ends)
    )


def _div(a: Span, b: Span) -> Span:
    value = _FLOAT["div"](a[0], b[0])
    if b[1] <= 0 <= b[2]:
        return (value, -math.inf, math.inf) if any(a) else point(value)
    return _around(value, *(x / y for x in a[1:] for y in b[1:]))


def _pow(a: Span, b: Span) -> Span:
    bases = [*a[1:], *([0.0] if a[1] < 0 < a[2] else [])]
    return _around(_FLOAT["pow"](a[0], b[0]), *(_FLOAT["pow"](x, y) for x in bases for y in b[1:]))


def _above(a: float, b: float) -> bool:
    return _sum(a, -b) > 0


def _if(a: Span, b: Span, then: Span, otherwise: Span) -> Span:
    possible = [then] * _above(a[2], b[1]) + [otherwise] * (not _above(a[1], b[2]))
    value = (then if _above(a[0], b[0]) else otherwise)[0]
    return _around(value, *(end for x in possible for end in x[1:]))


def _function(name: str) -> Callable[..., Span]:
    """One that is monotonic over a short span, or turns at 0."""
    f = _FLOAT[name]

    def function(*xs: Span) -> Span:
        if name == "sqrt":
            xs = ((xs[0][0], max(xs[0][1], 0.0), xs[0][2]),)
        turning = [f(0.0)] if len(xs) == 1 and xs[0][1] < 0 < xs[0][2] else []
        return _around(*(f(*ends) for ends in zip(*xs, strict=True)), *turning)

    return function


_EXACT: dict[str, Callable[..., Span]] = {
    **{name: _function(name) for name in _FLOAT},
    "add": _add,
    "neg": _neg,
    "sub": lambda a, b: _add(a, _neg(b)),
    "mul": _mul,
    "div": _div,
    "pow": _pow,
    "if": _if,
}
_NO_NEW_DIGITS = ("add", "neg", "sub", "if", "max", "min", "abs", "sign")


@lru_cache(maxsize=128)
def arithmetic(rounding: Rounding) -> Arithmetic:
    """Every product, quotient and function's value goes through `rounding`."""

    def rounded(f: Callable[..., Span]) -> Callable[..., Span]:
        return lambda *xs: rounding(f(*xs))

    def dots(rows: Vectors, columns: Vectors) -> list[Span]:
        return [_add(*map(rounding, map(_mul, a, b))) for a in rows for b in columns]

    def number(x: Any) -> Any:
        return point(float(x))

    functions = {name: f if name in _NO_NEW_DIGITS else rounded(f) for name, f in _EXACT.items()}
    return Arithmetic(number, functions, dots)


def is_multiple(x: float, unit: float) -> bool:
    return math.isfinite(x) and abs(math.remainder(x, unit)) < unit * TIE


def could_be_written(value: float, unit: float, x: Span) -> bool:
    """Whether something in the span, rounded or cut off at `unit`, gives this value."""
    cut = unit * (1 - TIE if unit > CUT_BY_MACHINE else 1 + TIE)
    rounded, noise = unit * (0.5 + TIE), NOISE * (1 + abs(value))
    least = x[1] - (cut if x[1] > 0 else rounded) - noise
    return least <= value <= x[2] + (cut if x[2] < 0 else rounded) + noise


centre = operator.itemgetter(0)
