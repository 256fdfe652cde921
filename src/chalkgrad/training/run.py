"""A run: many updates, a bounded record of them, and what came of it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from chalkgrad import limits
from chalkgrad.calculus.arrays import Array
from chalkgrad.errors import counted
from chalkgrad.problem.problem import Problem
from chalkgrad.problem.writing import with_values
from chalkgrad.training import diagnosis, scores
from chalkgrad.training.diagnosis import Finding
from chalkgrad.training.engine import Diverged, Engine
from chalkgrad.training.numpy_program import Values, as_matrix
from chalkgrad.training.scores import Part, Score

MOMENTS = 160
"""The most moments that a run remembers, however long it is."""
REMEMBERED = 8_000_000
"""The most numbers in them. A large network is remembered at fewer moments."""
LOOKS_APART = 10
"""Every so many moments, the held-out loss is looked at for overfitting."""
BREATH = 0.1
"""Seconds between reports of progress."""

Ending = Literal["done", "target", "interrupted", "diverged"]
Progress = Callable[[int, str], None]
"""Takes the updates since the last call, and a note."""


@dataclass(frozen=True, eq=False)
class Moment:
    step: int
    parameters: Values


def trained_problem(engine: Engine) -> Problem:
    """The engine's problem as it now stands. A value that has not moved stays as it was typed."""
    start = engine.problem
    moved = {
        name: Array(start.values[name].shape, tuple(value.ravel().tolist()))
        for name, value in engine.values().items()
        if not np.array_equal(value, as_matrix(start.values[name], engine.dtype))
    }
    changed = moved or engine.step != start.steps_done
    return with_values(start, moved, engine.step) if changed else start


def _largest(values: Values) -> float:
    return max((float(np.abs(value).max()) for value in values.values()), default=0)


class Run:
    """Trains a problem. Scores and pictures are computed later, from the moments that it keeps."""

    ending: Ending = "done"
    diverged_at: int | None = None
    target_loss: float | None = None

    def __init__(self, engine: Engine, scored_on: Part | None = None) -> None:
        """`scored_on` stands for all the rows in scores, where a rough one is enough."""
        self.engine, self.start, self._scored_on = engine, engine.problem, scored_on
        self.moments: list[Moment] = []
        self._stride = 16
        self._remember()

    def train(
        self, steps: int, target_loss: float | None = None, progress: Progress | None = None
    ) -> "Run":
        """Stops early at `target_loss`, on divergence or on Ctrl-C; `ending` says which."""
        engine, self.target_loss = self.engine, target_loss
        try:
            for stop in self._stops(steps):
                if target_loss is None:
                    self._advance(stop, progress)
                elif self._reaches(target_loss, stop, progress):
                    self.ending = "target"
                    break
                self._remember()
            if steps and self._overflows():
                raise Diverged(engine.step)
        except KeyboardInterrupt:
            self.ending = "interrupted"
        except Diverged as error:
            self.ending, self.diverged_at = "diverged", error.step
        self._remember()
        while self.ending == "diverged" and self.moments[1:] and self._is_wild(self.moments[-1]):
            self.moments.pop()
        return self

    def _overflows(self) -> bool:
        """The last update can leave finite parameters that give no finite loss."""
        if _largest(self.engine.values()) > 10.0**limits.EXPONENT:
            return True
        return self.start.derivation().loss is not None and not math.isfinite(self.score.loss)

    def _is_wild(self, moment: Moment) -> bool:
        """Whether it would dwarf everything else in a picture of the run."""
        return _largest(moment.parameters) > 1e6 * max(1, _largest(self.moments[0].parameters))

    def _stops(self, steps: int) -> list[int]:
        """Evenly spaced, and closer at the start, where most happens."""
        size = sum(value.size for value in self.moments[0].parameters.values())
        count = max(4, min(MOMENTS, REMEMBERED // max(size, 1))) // 2
        even = (steps * k // count for k in range(1, count + 1))
        early = (min(steps, int(steps ** (k / count))) for k in range(count))
        return [self.engine.step + n for n in sorted({*even, *early} - {0})]

    def _remember(self) -> None:
        if not self.moments or self.moments[-1].step != self.engine.step:
            values = self.engine.values()
            parameters = {q.name: values[q.name] for q in self.start.parameters}
            self.moments.append(Moment(self.engine.step, parameters))

    def _advance(self, stop: int, progress: Progress | None) -> None:
        while (left := stop - self.engine.step) > 0:
            count, began = min(left, self._stride) if progress else left, time.perf_counter()
            loss = self.engine.advance(count)
            if progress:
                progress(count, "" if math.isnan(loss) else f"loss {loss:.4g}")
                if count == self._stride and time.perf_counter() - began < BREATH / 2:
                    self._stride *= 2

    def _reaches(self, target: float, stop: int, progress: Progress | None) -> bool:
        """Go on towards `stop`, but no further than the step that takes the loss to `target`."""
        engine = self.engine

        def reached() -> bool:
            return scores.loss_of(engine, self.training) <= target

        if not self.steps and reached():
            return True
        while engine.step < stop:
            above = engine.values(), engine.step
            # A look costs a pass over the rows, so it is taken once an epoch, and later less often.
            gap = max(self.start.schedule.per_epoch, self.steps // 64)
            self._advance(below := min(stop, engine.step + gap), progress)
            if reached():
                while below - above[1] > 1:
                    engine.restore(*above)
                    engine.advance((below - above[1]) // 2)
                    if reached():
                        below = engine.step
                    else:
                        above = engine.values(), engine.step
                engine.restore(*above)
                engine.advance(1)
                return True
        return False

    @property
    def steps(self) -> int:
        """The updates of this run alone."""
        return self.engine.step - self.start.steps_done

    @cached_property
    def trained(self) -> Problem:
        return trained_problem(self.engine)

    @cached_property
    def _parts(self) -> tuple[Part, Part | None]:
        return (self._scored_on, None) if self._scored_on else scores.parts(self.start)

    @property
    def training(self) -> Part:
        return self._parts[0]

    @property
    def held_out(self) -> Part | None:
        return self._parts[1]

    @cached_property
    def boundary(self) -> float | None:
        """The output that parts two classes, or None if the targets are not classes."""
        return scores.class_boundary(self.start, self.training.y)

    @cached_property
    def _viewer(self) -> Engine:
        return Engine(self.start, dtype=self.engine.dtype, path="numpy")

    def at(self, moment: Moment) -> Engine:
        """The network as it was. Each call returns the same engine, with other values."""
        self._viewer.restore(moment.parameters, moment.step)
        return self._viewer

    @cached_property
    def score(self) -> Score:
        return scores.score(self.engine, self.training, self.boundary)

    @cached_property
    def held_out_score(self) -> Score | None:
        return scores.score(self.engine, self.held_out, self.boundary) if self.held_out else None

    @cached_property
    def first_loss(self) -> float:
        return scores.loss_of(self.at(self.moments[0]), self.training)

    @cached_property
    def findings(self) -> list[Finding]:
        """Why the run did not learn. It is empty if it did, or is still learning."""
        unscaled = list(diagnosis.unscaled(self.start, self.training.thinned(diagnosis.ROWS)))
        if self.ending == "diverged":
            return unscaled
        if self.ending == "target" or not self.steps or self._has_learnt():
            return []
        first, last = self.first_loss, self.score.loss
        if last > first + abs(first) / 2 and not self.start.optimizer.options.get("maximize"):
            seen = f"The loss has risen, from {first:.4g} to {last:.4g}."
            return [Finding("rising", seen, self._lower_rate()), *unscaled]
        halfway = next(m for m in self.moments[::-1] if m.step <= self.engine.step - self.steps / 2)
        before = scores.loss_of(self.at(halfway), self.training)
        causes = diagnosis.diagnose(self.engine, self.training)
        if not abs(before - last) <= 0.1 * abs(before):
            return [cause for cause in causes if cause.grave]
        if not causes and (self.steps < 100 or abs(before - last) > 0.02 * abs(before)):
            return []
        seen = (
            f"Training has stalled: the loss went from {before:.4g} to {last:.4g} in the last "
            f"{counted(self.engine.step - halfway.step, 'step')}."
        )
        remedy = "The neurons look healthy: try more steps or neurons, or another learning_rate."
        return [Finding("stalled", seen, "" if causes else remedy), *causes]

    @cached_property
    def overfitted_from(self) -> int | None:
        """A step at which the held-out loss was far lower, though the training loss was higher."""
        if not self.held_out or self.ending == "diverged":
            return None
        part, moments = self.held_out.thinned(diagnosis.ROWS), self.moments[::-LOOKS_APART]
        losses = [scores.loss_of(self.at(moment), part) for moment in moments]
        best = moments[int(np.argmin(losses))]
        if not 0 < 1.5 * min(losses) < losses[0] or min(losses) < 0.05 * losses[-1]:
            return None
        then = scores.loss_of(self.at(best), self.training)
        return best.step if self.score.loss < then else None

    def _has_learnt(self) -> bool:
        result, samples, y = self.score, self.start.samples, self.training.y
        if result.accuracy is not None and self.boundary is not None and y is not None:
            guessing = np.bincount(scores.class_of(y, self.boundary)).max() / len(y)
            return bool(1 - result.accuracy <= 0.1 * (1 - guessing))
        if result.error is not None and samples and y is not None:
            spread = math.sqrt(samples.decode(y.astype(float)).var(axis=0).mean())
            if spread:
                return result.error <= 0.2 * spread
        return abs(result.loss) <= 1e-3 * abs(self.first_loss)

    def _lower_rate(self) -> str:
        rate = self.engine.learning_rate
        return f"Lower the learning_rate from {rate:g}, to {rate / 10:g} or less."

    @property
    def divergence(self) -> str:
        """What happened, at which step, and the remedy."""
        remedy = self._lower_rate()
        if self.start.derivation().loss and not math.isfinite(self.first_loss):
            remedy = "The loss is not finite from the start: change the inputs or starting values."
        seen = f"training diverged at step {self.diverged_at}: its numbers are no longer finite."
        return " ".join([seen, remedy, *map(str, self.findings)])
