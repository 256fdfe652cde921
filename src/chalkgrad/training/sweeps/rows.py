"""The rows that each run of a sweep sees."""

from typing import NamedTuple

import numpy as np

from chalkgrad.problem.problem import Problem
from chalkgrad.training.scores import Part, parts
from chalkgrad.training.sweeps.plan import Columns

Parts = dict[str, Part]
"""By the prefix of their columns of scores, which is "" for the training rows."""


class Share(NamedTuple):
    """Runs that see the same rows."""

    runs: Columns
    parts: Parts


def parts_of(problem: Problem) -> Parts:
    training, held_out = parts(problem)
    return {"": training} | ({"held_out_": held_out} if held_out else {})


def rows_follow_seed(problem: Problem) -> bool:
    """A held-out share does, and so do random points, unless `data_seed` fixes them."""
    if not (samples := problem.samples) or "data_seed" in problem.keys:
        return False
    if samples.held_out or samples.given.path or not isinstance(problem.keys.get("data"), str):
        return bool(samples.held_out)
    own, other = parts(problem)[0], parts(problem.replace(seed=problem.seed ^ 1))[0]
    tables = (own.x, other.x), (own.y, other.y)
    return not all(a is None or b is None or np.array_equal(a, b) for a, b in tables)


def by_seed(problem: Problem, runs: Columns) -> list[Share]:
    """Each stretch of runs with one seed, and the rows that `train` would have for that seed."""
    seeds = runs["seed"]
    firsts = [0, *(np.flatnonzero(seeds[1:] != seeds[:-1]) + 1)]
    return [
        Share(
            {name: column[first:end] for name, column in runs.items()},
            parts_of(problem.replace(seed=int(seeds[first]))),
        )
        for first, end in zip(firsts, [*firsts[1:], len(seeds)], strict=True)
    ]
