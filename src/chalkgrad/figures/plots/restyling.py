"""A plot as a matplotlib figure, to restyle."""

import re
from itertools import cycle
from typing import TYPE_CHECKING, Any

from chalkgrad.figures.lettering import Content, spoken
from chalkgrad.figures.palette import LIGHT
from chalkgrad.figures.plots.data import Arrow, Bars, Contours, Curve, Dots, Mark, Panel, Plot, Span
from chalkgrad.figures.plots.scales import ticks
from chalkgrad.typeset.latex import latex
from chalkgrad.typeset.tree import Name, Words, descendants

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TAG_OFFSETS = ((-14, 7), (14, -16))
"""In points. Neighbours take turns, to stay apart."""


def to_matplotlib(plot: Plot) -> "Figure":
    """It is not registered with pyplot, so it opens no window and needs no closing."""
    from matplotlib.figure import Figure

    rows, columns = len(plot.rows), len(plot.rows[0])
    figure = Figure((7.5, 5.5 if columns == 1 else 1 + 2.4 * rows), layout="constrained")
    figure.suptitle(plot.title)
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes, panel in zip(grid.flat, (p for row in plot.rows for p in row), strict=True):
        _panel(axes, panel)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if keys := dict(zip(labels, handles, strict=True)):
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _text(content: Content) -> str:
    """Maths as mathtext, unless a user's symbol holds more than letters and digits."""
    if isinstance(content, tuple):
        return "".join(map(_text, content))
    if not isinstance(content, str):
        words = (n.text for n in descendants(content) if isinstance(n, Name | Words))
        if all(re.fullmatch("[A-Za-z0-9 ]+|[α-ξπρσ-ω]", word) for word in words):
            return f"${latex(content)}$"
    return spoken(content).replace("$", r"\$")


def _panel(axes: "Axes", panel: Panel) -> None:
    for mark in panel.marks:
        _mark(axes, mark, [other for other in panel.marks if isinstance(other, Bars)])
    for letter, axis, drawn in (("x", panel.x, axes.xaxis), ("y", panel.y, axes.yaxis)):
        axes.set(**{f"{letter}scale": "log" if axis.log else "linear"})
        if axis.names:
            places, names = zip(*ticks(axis, 16), strict=True)
            drawn.set_ticks(places, list(map(_text, names)))
        axes.set(**{f"{letter}lim": (axis.low, axis.high), f"{letter}label": _text(axis.label)})
    if panel.aspect:
        axes.set_aspect("equal")


def _mark(axes: "Axes", mark: Mark, bars: list[Bars]) -> None:
    colour = LIGHT[mark.colour]
    style: dict[str, Any] = {"color": colour, "label": _text(mark.label)}
    face = LIGHT["paper"] if isinstance(mark, Dots | Bars) and mark.hollow else colour
    match mark:
        case Curve():
            axes.plot(*zip(*mark.points, strict=True), "--" if mark.dashed else "-", **style)
        case Dots():
            axes.plot(*zip(*mark.points, strict=True), "o", markerfacecolor=face, **style)
            for point, tag, shift in zip(mark.points, mark.tags, cycle(TAG_OFFSETS), strict=False):
                axes.annotate(_text(tag), point, shift, textcoords="offset points", ha="center")
        case Arrow():
            head = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "lw": 2}
            axes.annotate("", mark.end, mark.start, arrowprops=head)
            axes.plot([], [], marker=">", **style)
        case Span():
            axes.axvspan(mark.low, mark.high, **style)
        case Bars():
            offset = 0.38 * (bars.index(mark) - (len(bars) - 1) / 2)
            places = [k + offset for k in range(len(mark.lengths))]
            style |= {"color": face, "edgecolor": colour}
            drawn = axes.barh(places, mark.lengths, 0.32, **style)
            axes.bar_label(drawn, list(map(_text, mark.tags)), padding=3, fontsize="small")
        case Contours(xs, ys, heights, levels):
            for level in levels:
                axes.contourf(xs, ys, heights, [-1e308, level], colors=colour, alpha=0.055)
            if levels:
                axes.clabel(axes.contour(xs, ys, heights, levels, colors=colour, linewidths=0.7))
