"""How every picture of training looks. Colours are told apart with any kind of colour vision."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from chalkgrad.figures.palette import LIGHT
from chalkgrad.training.numpy_program import Matrix

VALUE, GRADIENT, UPDATE = LIGHT["value"], LIGHT["gradient"], LIGHT["update"]
INK, MUTED, LINE = LIGHT["ink"], LIGHT["muted"], LIGHT["faint"]
SERIES = (
    VALUE,
    GRADIENT,
    UPDATE,
    "#cc79a7",
    "#e6b400",
    "#56b4e9",
    "#332288",
    "#882255",
    INK,
    "#999",
)
MARKERS = "o^sDvP<X>p"
DASHES: tuple[Any, ...] = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
"""Colour is never the only sign: a class has a marker too, and a curve has dashes."""
SIGNED = LinearSegmentedColormap.from_list("signed", [VALUE, "#ffffff", GRADIENT])
BLUES = LinearSegmentedColormap.from_list("blues", ["#ffffff", VALUE])
WIDTH = 9.0
"""Inches."""
LARGEST = 1e100
"""Values beyond this are not drawn: an axis cannot span them."""

SETTINGS: dict[Any, Any] = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "text.color": INK,
    "text.usetex": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": LINE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "svg.hashsalt": "chalkgrad",
}


def colour(k: int) -> str:
    return SERIES[k % len(SERIES)]


def literal(text: str, longest: int = 28) -> str:
    """A user's text as a label. matplotlib takes dollars for maths, and hides `_name` in a key."""
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def drawable(values: Sequence[float] | Matrix) -> Matrix:
    found = np.array(values, float)
    return np.where(np.abs(found) < LARGEST, found, np.nan)


def over_steps(axes: Axes, label: str, curves: Iterable[Sequence[float]] = ()) -> None:
    """Steps along the bottom. The side is logarithmic if the curves span a wide range."""
    values = drawable([value for curve in curves for value in curve])
    positive = values[values > 0]
    if len(positive) and not (values < 0).any() and positive.max() > 30 * positive.min():
        axes.set_yscale("log", nonpositive="mask")
    axes.set(xlabel="step", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.grid(True)
