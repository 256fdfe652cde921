"""The plots that explain why a step works."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from chalkgrad.calculus.expressions import Entry
from chalkgrad.figures.plots import gradients, losses
from chalkgrad.figures.plots.data import Plot
from chalkgrad.figures.plots.study import Study, Unsuitable
from chalkgrad.typeset.chains import Writer


class Kind(NamedTuple):
    description: str
    make: Callable[[Study], Plot]


PLOTS = {
    "activations": Kind(
        "each activation and its slope, with the neurons marked", gradients.activations
    ),
    "loss-curve": Kind(
        "the loss against one weight, with the tangent and the step", losses.loss_curve
    ),
    "contours": Kind(
        "the loss over two weights, with the gradient and several steps", losses.contours
    ),
    "learning-rate": Kind(
        "the loss after the step against the learning rate", losses.learning_rate
    ),
    "gradient-sizes": Kind("the size of the gradient by layer", gradients.gradient_sizes),
    "gradient-check": Kind("each gradient beside the slope found by nudging", gradients.nudges),
}


def plot(name: str, writer: Writer, focus: Entry | None = None) -> Plot:
    """One of `PLOTS`, for the update that `writer` writes. `focus` chooses the weight."""
    try:
        return PLOTS[name].make(Study(writer, focus))
    except Unsuitable as reason:
        raise writer.symbols.problem.error(f"{name} cannot be drawn: {reason}") from None


def suitable(writer: Writer, focus: Entry | None = None) -> list[Plot]:
    """Those that can be made, and have something to show."""
    study, found = Study(writer, focus), []
    depth = len(writer.symbols.layers) or len(writer.derivation.phase("forward")) - 1
    for name, kind in PLOTS.items():
        if name != "gradient-sizes" or depth > 1:
            with suppress(Unsuitable):
                found.append(kind.make(study))
    return found
