"""A layered problem's samples, and which of them each update sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from chalkgrad.calculus.arrays import Array
from chalkgrad.calculus.digits import plain
from chalkgrad.calculus.losses import Loss
from chalkgrad.errors import InputError, counted
from chalkgrad.problem import fields
from chalkgrad.randomness import Purpose, Stream

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Samples:
    x: Array
    y: Array | None
    """A row per sample: the targets, or the given upstream gradients."""
    classes: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return self.x.shape[0]

    @property
    def inputs(self) -> int:
        return self.x.shape[1]

    @property
    def labelled(self) -> bool:
        return self.y is not None

    def take(self, rows: Sequence[int]) -> tuple[Array, Array | None]:
        return _rows(self.x, rows), self.y and _rows(self.y, rows)

    def arrays(self) -> "tuple[Floats, Floats | None]":
        """The training rows in float64: x is (count, inputs), and y is (count, outputs)."""
        return _floats(self.x), self.y and _floats(self.y)


def _floats(values: Array) -> "Floats":
    import numpy as np

    return np.array(values.entries, dtype=np.float64).reshape(values.shape)


def _rows(values: Array, rows: Sequence[int]) -> Array:
    width = values.shape[1]
    return Array.of([values.entries[i * width : (i + 1) * width] for i in rows])


@dataclass(frozen=True)
class Schedule:
    """The rows go by in batches; the last may be short; then round again."""

    count: int
    batch_size: int
    shuffle: bool
    seed: int

    @property
    def per_epoch(self) -> int:
        return -(-self.count // self.batch_size)

    def rows(self, step: int) -> Sequence[int]:
        """The rows of update number `step`, which counts from 1."""
        epoch, batch = divmod(step - 1, self.per_epoch)
        shuffled = self.shuffle and self.per_epoch > 1
        order = _order(self.seed, epoch, self.count) if shuffled else range(self.count)
        return order[batch * self.batch_size : (batch + 1) * self.batch_size]


@lru_cache(maxsize=1)
def _order(seed: int, epoch: int, count: int) -> Sequence[int]:
    return tuple(Stream(seed, Purpose.SHUFFLE, epoch).permutation(count))


def read_samples(keys: Mapping[str, Any], inputs: int | None, outputs: int, loss: Loss) -> Samples:
    """`inputs` is what the first layer's weights need, if they are given."""
    if "x" not in keys:
        raise InputError(
            "x is missing. Give the input, such as x = [1, 2], above the first [[layers]]."
        )
    x, _ = fields.array(keys["x"], "x")
    if x.shape == (inputs, 1):
        x = x.transposed()
    classes = _classes(keys["classes"], outputs) if "classes" in keys else ()
    key = "upstream" if "upstream" in keys else "y"
    if key not in keys:
        return Samples(x, None, classes)

    y = _encoded(keys["y"], classes, x.shape[0], outputs, loss) if classes and key == "y" else None
    y = y or fields.array(keys[key], key)[0]
    needed = x.shape[0], outputs
    if 1 in needed and y.shape == needed[::-1]:
        y = y.transposed()
    if y.shape != needed:
        labels = y.shape[0] * y.shape[1] == x.shape[0] and key == "y" and not classes
        raise InputError(
            f"{key} has {counted(y.shape[0], 'row')} of {counted(y.shape[1], 'number')}, but x has "
            f"{counted(x.shape[0], 'sample')} and the last layer has {counted(outputs, 'neuron')}. "
            + (
                "If y holds labels, list them in output order, such as classes = [0, 1, 2]."
                if labels
                else "Give a row per sample, with a number per output."
            )
        )
    if key == "y":
        check_targets(loss, y, "y")
    return Samples(x, y, classes)


def _label(value: Any, where: str) -> str:
    value = fields.unwrapped(value)
    if isinstance(value, fields.Typed | float):
        return plain(fields.number(value, where), 17)
    return fields.text(value, where)


def _classes(value: Any, outputs: int) -> tuple[str, ...]:
    value = fields.unwrapped(value)
    if not isinstance(value, list):
        raise InputError(
            f"classes is {fields.shown(value)}, but must be a list, such as [1, 2, 3]."
        )
    labels = tuple(_label(label, "a label in classes") for label in value)
    if len(set(labels)) < len(labels):
        raise InputError("classes lists a label twice. List each once, in output order.")
    if len(labels) != max(outputs, 2):
        raise InputError(
            f"classes has {counted(len(labels), 'label')}, but the last layer has "
            f"{counted(outputs, 'neuron')}. Give a label per output, or two for a single output."
        )
    return labels


def _encoded(
    value: Any, classes: Sequence[str], count: int, outputs: int, loss: Loss
) -> Array | None:
    """Labels as targets, or None if y already holds a number per output."""
    value = fields.unwrapped(value)
    labels = [fields.unwrapped(label) for label in value] if isinstance(value, list) else [value]
    labels = [row[0] if isinstance(row, list) and len(row) == 1 else row for row in labels]
    if len(labels) != count or any(isinstance(label, list) for label in labels):
        return None
    off, rows = Fraction(-1 if loss.targets == "signs" else 0), []
    for i, label in enumerate(labels, 1):
        name = _label(label, f"y[{i}]")
        if name not in classes:
            name = fields.choice(name, f"the label y[{i}]", classes)
        rows.append([Fraction(1) if name == other else off for other in classes[-outputs:]])
    return Array.of(rows)


def check_targets(loss: Loss, y: Array, name: str) -> None:
    """Refuse targets for which the loss means nothing."""
    for i, row in enumerate(y.rows(), 1):
        where = f"row {i} of {name}" if y.shape[0] > 1 else name
        for target in row:
            if loss.targets == "signs" and target not in (-1, 1):
                raise InputError(
                    f"{where} holds {plain(target)}, but the {loss.name} loss needs -1 or 1."
                )
            if loss.targets in ("probabilities", "distribution") and not 0 <= target <= 1:
                raise InputError(
                    f"{where} holds {plain(target)}, but {loss.name} needs targets from 0 to 1. "
                    "If these are labels, list them in classes."
                )
        if loss.targets == "distribution" and abs((mass := sum(map(Fraction, row))) - 1) > 1e-12:
            raise InputError(
                f"{where} sums to {plain(mass)}, but the targets of {loss.name} must sum to 1. "
                'Write thirds as "1/3"; for outputs that are independent, use binary-cross-entropy.'
            )
