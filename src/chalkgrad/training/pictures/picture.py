"""One picture of a run: whether it suits the problem, its caption, and its files."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from chalkgrad.errors import counted
from chalkgrad.files import PathLike, format_of, write
from chalkgrad.training.pictures import curves, film, maps, style
from chalkgrad.training.review import RATES, Review
from chalkgrad.training.scores import percent

_DRAWINGS: dict[str, Callable[[Figure, Review, int | None], None]] = {
    "loss": curves.loss,
    "boundary": maps.boundary,
    "neurons": maps.neurons,
    "surface": curves.surface,
    "gradients": curves.gradients,
    "confusion": maps.confusion,
    "optimizers": curves.optimizers,
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def lacking(review: Review, name: str) -> str:
    """What the problem would need for this picture, or nothing."""
    problem = review.problem
    needs = {
        "[[layers]]": (("boundary", "neurons", "confusion"), problem.network),
        "a hidden layer": (("neurons",), problem.network and len(problem.network.layers) > 1),
        "targets that are classes": (("confusion",), review.run.boundary is not None),
        "a loss": (("loss", "boundary", "surface", "optimizers"), problem.derivation().loss),
        "gradients": (("gradients", "surface", "optimizers"), problem.backward and review.size),
    }
    return next((need for need, (names, met) in needs.items() if name in names and not met), "")


def available(review: Review) -> list[str]:
    """The pictures that suit the problem. One sample says nothing of the space around it."""
    single = review.problem.schedule.count == 1
    idle = ("boundary", "neurons", "confusion") if single else ()
    return [name for name in _DRAWINGS if name not in idle and not lacking(review, name)]


@contextmanager
def styled() -> Iterator[None]:
    with (
        matplotlib.rc_context(style.SETTINGS),
        np.errstate(all="ignore"),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a label in another script
        yield


def encoded(figure: Figure, kind: str) -> bytes:
    """The bytes of an `svg`, `png` or `pdf` file, the same each time."""
    with styled():
        figure.savefig(file := io.BytesIO(), format=kind, dpi=150, metadata=_UNDATED[kind])
    return file.getvalue()


class Picture:
    def __init__(self, review: Review, name: str | None = None) -> None:
        self.review = review
        self.name = name or ("boundary" if "boundary" in available(review) else "loss")
        if need := lacking(review, self.name):
            raise review.problem.error(
                f"the figure {self.name} needs {need}, which this problem does not have. "
                f"Choose from: {', '.join(available(review)) or 'the other kinds of figure'}."
            )

    def figure(self, now: int | None = None) -> Figure:
        """As a matplotlib figure. With `now`, the film's frame at that moment of the run."""
        with styled():
            figure = Figure(layout="constrained", dpi=100)
            _DRAWINGS[self.name](figure, self.review, now)
        return figure

    @property
    def heading(self) -> str:
        review = self.review
        if self.name == "boundary":
            fit = "Predictions against targets" if maps.compares(review) else "The fit"
            return f"{fit if review.run.boundary is None else 'The decision boundary'}, over time"
        return {
            "loss": "Loss and accuracy" if "accuracy" in review.history else "Loss",
            "neurons": "What each hidden neuron responds to",
            "surface": "The path over the loss surface",
            "gradients": "The size of the gradients",
            "confusion": "Which classes are taken for which",
            "optimizers": "Optimisers side by side",
        }[self.name]

    @property
    def caption(self) -> str:
        """How to read it."""
        review = self.review
        if self.name in ("boundary", "neurons"):
            return self._map_caption()
        if self.name == "surface":
            text = "Green is the path of the parameters, from the circle to the star."
            text += " Stronger blue is lower." * (len(review.surface.ticks) == 2)
            if (share := review.surface.share) is not None:
                text += (
                    " This is the plane through the end of the path that holds most of its"
                    f" movement ({percent(share)}). Elsewhere the path leaves"
                    " the plane, so the loss on it may differ from the loss drawn under it."
                )
            return text
        if self.name == "optimizers":
            steps = counted(max(rival.steps[-1] for rival in review.rivals), "step")
            return (
                f"Each takes {steps} from the same weights. Apart from this run's own, each has "
                f"the learning rate that ends lowest, out of {', '.join(f'{r:g}' for r in RATES)}."
            )
        rows = f"a sample of up to {review.rows:,} rows" if review.sampled else "all the rows"
        rows = f" on {rows}" if review.problem.schedule.count > 1 else ""
        return {
            "loss": f"Measured{rows} at {counted(len(review.run.moments), 'moment')} of the run.",
            "gradients": f"The root mean square of the gradient of the weights{rows}. "
            "Where it is far smaller than elsewhere, little is learnt.",
            "confusion": "Each row is a true class. Whatever is off the diagonal is a mistake.",
        }[self.name]

    def _map_caption(self) -> str:
        plane = self.review.plane
        if self.name == "boundary" and maps.compares(self.review):
            return (
                "Each point is a row. The nearer it is to the diagonal, the better its prediction."
            )
        if len(plane.ticks) == 1:
            subject = "The output" if self.name == "boundary" else "Each neuron's value"
            return f"{subject}, as {plane.names[0]} varies."
        if self.name == "neurons":
            text = (
                "Each square is one neuron over the inputs: orange is positive, white is 0, and"
                " blue is negative. For a sigmoid, white is 0.5."
            )
            if side := maps.image_side(self.review):
                text += f" Layer 1 shows its weights instead, as a {side}×{side} image."
        elif self.review.run.boundary is None:
            text = "The colour behind the points is the output, and each point's own is its target."
        else:
            text = "The colour is the class that the network chooses, paler where it is less sure."
        return text + plane.sliced * (
            " The inputs have more than two dimensions, so this is a slice, along the two in which"
            " they vary most. The rows themselves lie off the slice."
        )

    def encoded(self, kind: str) -> bytes:
        """The bytes of an `svg`, `png`, `pdf` or `gif` file."""
        if kind != "gif":
            return encoded(self.figure(), kind)
        with styled():
            return film.gif(self.figure, self.review.milestones(film.FRAMES))

    def save(self, path: PathLike) -> None:
        """As .svg, .png or .pdf, or as a .gif of the whole run."""
        kind = format_of(path, (".svg", ".png", ".pdf", ".gif"))[1:]
        write(path, self.encoded(kind), self.review.problem.files)

    def html(self) -> str:
        source = f"data:image/svg+xml;base64,{base64.b64encode(self.encoded('svg')).decode()}"
        return f'<img style="max-width:100%" alt="{escape(self.caption)}" src="{source}">'

    _repr_html_ = html
