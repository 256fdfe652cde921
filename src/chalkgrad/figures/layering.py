"""Sugiyama's method for a graph that runs left to right: an order in each column, then heights."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

SWEEPS, RELAXATIONS = 4, 24
SPACE = 14


@dataclass(eq=False)
class Cell:
    """A node, or the place at which a wire passes through a column."""

    above: float = 0
    below: float = 0
    """Its extent from its wire."""
    before: list["Cell"] = field(default_factory=list)
    after: list["Cell"] = field(default_factory=list)
    y: float = 0

    def feed(self, other: "Cell") -> None:
        """Join it to a cell of the next column."""
        self.after.append(other)
        other.before.append(self)


def arrange(columns: Sequence[list[Cell]]) -> None:
    """Sort each column so that few wires cross, and set each `y` so that many run level."""
    _order(columns)
    for column in columns:
        _settle(column, [0] * len(column), [1] * len(column))
    for sweep in range(RELAXATIONS):
        for column in columns[:: 1 if sweep % 2 else -1]:
            pulls = [_pulls(cell) or [(cell.y, 0.01)] for cell in column]
            weights = [sum(weight for _, weight in pull) for pull in pulls]
            sums = [sum(y * weight for y, weight in pull) for pull in pulls]
            _settle(column, [s / w for s, w in zip(sums, weights, strict=True)], weights)
    for column in columns[1:]:
        _straighten(column)


def _order(columns: Sequence[list[Cell]]) -> None:
    place = {cell: k for column in columns for k, cell in enumerate(column)}
    best, fewest = dict(place), _crossings(columns, place)
    for sweep in range(2 * SWEEPS):
        for column in columns[:: 1 if sweep % 2 else -1]:
            neighbours = {cell: cell.before if sweep % 2 else cell.after for cell in column}
            means = {c: sum(map(place.__getitem__, n)) / len(n) for c, n in neighbours.items() if n}
            moving = iter(sorted(means, key=means.__getitem__))
            column[:] = [next(moving) if cell in means else cell for cell in column]
            place |= {cell: k for k, cell in enumerate(column)}
        if (count := _crossings(columns, place)) < fewest:
            best, fewest = dict(place), count
    for column in columns:
        column.sort(key=best.__getitem__)


def _crossings(columns: Sequence[list[Cell]], place: dict[Cell, int]) -> int:
    count = 0
    for column in columns:
        seen: list[int] = []
        for cell in column:
            for end in sorted(place[other] for other in cell.after):
                count += len(seen) - (k := bisect_right(seen, end))
                seen.insert(k, end)
    return count


def _pulls(cell: Cell) -> list[tuple[float, float]]:
    """Each neighbour's height, and its weight: most where the wire neither forks nor joins."""
    wires = [(other, cell) for other in cell.before] + [(cell, other) for other in cell.after]
    return [
        ((a if b is cell else b).y, 8 if len(a.after) == len(b.before) == 1 else 1)
        for a, b in wires
    ]


def _apart(upper: Cell, lower: Cell) -> float:
    return upper.below + lower.above + SPACE


def _settle(column: list[Cell], wishes: Sequence[float], weights: Sequence[float]) -> None:
    """The heights nearest to the wishes that keep the order: pool adjacent violators."""
    offsets = list(accumulate((_apart(a, b) for a, b in pairwise(column)), initial=0))
    pools: list[tuple[float, float, int]] = []
    for wish, weight, offset in zip(wishes, weights, offsets, strict=False):
        mean, count = wish - offset, 1
        while pools and pools[-1][0] > mean:
            other, more, size = pools.pop()
            mean = (mean * weight + other * more) / (weight + more)
            weight, count = weight + more, count + size
        pools.append((mean, weight, count))
    levels = (mean for mean, _, count in pools for _ in range(count))
    for cell, level, offset in zip(column, levels, offsets, strict=False):
        cell.y = level + offset


def _straighten(column: list[Cell]) -> None:
    """Level the wires that are nearly so, where that costs at most half the space between cells."""
    for k, cell in enumerate(column):
        y = min((other.y for other in cell.before), key=lambda y: abs(y - cell.y), default=cell.y)
        clear_above = k == 0 or y - column[k - 1].y >= _apart(column[k - 1], cell) - SPACE / 2
        below = column[k + 1 : k + 2]
        clear_below = not below or below[0].y - y >= _apart(cell, below[0]) - SPACE / 2
        passing = not cell.above + cell.below
        if (passing or abs(y - cell.y) < 24) and clear_above and clear_below:
            cell.y = y
