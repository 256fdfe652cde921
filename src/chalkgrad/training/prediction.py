"""Applying a network to the rows of a table."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkgrad.calculus.losses import LOSSES
from chalkgrad.data.frames import Frame
from chalkgrad.errors import InputError, counted
from chalkgrad.problem import fields, targets
from chalkgrad.problem.features import names
from chalkgrad.problem.problem import Problem
from chalkgrad.training import scores
from chalkgrad.training.engine import Engine
from chalkgrad.training.numpy_program import Matrix


@dataclass(frozen=True, eq=False)
class Predicted:
    outputs: Matrix
    """ŷ in the targets' own units, a row per row of the table."""
    headings: list[str]
    """A name for each output."""
    labels: list[str] | None = None
    """Each row's class, if the network chooses between classes."""
    label_heading: str = "class"
    accuracy: float | None = None
    error: float | None = None
    """As in a `Score`, if the table holds the targets too."""


def predicted(problem: Problem, frame: Frame) -> Predicted:
    engine, samples = Engine(problem, path="numpy"), problem.samples
    if not samples or not problem.network:
        outputs = _finite(_of_equations(engine, frame), frame)
        return Predicted(outputs, _numbered("y_hat", outputs.shape[1]))
    given = samples.given
    chosen, truth = _columns(frame, list(given.columns), given.target_names)
    x = samples.encode([frame.numbers(name) for name in chosen])
    outputs = _finite(samples.decode(scores.outputs_of(engine, x).astype(float)), frame)
    headings = _numbered("y_hat", outputs.shape[1])
    if (boundary := scores.class_boundary(problem, samples.arrays()[1])) is None:
        error = None
        with suppress(InputError):  # the targets may well be left blank
            if truth and "upstream" not in problem.keys:
                y = np.array([frame.numbers(name) for name in truth]).T
                error = float(np.sqrt(np.mean((outputs - y) ** 2)))
        return Predicted(outputs, given.target_names if given.frame else headings, error=error)

    classes, picked = scores.class_names(problem, boundary), scores.class_of(outputs, boundary)
    stem = "p" if problem.network.layers[-1].activation.probabilities else "score"
    headings = [f"{stem}({name})" for name in classes[-outputs.shape[1] :]]
    accuracy = None
    with suppress(InputError):
        if len(truth) == 1:
            right = targets.class_numbers(frame.labels(truth[0], classes), classes, str)
            accuracy = float(np.mean(picked == right))
    labels = [classes[k] for k in picked.tolist()]
    heading = given.target_names[0] if len(given.target_names) == 1 else "class"
    return Predicted(outputs, headings, labels, heading, accuracy)


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{k}" for k in range(1, count + 1)] if count > 1 else [stem]


def _finite(outputs: Matrix, frame: Frame) -> Matrix:
    for row in np.flatnonzero(~np.isfinite(outputs).all(axis=1))[:1]:
        raise InputError(
            f"{frame.origin}: the network's output for row {frame.rows[row]} is not a finite "
            "number. Check the size of its inputs."
        )
    return outputs


def _columns(
    frame: Frame, inputs: Sequence[str], outputs: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The table's input columns, and its target columns if it has them.

    Columns are found by name. They go by position only where one side has no real names.
    """
    present = [name for name in frame.columns if name != frame.index]
    nameless = all(re.fullmatch(r"x\d*|column \d+", name) for name in inputs)
    by_name = all(frame.find(name) or frame.find(name.rpartition("=")[0]) for name in inputs)
    if (by_name and (frame.named or len(present) > len(inputs))) or (frame.named and not nameless):
        return list(inputs), list(outputs) if all(map(frame.find, outputs)) else []
    if len(present) not in (len(inputs), len(inputs) + len(outputs)):
        raise InputError(
            f"{frame.origin}: the table has {counted(len(present), 'column')}, but the network "
            f"reads {len(inputs)}: {', '.join(inputs[:8])}{', …' if len(inputs) > 8 else ''}. "
            "Give those alone, or head them with these names."
        )
    return present[: len(inputs)], present[len(inputs) :]


def _of_equations(engine: Engine, frame: Frame) -> Matrix:
    """Each row of the table takes the place of the input `x`."""
    quantities = engine.problem.derivation().quantities
    if "x" not in engine.problem.values or "y_hat" not in quantities:
        raise engine.problem.error(
            "predict puts each row in place of x, and reports y_hat. Use those names in forward."
        )
    shape = quantities["x"].shape
    chosen, _ = _columns(frame, _numbered("x", shape[0] * shape[1]), ["y"])
    outputs = []
    for row in np.array([frame.numbers(name) for name in chosen]).T:
        engine.restore({"x": row.reshape(shape)}, engine.step)
        outputs.append(engine.forward(names=["y_hat"])["y_hat"].ravel())
    return np.array(outputs)


def without_table(keys: Mapping[str, Any]) -> dict[str, Any] | None:
    """A trained file's keys with one made-up row for its table, which predicting does not need.

    None if the file does not store all that was learnt from the table.
    """
    stored = isinstance(keys.get("scale", {}), Mapping) and "state" in keys
    if not (stored and isinstance(keys.get("data"), str) and {"columns", "target"} <= keys.keys()):
        return None
    if {"points", "noise", "redraw"} & keys.keys():
        return None
    loss, wanted = fields.table_entry(keys.get("loss", "squared"), "loss", LOSSES), keys["target"]
    first, *others = names(wanted, "target")
    row: dict[str, Any] = dict.fromkeys(names(keys["columns"], "columns"), 0)
    row |= dict.fromkeys(others, targets.off_target(loss)) | {first: 1}
    if "classes" in keys and not others:
        row[first] = names(keys["classes"], "classes")[0]
    table = {name: [value] for name, value in row.items()}
    return {**keys, "data": table, "holdout": None, "sheet": None, "decimal": None}
