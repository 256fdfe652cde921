"""A plot as plain data, in the units of its axes. Colours are names in the palette."""

from collections.abc import Sequence
from dataclasses import dataclass

from chalkgrad.figures.drawing import Point
from chalkgrad.figures.lettering import Content
from chalkgrad.typeset.tree import Node


@dataclass(frozen=True)
class Axis:
    label: Content
    low: float
    high: float
    log: bool = False
    names: Sequence[Content] = ()
    """For an axis of categories: what stands at 0, 1, 2, …"""


@dataclass(frozen=True)
class Curve:
    points: Sequence[Point]
    """It has a gap at a point that is not finite."""
    colour: str
    label: Content = ""
    """For the legend."""
    dashed: bool = False


@dataclass(frozen=True)
class Dots:
    points: Sequence[Point]
    colour: str
    label: Content = ""
    hollow: bool = False
    tags: Sequence[Content] = ()
    """Written beside the points, where there is room."""


@dataclass(frozen=True)
class Arrow:
    start: Point
    end: Point
    colour: str
    label: Content = ""


@dataclass(frozen=True)
class Span:
    """A shaded range of the horizontal axis."""

    low: float
    high: float
    colour: str
    label: Content = ""


@dataclass(frozen=True)
class Bars:
    """One for each name on the vertical axis, from 0. Several sets share the rows."""

    lengths: Sequence[float]
    colour: str
    label: Content = ""
    hollow: bool = False
    tags: Sequence[Content] = ()


@dataclass(frozen=True)
class Contours:
    """Its colour is stronger where it is lower."""

    xs: Sequence[float]
    ys: Sequence[float]
    heights: Sequence[Sequence[float]]
    """A row for each of `ys`."""
    levels: Sequence[float]
    colour: str
    label: Content = ""


Mark = Curve | Dots | Arrow | Span | Bars | Contours


@dataclass(frozen=True)
class Panel:
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    aspect: float | None = None
    """Its width over its height, where angles must be true."""


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: tuple[str | Node, ...]
    """What to see in it."""
    rows: Sequence[Sequence[Panel]]

    @property
    def legend(self) -> list[Mark]:
        marks = (mark for row in self.rows for panel in row for mark in panel.marks)
        return list({mark.label: mark for mark in marks if mark.label}.values())
