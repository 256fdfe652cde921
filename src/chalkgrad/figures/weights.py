"""The edges between two layers, and a place for each weight's label where it touches no other.

Few edges are straight, with each label on its edge. More are led one by one through a stack of
labels in front of their neuron. Of still more, only those into one neuron are labelled.
"""

from collections.abc import Iterator
from itertools import product

from chalkgrad.figures import limits
from chalkgrad.figures.drawing import Box, Group, Item, Label, Path, Point, Style
from chalkgrad.figures.neurons import RADIUS, Column
from chalkgrad.figures.numbers import HEIGHT, Numbers, entry_attributes
from chalkgrad.figures.timeline import during
from chalkgrad.figures.wires import between, crosses, flows, smooth, towards

Edge = tuple[int, int]
"""From an input, to a neuron."""

ROW = HEIGHT + 3
MOST_STRAIGHT = 9
_PLACES = sorted((k / 50 for k in range(9, 42)), key=lambda t: (t < 0.5, abs(t - 0.5)))


class Weights:
    def __init__(self, numbers: Numbers, source: Column, target: Column, chosen: int) -> None:
        """`chosen` is the neuron whose weights are labelled if not all can be."""
        assert target.layer
        self.numbers, self.source, self.target, self.layer = numbers, source, target, target.layer
        self.edges = list(product(source.blocks, target.blocks))
        self.dense, self.chosen = len(self.edges) > limits.LABELLED_WEIGHTS, chosen
        self.routes: dict[Edge, list[Point]] = {}
        self.labels: list[Item] = []
        self.middle = 0.0
        """The x at which the labels are."""

    @property
    def stack_height(self) -> float:
        return 0 if self.dense else ROW * len(self.source.places) + 14

    def straighten(self) -> bool:
        """Move the target as near as lets each label lie on a straight edge, if any place does."""
        labels = {edge: self._label(edge, 1) for edge in self.edges}
        least = max(label.box.width for label in labels.values()) + 44
        for gap in range(int(max(least, 130)), int(least) + 220, 20):
            self.target.x = self.source.x + self.source.half + gap + self.target.half
            self.routes = {edge: self._straight(edge) for edge in self.edges}
            if places := self._places(labels):
                self.labels = [Group([labels[edge]], shift=at) for edge, at in places.items()]
                self.middle = self.source.x + self.source.half + gap / 2
                return True
        return False

    def stack(self) -> None:
        if self.dense:
            self._label_one_neuron()
            return
        source, target, numbers = self.source, self.target, self.numbers
        least = max(numbers.width(*self.layer.weight_at(*edge)) for edge in self.edges)
        labels = {edge: self._label(edge, 0, least) for edge in self.edges}
        drop = max(abs(source.centres[i] - target.centres[j]) for i, j in self.edges)
        start = source.x + max(source.box.right, source.half) - 4
        left = start + 50 + drop / 8
        right = left + max(label.box.right for label in labels.values())
        target.x = right + max(34 + target.half, 8 - target.box.left)
        self.middle, self.labels = left + least / 2 + 6, []
        for j, centre in target.centres.items():
            for row, i in enumerate(source.places):
                y = centre + (row - (len(source.places) - 1) / 2) * ROW
                if i is None:
                    self.labels.append(Label("⋮", self.middle, y, 14, "muted"))
                    continue
                self.labels.append(Group([labels[i, j]], shift=(left, y)))
                out = source.centres[i]
                route = smooth(
                    [(source.x + source.half, out), (start + 5, out), (left, y), (right - 14, y)]
                )
                end = towards(target.end(j, -1), (right, y), RADIUS)
                self.routes[i, j] = [*route, (right, y), between((right, y), end, 0.4), end]

    def items(self) -> tuple[list[Item], list[Item]]:
        """The edges at rest, and as they are lit."""
        numbers, timeline = self.numbers, self.numbers.timeline
        values = numbers.writer.values[self.layer.W.name]
        weights = {edge: float(values[self.layer.weight_at(*edge)[1]]) for edge in self.edges}
        largest = max(map(abs, weights.values())) or 1
        z = self.target.values[0]
        forward = [step for step in timeline.writers[z] if step.rule == "affine"]
        backward = [
            step
            for step in numbers.derivation.phase("backward")
            if step.equation in forward and step.target.base.stem != "b"
        ]
        resting: list[Item] = []
        lit: list[Item] = []
        for (i, j), route in self.routes.items():
            key, w = numbers.key(*self.layer.weight_at(i, j)), weights[i, j]
            width = (0.8 + 1.4 * abs(w) / largest) * (0.6 if self.dense else 1)
            style = Style(None, "line", width, (6, 4) if w < 0 else ())
            wire = Path(route, style, curved=len(route) > 2)
            resting.append(Group([wire], {"class": "cg-edge", **entry_attributes(key)}))
            back = [] if j in self.target.dead else backward
            thin = self.dense and j != self.chosen
            lit += flows(wire, timeline.active(forward), timeline.active(back), key, thin)
        return resting, lit

    def _label(self, edge: Edge, side: int, least: float = 0) -> Group:
        W, index = self.layer.weight_at(*edge)
        named = self.numbers.view.notation.numbered and side
        name = (self.numbers.symbols.of(W, index), " =") if named else ""
        return self.numbers.parameter(W, index, side, name, least)

    def _straight(self, edge: Edge) -> list[Point]:
        a, b = self.source.end(edge[0], 1), self.target.end(edge[1], -1)
        return [towards(a, b, RADIUS), towards(b, a, RADIUS)]

    def _places(self, labels: dict[Edge, Group]) -> dict[Edge, Point] | None:
        taken, places = list(self._obstacles()), {}
        for edge, label in labels.items():
            others = [route for other, route in self.routes.items() if other != edge]
            start, end = self.routes[edge]
            for t in _PLACES:
                box = label.box.moved(*(at := between(start, end, t))).grown(3)
                if (
                    start[0] + 12 < box.left
                    and box.right < end[0] - 12
                    and not any(map(box.overlaps, taken))
                    and not any(crosses(a, b, box.grown(6)) for a, b in others)
                ):
                    places[edge] = at
                    taken.append(box)
                    break
            else:
                return None
        return places

    def _obstacles(self) -> Iterator[Box]:
        for column in (self.source, self.target):
            for k, y in column.centres.items():
                yield from (item.box.moved(column.x, y) for item in column.blocks[k].items)

    def _label_one_neuron(self) -> None:
        source, target, timeline = self.source, self.target, self.numbers.timeline
        labels = {i: self._label((i, self.chosen), 1) for i in source.blocks}
        half = max(label.box.width for label in labels.values()) / 2
        self.middle = source.x + source.box.right + 14 + half
        reach = self.middle - source.x - source.half
        target.x = self.middle + max(1.2 * reach, half + 20, 130) - target.box.left
        self.routes = {edge: self._straight(edge) for edge in self.edges}
        placed: list[Item] = []
        for i, label in labels.items():
            a, b = self.routes[i, self.chosen]
            placed.append(Group([label], shift=between(a, b, (self.middle - a[0]) / (b[0] - a[0]))))
        W = self.layer.W
        touching = [
            step
            for step in self.numbers.derivation.steps
            if step.target.base == W or W in step.reads
        ]
        self.labels = during(timeline.active(touching) + timeline.resting, *placed)
