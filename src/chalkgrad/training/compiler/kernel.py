"""A problem's compiled loop, called with NumPy arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalkgrad.calculus.derivation import Derivation
from chalkgrad.calculus.expressions import Quantity
from chalkgrad.calculus.optimizers import LEARNING_RATE
from chalkgrad.problem.problem import Problem
from chalkgrad.problem.samples import Schedule
from chalkgrad.training.compiler import loop, machine
from chalkgrad.training.compiler.fusion import is_costly
from chalkgrad.training.compiler.graph import Graph, operations
from chalkgrad.training.compiler.layout import Style
from chalkgrad.training.numpy_program import Matrix, Values, batch_sizes, target_name

SCALAR_WORK = 100
"""Up to this many operations an update waits on latency, and single numbers are quickest."""
UNROLLED_WORK = 1000
"""Up to this many, an update of many networks side by side is straight-line code."""
COSTLY = 10
"""What a function such as tanh counts as."""
ALIGNMENT = 64


class Kernel:
    """Updates of one network, or of many. Threads may share it."""

    def __init__(
        self, problem: Problem, dtype: str, *, side_by_side: bool = False, judging: bool = False
    ) -> None:
        """With `side_by_side`, each lane of a vector trains a network, and all see the same rows.

        With `judging`, a step updates nothing: it gives the output and the loss for all the rows.
        """
        self.dtype, self.schedule = np.dtype(dtype), problem.schedule
        if judging:
            self.schedule = Schedule(self.schedule.count, self.schedule.count, False, 0)
        self._tables = ["x", target_name(problem)] if problem.samples else []
        target = machine.processor()
        lanes = target.vector_bytes // self.dtype.itemsize
        graphs = {}
        for rows in batch_sizes(self.schedule):
            derivation = problem.derivation(rows)
            graphs[rows] = Graph(derivation, _results(derivation, judging), lanes)

        nodes = graphs[self.schedule.batch_size].nodes
        work = sum(operations(node) * (COSTLY if is_costly(node) else 1) for node in nodes)
        scalar = "double" if dtype == "float64" else "float"
        if side_by_side:
            style = Style(scalar, 1, lanes, target.registers, work <= UNROLLED_WORK)
        else:
            tiny = work <= SCALAR_WORK
            style = Style(scalar, 1 if tiny else lanes, 1, target.registers, tiny)
        whole = self.schedule.per_epoch == 1
        self.source = loop.source(graphs, self._tables, style, whole=whole, x86=target.x86)
        self._function = machine.compiled(self.source.text, target)
        self._settings = np.array(list(self.source.settings.values()), np.float64)

    def workspace(self) -> tuple[NDArray[np.int64], Matrix]:
        """What a thread needs for itself, and may keep between calls."""
        scratch = self._aligned(self.source.scratch * self.source.style.copies)
        return np.arange(self.schedule.count + 1, dtype=np.int64), scratch

    def run(
        self,
        values: Mapping[str, Matrix],
        tables: Mapping[str, Matrix],
        seeds: Sequence[int],
        done: int,
        steps: int,
        workspace: tuple[NDArray[np.int64], Matrix] | None = None,
    ) -> tuple[Values, Matrix]:
        """The matrices that the kernel keeps, after `steps` updates, and each sum of losses.

        There is a network for each seed. A value or a table is one matrix for all, or a stack.
        Side by side, the tables are shared, and so is the seed if the rows are shuffled.
        """
        source, schedule, runs = self.source, self.schedule, len(seeds)
        copies = source.style.copies
        groups = -(-runs // copies)
        block = self._aligned(groups * source.block * copies).reshape(groups, -1, copies)
        views = {name: self._view(block, name) for name in source.slots}
        for name in views.keys() & values.keys():
            stack = values[name]
            if stack.ndim == 3:
                stack = (
                    stack
                    if runs % copies == 0
                    else np.resize(stack, (groups * copies, *stack.shape[1:]))
                )
                stack = stack.reshape(views[name].shape)
            views[name][...] = stack

        rows = [np.ascontiguousarray(tables[n], self.dtype) for n in self._tables if n in tables]
        assert all(table.shape[-2] == schedule.count for table in rows)
        x, y = [*rows, block, block][:2]  # a table that is missing is never read
        losses, keys = np.zeros(groups * copies), np.array(seeds[::copies], np.uint64)
        order, scratch = workspace or self.workspace()
        arrays = (block, losses, keys, x, y, order, scratch, source.moves, self._settings)
        apart = schedule.count if rows and x.ndim == 3 else 0
        numbers = (groups, done, steps, schedule.count, schedule.per_epoch, schedule.shuffle, apart)
        if steps:
            self._function(*(array.ctypes.data for array in arrays), *numbers)
        results = {name: v.reshape(-1, *v.shape[2:])[:runs] for name, v in views.items()}
        return results, losses[:runs]

    def _view(self, block: Matrix, name: str) -> Matrix:
        """One matrix of every network, by group, copy, row and column."""
        start, layout = self.source.slots[name]
        lines = block[:, start : start + layout.size].reshape(
            len(block), layout.lines, layout.stride, -1
        )
        return lines[:, :, : layout.shape[layout.axis]].transpose(
            0, 3, 2 - layout.axis, 1 + layout.axis
        )

    def _aligned(self, size: int) -> Matrix:
        room: Any = np.zeros(size + ALIGNMENT, self.dtype)
        start = -room.ctypes.data % ALIGNMENT // self.dtype.itemsize
        aligned: Matrix = room[start : start + size]
        return aligned


def _results(derivation: Derivation, judging: bool) -> dict[str, Quantity]:
    if judging:
        return {derivation.output.name: derivation.output}
    return {old.name: new for old, new in derivation.updated.items()}


class CompiledLoop:
    """Updates of one network."""

    def __init__(self, problem: Problem, tables: Values, dtype: str) -> None:
        self._kernel, self._tables = Kernel(problem, dtype), tables
        self._workspace, self._seed = self._kernel.workspace(), problem.schedule.seed

    def run(self, values: Values, done: int, steps: int, rate: float) -> tuple[Values, float]:
        given = {**values, LEARNING_RATE.name: np.full((1, 1), rate)}
        kept, losses = self._kernel.run(
            given, self._tables, [self._seed], done, steps, self._workspace
        )
        return {name: kept[name][0] if name in kept else v for name, v in values.items()}, float(
            losses[0]
        )
