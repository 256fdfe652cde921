"""Functions that rearrange entries: joining, picking, convolution and pooling.

Each is a `gather` followed by ordinary arithmetic, so none needs a rule of its own.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from chalkgrad.calculus.arrays import Shape
from chalkgrad.calculus.expressions import Call, Const, Expr, Op, largest, row_totals
from chalkgrad.calculus.numbers import ONE


def _gather(args: Sequence[Expr], shape: Shape, indices: Iterable[int]) -> Op:
    return Op("gather", tuple(args), shape, tuple(indices))


def _reshape(x: Expr, shape: Shape) -> Expr:
    return x if x.shape == shape else _gather([x], shape, range(shape[0] * shape[1]))


def flatten(x: Expr) -> Call:
    return Call("flatten", (x,), _reshape(x, (1, x.shape[0] * x.shape[1])))


def row(x: Expr, i: int) -> Call:
    """Row i, counted from 0."""
    n = x.shape[1]
    return Call("row", (x,), _gather([x], (1, n), range(i * n, i * n + n)), label=str(i + 1))


def pick(x: Expr, index: tuple[int, int], label: str) -> Call:
    return Call("pick", (x,), _gather([x], (1, 1), [index[0] * x.shape[1] + index[1]]), label=label)


def concat(*parts: Expr) -> Call:
    """Side by side."""
    rows, start = [list[int]() for _ in range(parts[0].shape[0])], 0
    for part in parts:
        for entries in rows:
            entries += range(start, start := start + part.shape[1])
    shape = len(rows), len(rows[0])
    return Call("concat", parts, _gather(parts, shape, (k for entries in rows for k in entries)))


def stack(*parts: Expr) -> Call:
    """One above another."""
    m, n = sum(part.shape[0] for part in parts), parts[0].shape[1]
    return Call("stack", parts, _gather(parts, (m, n), range(m * n)))


def augment(h: Expr, first: bool) -> Call:
    """Each sample with a 1 before or after it, which the bias inside a weight matrix multiplies."""
    m, n = h.shape
    samples = [range(i * n, i * n + n) for i in range(m)]
    indices = (k for sample in samples for k in ([m * n, *sample] if first else [*sample, m * n]))
    body = _gather([h, Const(ONE)], (m, n + 1), indices)
    return Call("augment", (h,), body, label="first" if first else "last")


def without_row(x: Expr, i: int) -> Call:
    """A weight matrix without the biases inside it."""
    m, n = x.shape
    body = _gather([x], (m - 1, n), (k for k in range(m * n) if k // n != i))
    return Call("weights", (x,), body)


def output_shape(image: Shape, window: Shape, stride: Shape, padding: Shape) -> Shape:
    m, n = ((image[k] + 2 * padding[k] - window[k]) // stride[k] + 1 for k in (0, 1))
    return m, n


def _windows(x: Expr, window: Shape, stride: Shape, padding: Shape) -> tuple[Expr, Shape]:
    """A row for each position of the window, holding the entries under it."""
    shape, (m, n) = output_shape(x.shape, window, stride, padding), x.shape
    cells = (
        (i * stride[0] + u - padding[0], j * stride[1] + v - padding[1])
        for i in range(shape[0])
        for j in range(shape[1])
        for u in range(window[0])
        for v in range(window[1])
    )
    indices = (r * n + c if 0 <= r < m and 0 <= c < n else -1 for r, c in cells)
    return _gather([x], (shape[0] * shape[1], window[0] * window[1]), indices), shape


def conv(x: Expr, kernel: Expr, stride: Shape, padding: Shape) -> Call:
    """Cross-correlation, as in every deep-learning library."""
    windows, shape = _windows(x, kernel.shape, stride, padding)
    body = _reshape(windows @ _reshape(kernel, (windows.shape[1], 1)), shape)
    return Call("conv", (x, kernel), body, label=_options(stride=(stride, 1), padding=(padding, 0)))


def maxpool(x: Expr, window: Shape, stride: Shape) -> Call:
    """A tie goes to the first entry of the window, which alone gets the gradient."""
    windows, shape = _windows(x, window, stride, (0, 0))
    winners = Op("first-largest", (windows,), windows.shape)
    body = _reshape(largest(windows, (windows.shape[0], 1)), shape)
    first = _reshape(row_totals(winners * windows), shape)
    return Call(
        "maxpool",
        (x,),
        body,
        stable=first,
        label=_options(size=(window, 0), stride=(stride, max(window))),
    )


def avgpool(x: Expr, window: Shape, stride: Shape) -> Call:
    windows, shape = _windows(x, window, stride, (0, 0))
    body = _reshape(Fraction(1, windows.shape[1]) * row_totals(windows), shape)
    return Call(
        "avgpool", (x,), body, label=_options(size=(window, 0), stride=(stride, max(window)))
    )


def _options(**options: tuple[Shape, int]) -> str:
    """Those that differ from their default, as they are printed."""
    chosen = [
        (name, max(value)) for name, (value, default) in options.items() if max(value) != default
    ]
    return ", ".join(f"{name} {value}" for name, value in chosen)
