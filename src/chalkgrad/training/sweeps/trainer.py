"""Training the runs of a sweep, a block at a time, here or on other machines."""

import math
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Event, Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkgrad.problem.keys import SAMPLES
from chalkgrad.problem.problem import Problem
from chalkgrad.training.compiler import Uncompilable
from chalkgrad.training.costs import cores, costs
from chalkgrad.training.engine import Diverged, Engine, starting_values
from chalkgrad.training.numpy_program import Values, target_name
from chalkgrad.training.scores import Part, accuracy, loss_of, outputs_of
from chalkgrad.training.sweeps.plan import Axis, Columns, Plan, drawn_parameters, problem_of, starts

if TYPE_CHECKING:
    from chalkgrad.training.compiler.kernel import Kernel

LANES = 16
"""The most networks that any processor trains side by side. Blocks are multiples of it."""
SIDE_BY_SIDE_ENTRIES = 20_000
"""The largest network, by parameters and values, of which a vector's worth stays in the cache."""
BLOCK_ENTRIES, BLOCK_SECONDS = 1_000_000, 0.25
BLOCKS_PER_CORE, BLOCKS_UNDER_WAY = 4, 256


class Trainer:
    """It can be pickled with its rows, so a worker needs none of the problem's files."""

    def __init__(
        self,
        problem: Problem,
        parts: dict[str, Part],
        boundary: float | None,
        axes: tuple[Axis, ...],
        steps: int,
        dtype: str,
        side_by_side: bool,
    ) -> None:
        """`parts` are the rows to score, by their columns' prefix: "" for the training rows."""
        self.problem, self.parts, self.boundary, self.axes = problem, parts, boundary, axes
        self.steps, self.dtype, self.side_by_side = steps, dtype, side_by_side
        self.stopped = Event()
        self._name, self._lock = uuid.uuid4().hex, Lock()
        self._kernels: dict[int, Kernel] = {}
        self._shared, self._drawn = starting_values(problem, dtype), drawn_parameters(problem)
        self._step_seconds = costs(problem).compiled_step

    def __reduce__(self) -> tuple[Any, ...]:
        keys = {k: v for k, v in self.problem.keys.items() if k not in SAMPLES}
        if self.problem.samples:
            rows, schedule = self.parts[""], self.problem.schedule
            keys |= {"x": rows.x, target_name(self.problem): rows.y, "shuffle": schedule.shuffle}
        rest = self.parts, self.boundary, self.axes, self.steps, self.dtype, self.side_by_side
        return _rebuilt, (self._name, keys, *rest)

    def block_size(self, runs: int, fewest: int) -> int:
        """Small enough to share out evenly and to show progress, and large enough to pay."""
        seconds = self._step_seconds * max(1, self.steps) / (LANES if self.side_by_side else 1)
        network = self.problem.network
        outputs = network.sizes[-1] * self.problem.schedule.count if network else 0
        entries = outputs + sum(matrix.size for matrix in self._shared.values())
        size = min(BLOCK_SECONDS / seconds, BLOCK_ENTRIES / entries, runs / fewest)
        unit = LANES if self.side_by_side else 1
        return unit * math.ceil(size / unit)

    def outcomes(self, runs: Columns) -> Columns:
        """The scores of these runs. Those of one that diverged are NaN."""
        with np.errstate(all="ignore"):
            try:
                scores = self._compiled(runs)
            except Uncompilable:
                rows = (
                    dict(zip(runs, row, strict=True)) for row in zip(*runs.values(), strict=True)
                )
                each = [self._with_numpy(row) for row in rows]
                scores = {name: np.concatenate([one[name] for one in each]) for name in each[0]}
        diverged = scores.pop("diverged") | ~np.isfinite(scores["loss"])
        scores = {name: np.where(diverged, np.nan, column) for name, column in scores.items()}
        return scores | {"diverged": diverged}

    def _compiled(self, runs: Columns) -> Columns:
        values = starts(self.problem, self._shared, self._drawn, self.axes, runs)
        seeds, kernel, finite = runs["seed"], self._kernel(0), np.ones(len(runs["seed"]), bool)
        workspace, first = [kernel.workspace()], self.problem.steps_done
        together = len(seeds) / kernel.source.style.copies
        chunk = math.ceil(2 * BLOCK_SECONDS / (self._step_seconds * max(1, together)))
        for done in range(first, first + self.steps, chunk):
            if self.stopped.is_set():
                raise CancelledError
            steps = min(chunk, first + self.steps - done)
            kept, losses = kernel.run(values, self._tables(""), seeds, done, steps, workspace)
            values |= kept
            finite &= np.isfinite(losses)
        for stack in values.values():
            finite &= np.isfinite(stack).all(axis=(-2, -1))

        scores: Columns = {"diverged": ~finite}
        for prefix, part in self.parts.items():
            judge = self._kernel(1 if part.x is None else len(part.x))
            kept, losses = judge.run(values, self._tables(prefix), seeds, 0, 1)
            scores |= self._scores(prefix, losses, kept.get("y_hat"))
        return scores

    def _with_numpy(self, run: dict[str, Any]) -> Columns:
        problem = problem_of(self.problem, self.axes, run)
        engine = Engine(problem, dtype=self.dtype, path="numpy")
        with suppress(Diverged):
            while (left := problem.steps_done + self.steps - engine.step) > 0:
                if self.stopped.is_set():
                    raise CancelledError
                engine.advance(min(left, 1000))
        scores: Columns = {"diverged": np.array([left > 0])}
        for prefix, part in self.parts.items():
            y_hat = None if part.x is None else outputs_of(engine, part.x)[None]
            scores |= self._scores(prefix, np.array([loss_of(engine, part)]), y_hat)
        return scores

    def _scores(self, prefix: str, losses: Any, y_hat: Any) -> Columns:
        scores, y = {f"{prefix}loss": losses}, self.parts[prefix].y
        if self.boundary is not None and y is not None:
            scores[f"{prefix}accuracy"] = accuracy(y_hat, y, self.boundary)
        return scores

    def _tables(self, prefix: str) -> Values:
        part = self.parts[prefix]
        return {name: table for name, table in (("x", part.x), ("y", part.y)) if table is not None}

    def _kernel(self, judged: int) -> "Kernel":
        from chalkgrad.training.compiler.kernel import Kernel

        with self._lock:
            if judged not in self._kernels:
                quantities = self.problem.derivation(judged or None).quantities.values()
                small = sum(math.prod(q.shape) for q in quantities) <= SIDE_BY_SIDE_ENTRIES
                self._kernels[judged] = Kernel(
                    self.problem,
                    self.dtype,
                    side_by_side=self.side_by_side and small,
                    judged=judged,
                )
            return self._kernels[judged]


_LATEST: dict[str, Trainer] = {}
"""A worker keeps the trainer of its latest sweep, with its kernels."""


def _rebuilt(name: str, keys: dict[str, Any], *rest: Any) -> Trainer:
    if (trainer := _LATEST.get(name)) is None:
        trainer = Trainer(Problem(keys), *rest)
        _LATEST.clear()
        _LATEST[name] = trainer
    return trainer


def can_share_vectors(problem: Problem, plan: Plan) -> bool:
    """Networks side by side see the same batches, and there must be enough to fill the lanes."""
    schedule = problem.schedule
    own_orders = schedule.shuffle and schedule.per_epoch > 1 and len(plan.seeds) > 1
    return len(plan) >= LANES and not own_orders


def outcomes(
    trainer: Trainer, plan: Plan, executor: Executor | None, advance: Callable[[int], None]
) -> Iterator[Columns]:
    """The scores of each block of runs, in order. Without an executor, threads use every core."""
    size = trainer.block_size(
        len(plan), BLOCKS_PER_CORE * cores() if executor is None else BLOCKS_UNDER_WAY
    )
    pending: deque[Future[Columns]] = deque()

    def oldest() -> Columns:
        scores = pending[0].result()
        pending.popleft()
        advance(len(scores["loss"]))
        return scores

    with ExitStack() as stack:
        executor = executor or stack.enter_context(ThreadPoolExecutor(cores()))
        stack.callback(trainer.stopped.set)
        stack.callback(lambda: [future.cancel() for future in pending])
        for first in range(0, len(plan), size):
            runs = plan.columns(range(first, min(first + size, len(plan))))
            pending.append(executor.submit(_outcomes, trainer, runs))
            if len(pending) >= BLOCKS_UNDER_WAY:
                yield oldest()
        while pending:
            yield oldest()


def _outcomes(trainer: Trainer, runs: Columns) -> Columns:
    return trainer.outcomes(runs)
