"""Pictures of what the network computes. `now` is the moment that a film has reached."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure

from chalkgrad.training import scores, views
from chalkgrad.training.numpy_program import Matrix
from chalkgrad.training.pictures import curves, style
from chalkgrad.training.pictures.style import drawable, literal
from chalkgrad.training.review import Review

POINTS = 600
"""The most rows that are marked in a picture."""
NEURONS, LAYERS, CLASSES = 16, 8, 40
"""The most that are drawn."""


def boundary(figure: Figure, review: Review, now: int | None) -> None:
    moments = review.run.moments
    if now is None:
        shown = review.milestones(6)
        columns = len(shown) if len(shown) < 4 else -(-len(shown) // 2)
        rows = -(-len(shown) // columns)
        figure.set_size_inches(max(5, style.WIDTH * columns / 3), 3 * rows + 0.7)
        panels = [figure.add_subplot(rows, columns, k + 1) for k in range(len(shown))]
    else:
        figure.set_size_inches(style.WIDTH, 4.4)
        shown, (*panels, course) = [now], figure.subplots(1, 2)
        curves.score_curves(course, review, "loss", now)
    for axes, k in zip(panels, shown, strict=True):
        (_against_targets if compares(review) else _output)(axes, review, k)
        history = review.history
        right = f", {scores.percent(history['accuracy'][k])} right" if "accuracy" in history else ""
        axes.set_title(f"step {moments[k].step:,}\nloss {history['loss'][k]:.3g}{right}")
        if now is None:
            axes.label_outer()
    if len(review.plane.ticks) == 2 and review.run.boundary is None and not compares(review):
        scale = ScalarMappable(_range(review), style.SIGNED)
        figure.colorbar(scale, ax=panels, label=_target(review), shrink=0.8)
    handles, labels = panels[0].get_legend_handles_labels()
    if 1 < len(handles) <= 13:
        figure.legend(handles, labels, loc="outside upper center", ncols=min(len(handles), 6))


def _target(review: Review) -> str:
    samples = review.problem.samples
    return literal(next(iter(samples.given.targets), "output") if samples else "output")


def _marked(review: Review) -> Iterator[tuple[Matrix, Matrix, bool]]:
    """The places and the targets of the rows that are marked, and whether they are held out."""
    run, plane = review.run, review.plane
    for part, places in ((run.training, plane.training), (run.held_out, plane.held_out)):
        if part and part.y is not None and "upstream" not in review.problem.keys:
            rows = scores.fair_rows(len(places), POINTS if part is run.training else POINTS // 3)
            yield places[rows], part.y[rows], part is not run.training


def _decoded(review: Review, outputs: Matrix) -> Matrix:
    """The first output, in the target's units."""
    assert review.problem.samples
    return drawable(review.problem.samples.decode(outputs.astype(float))[..., 0])


def _range(review: Review) -> Normalize:
    known = [_decoded(review, y) for _, y, _ in _marked(review)]
    values = np.nan_to_num(np.concatenate(known) if known else np.zeros(1))
    low, high = values.min(), values.max()
    return Normalize(low, high) if low < high else Normalize(low - 1, high + 1)


def _reach(review: Review, margin: float) -> Matrix:
    """The ends of an axis of the targets."""
    return np.asarray(_range(review).inverse([-margin, 1 + margin]))


def _note_if_outside(axes: Axes, outputs: Matrix, low: float, high: float) -> None:
    if not ((low <= outputs) & (outputs <= high)).any():
        place: dict[str, Any] = {"ha": "center", "va": "top", "transform": axes.transAxes}
        axes.text(0.5, 0.97, "the output is off the chart", color=style.MUTED, **place)


def compares(review: Review) -> bool:
    """With many inputs there is no curve to draw, so outputs are set against their targets."""
    return review.plane.sliced and "error" in review.history


def _against_targets(axes: Axes, review: Review, moment: int) -> None:
    run, reach = review.run, _reach(review, 0.1)
    axes.plot(reach, reach, color=style.MUTED, linewidth=1)
    for k, part in enumerate((run.training, run.held_out)):
        if part and (part := part.thinned(POINTS)).x is not None and part.y is not None:
            outputs = scores.outputs_of(run.at(run.moments[moment]), part.x)
            look: dict[str, Any] = {
                "s": 12,
                "color": style.colour(k),
                "marker": style.MARKERS[k],
                "alpha": 0.7,
            }
            look |= {"linewidths": 0, "label": "held out" if k else "training"}
            axes.scatter(_decoded(review, part.y), _decoded(review, outputs), **look)
            if not k:
                _note_if_outside(axes, _decoded(review, outputs), *reach)
    name = _target(review)
    axes.set(xlim=reach, ylim=reach, xlabel=f"true {name}", ylabel=f"predicted {name}")


def _output(axes: Axes, review: Review, moment: int) -> None:
    """The network's output over the plane at one moment, under the rows."""
    plane, cut = review.plane, review.run.boundary
    outputs = views.responses(review.run.at(review.run.moments[moment]), plane)[-1]
    flat = len(plane.ticks) == 1
    if flat and cut is None:
        curve = _decoded(review, outputs)
        axes.plot(plane.ticks[0], curve, color=style.UPDATE, label="network")
        _note_if_outside(axes, curve, *axes.set_ylim(*_reach(review, 0.25)))
    elif flat:
        for k, curve in enumerate(drawable(outputs).T, outputs.shape[1] == 1):
            axes.plot(plane.ticks[0], curve, color=style.colour(k))
    elif cut is None:
        _heat(axes, plane, _decoded(review, outputs), cmap=style.SIGNED, norm=_range(review))
    else:
        _regions(axes, plane, np.nan_to_num(drawable(outputs)), cut)
    for places, y, held_out in _marked(review):
        _points(axes, review, places, y, held_out)
    side = "output" if cut is not None else _target(review)
    axes.set(xlabel=literal(plane.names[0]), ylabel=side if flat else literal(plane.names[1]))


def _heat(axes: Axes, plane: views.Plane, values: Matrix, **colours: Any) -> None:
    across, up = plane.ticks
    half = [(ticks[1] - ticks[0]) / 2 for ticks in plane.ticks]
    extent = across[0] - half[0], across[-1] + half[0], up[0] - half[1], up[-1] + half[1]
    axes.imshow(
        values, extent=extent, origin="lower", aspect="auto", interpolation="bilinear", **colours
    )


def _regions(axes: Axes, plane: views.Plane, outputs: Matrix, cut: float) -> None:
    """Each class's region in its colour, paler where the network is less sure."""
    if outputs.shape[-1] == 1:
        outputs = np.concatenate([2 * cut - outputs, outputs], axis=-1)
    ranked, chosen = np.sort(outputs, axis=-1), outputs.argmax(axis=-1)
    sure = np.clip((ranked[..., -1] - ranked[..., -2]) / (2 - 2 * cut), 0, 1)
    tints = to_rgba_array(style.SERIES)[chosen % len(style.SERIES), :3]
    _heat(axes, plane, 1 - (1 - tints) * (0.04 + 0.3 * sure[..., None]))
    for k in np.unique(chosen)[1:]:
        lead = outputs[..., k] - np.delete(outputs, k, axis=-1).max(axis=-1)
        axes.contour(*plane.ticks, lead, [0], colors=style.INK, linewidths=0.8)


def _points(axes: Axes, review: Review, places: Matrix, y: Matrix, held_out: bool) -> None:
    cut, flat = review.run.boundary, places.shape[1] == 1
    size = 60 if len(review.plane.training) <= 20 else 16
    if cut is None:
        values, label = _decoded(review, y), "held out" if held_out else "training"
        look: dict[str, Any] = {"marker": "s" if held_out else "o", "linewidths": 0.5, "s": size}
        if flat:
            look |= {"facecolors": "white" if held_out else style.VALUE, "edgecolors": style.VALUE}
            axes.scatter(places[:, 0], values, label=label, zorder=1.5, **look)
        else:
            look |= {"facecolors": style.SIGNED(_range(review)(values)), "edgecolors": style.INK}
            axes.scatter(places[:, 0], places[:, 1], label=label, **look)
        return
    classes = scores.class_of(y, cut)
    for k, name in enumerate(scores.class_names(review.problem, cut)):
        chosen = classes == k
        axes.scatter(
            places[chosen, 0],
            y[chosen].max(axis=1) if flat else places[chosen, 1],
            s=size,
            marker=style.MARKERS[k % len(style.MARKERS)],
            facecolors="white" if held_out else style.colour(k),
            edgecolors=style.colour(k) if held_out else "white",
            linewidths=0.9 if held_out else 0.4,
            label=None if held_out else literal(name, 18),
            zorder=3,
        )
    if held_out:
        axes.scatter([], [], s=size, facecolors="white", edgecolors=style.INK, label="held out")


def image_side(review: Review) -> int:
    """The side of the square picture that the inputs may be, or 0."""
    inputs = review.problem.samples.inputs if review.problem.samples else 0
    return side if (side := math.isqrt(inputs)) ** 2 == inputs and side >= 5 else 0


def neurons(figure: Figure, review: Review, now: int | None) -> None:
    assert review.problem.network
    moment = review.run.moments[-1 if now is None else now]
    layers, side = review.problem.network.layers[:-1][:LAYERS], image_side(review)
    maps = views.responses(review.run.at(moment), review.plane)
    if side:
        first = int(layers[0].bias == "first")
        weights = moment.parameters[layers[0].W.name][first : first + side**2]
        maps[0] = weights.reshape(side, side, -1)[::-1]
    columns = min(8, max(layer.size for layer in layers))
    heights = [-(-min(layer.size, NEURONS) // columns) for layer in layers]
    cell = min(1.7, style.WIDTH / columns)
    figure.set_size_inches(max(4, cell * columns), sum(heights) * (cell + 0.1) + 0.3 * len(layers))
    bands = figure.subfigures(
        len(layers), 1, squeeze=False, height_ratios=[h + 0.3 for h in heights]
    )
    for band, layer, rows, values in zip(bands[:, 0], layers, heights, maps, strict=False):
        count = min(layer.size, NEURONS)
        more = f", the first {count} of {layer.size:,}" if count < layer.size else ""
        name = "linear" if layer.activation.name == "linear" else layer.activation.label
        title = f"layer {layer.number} ({name}){more}, step {moment.step:,}"
        band.suptitle(title, x=0.01, ha="left", fontsize=10)
        values = np.nan_to_num(drawable(values[..., :count]))
        middle = 0.5 if layer.activation.probabilities and not (side and layer.number == 1) else 0
        for k in range(count):
            axes, reach = (
                band.add_subplot(rows, columns, k + 1),
                np.abs(values[..., k] - middle).max(),
            )
            bounded = layer.activation.saturates and not (side and layer.number == 1)
            reach = 1 - middle if bounded else reach or 1
            if values.ndim == 2:
                axes.axhline(0, color=style.LINE, linewidth=0.8)
                axes.plot(review.plane.ticks[0], values[:, k], color=style.VALUE)
                axes.set_ylim(middle - 1.1 * reach, middle + 1.1 * reach)
            else:
                scale = Normalize(middle - reach, middle + reach)
                axes.imshow(values[..., k], style.SIGNED, scale, origin="lower")
            axes.set(xticks=[], yticks=[])
            axes.set_xlabel(str(k + 1), fontsize=8, labelpad=2, color=style.MUTED)
            axes.spines[:].set(visible=True, color=style.LINE)


def confusion(figure: Figure, review: Review, now: int | None) -> None:
    run = review.run
    assert run.boundary is not None
    names = [literal(name, 14) for name in scores.class_names(review.problem, run.boundary)]
    parts = {"training": run.training} | ({"held out": run.held_out} if run.held_out else {})
    side = min(style.WIDTH / 2, 2.6 + 0.25 * len(names))
    figure.set_size_inches(side * len(parts) + 0.3, side)
    engine = run.at(run.moments[-1 if now is None else now])
    panels = figure.subplots(1, len(parts), squeeze=False)[0]
    for axes, (title, part) in zip(panels, parts.items(), strict=True):
        counts = scores.confusion(engine, part, run.boundary)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, style.BLUES, Normalize(0, 1))
        size = min(10, 420 / len(names) / (len(str(counts.max())) + 2))
        for i, j in np.argwhere(counts >= (len(names) > 5)) if size > 4 else ():
            ink = "white" if shares[i, j] > 0.7 else style.INK
            axes.text(j, i, str(counts[i, j]), ha="center", va="center", color=ink, fontsize=size)
        if len(names) <= CLASSES:
            crowded = max(map(len, names)) * len(names) > 24
            slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if crowded else {}
            axes.set_xticks(range(len(names)), names, **slant)
            axes.set_yticks(range(len(names)), names)
        right = f"step {engine.step:,}\n{title}: {counts.trace():,} of {counts.sum():,} right"
        axes.set(title=right, xlabel="predicted class", ylabel="true class")
        axes.spines[:].set(visible=True, color=style.LINE)
