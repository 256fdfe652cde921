"""Pictures of the course of a run. `now` is the moment that a film has reached."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from chalkgrad.training.pictures import style
from chalkgrad.training.pictures.style import drawable, literal, over_steps
from chalkgrad.training.review import Review


def score_curves(axes: Axes, review: Review, name: str, now: int | None) -> None:
    """`name` is `loss` or `accuracy`."""
    history, drawn = review.history, []
    for k, (label, key) in enumerate((("training", name), ("held out", f"held_out_{name}"))):
        if key in history:
            drawn.append(history[key])
            line = {"color": style.colour(k), "linestyle": style.DASHES[k]}
            line["marker"] = "o" if len(history[key]) <= 12 else ""
            axes.plot(history["step"], drawable(history[key]), label=label, **line)
    over_steps(axes, name, drawn if name == "loss" else ())
    if name == "accuracy":
        axes.set_ylim(top=1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if len(drawn) > 1:
        axes.legend(loc="best")
    _cursor(axes, review, now)


def _cursor(axes: Axes, review: Review, now: int | None, first: int = 0) -> None:
    if now is not None:
        axes.axvline(review.run.moments[now].step - first, color=style.INK, linewidth=1)


def loss(figure: Figure, review: Review, now: int | None) -> None:
    names = [name for name in ("loss", "accuracy") if name in review.history]
    figure.set_size_inches(style.WIDTH, 3.4)
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        score_curves(axes, review, name, now)
    if (step := review.run.diverged_at) is not None:
        last = review.history["step"][-1]
        figure.suptitle(f"The run diverged by step {step:,}, and is drawn up to step {last:,}")


def gradients(figure: Figure, review: Review, now: int | None) -> None:
    figure.set_size_inches(style.WIDTH, 3.6)
    course, layers = figure.subplots(1, 2, width_ratios=(3, 2))
    sizes, steps = review.gradient_sizes, review.history["step"]
    shades = colormaps["cividis"](np.linspace(0, 0.85, len(sizes)))
    for k, (name, curve) in enumerate(sizes.items()):
        keyed = k % -(-len(sizes) // 8) == 0 or k == len(sizes) - 1
        line = {"color": shades[k], "linestyle": style.DASHES[k % len(style.DASHES)]}
        course.plot(steps, drawable(curve), label=literal(name) if keyed else None, **line)
    over_steps(course, "size of the gradient (RMS)", sizes.values())
    figure.legend(loc="outside upper left", ncols=5)
    _cursor(course, review, now)

    places = np.arange(1, len(sizes) + 1)
    for k, line_colour, marks in (
        (0, style.MUTED, "o--"),
        (-1 if now is None else now, style.GRADIENT, "s-"),
    ):
        values = drawable([curve[k] for curve in sizes.values()])
        layers.plot(places, values, marks, color=line_colour, label=f"step {steps[k]:,}")
    layers.set(yscale=course.get_yscale(), ylim=course.get_ylim())
    shown = places[:: -(-len(sizes) // 12)]
    if review.problem.network:
        layers.set(xticks=shown, xlabel="layer")
    else:
        layers.set_xticks(shown, [literal(list(sizes)[k - 1], 8) for k in shown])
    layers.grid(True)
    layers.legend()


def optimizers(figure: Figure, review: Review, now: int | None) -> None:
    figure.set_size_inches(style.WIDTH, 3.8)
    axes = figure.subplots()
    for k, rival in enumerate(review.rivals):
        axes.plot(
            rival.steps,
            drawable(rival.losses),
            color=style.colour(k),
            linestyle=style.DASHES[k % len(style.DASHES)],
            linewidth=2.6 if rival.own else 1.6,
            label=f"{rival.name}, rate {rival.rate:g}" + (" (this run)" if rival.own else ""),
        )
    over_steps(axes, "loss", [rival.losses for rival in review.rivals])
    axes.set_xlim(axes.get_xlim())
    figure.legend(loc="outside right center")
    _cursor(axes, review, now, review.problem.steps_done)


def surface(figure: Figure, review: Review, now: int | None) -> None:
    figure.set_size_inches(7.2, 5)
    axes, found = figure.subplots(), review.surface
    losses, path = drawable(found.losses), drawable(found.path)
    if len(found.ticks) == 1:
        axes.plot(drawable(found.ticks[0]), losses, color=style.VALUE)
        path = np.column_stack([path, drawable(review.history["loss"])])
    elif np.isfinite(losses).any() and (low := np.nanmin(losses)) < (high := np.nanmax(losses)):
        wide = low >= 0 and high > 30 * low
        low = max(low, high * 1e-5) if wide else low
        levels = (np.geomspace if wide else np.linspace)(low, high, 17)
        filled = axes.contourf(
            *found.ticks,
            np.clip(losses, low, high),
            levels,
            cmap=style.BLUES.reversed(),
            norm=(LogNorm if wide else Normalize)(float(low), float(high)),
            alpha=0.75,
        )
        axes.contour(filled, colors="white", linewidths=0.4)
        figure.colorbar(filled, label="loss", format=StrMethodFormatter("{x:.3g}"))
    path = path[: None if now is None else now + 1]
    axes.plot(*path.T, color="white", linewidth=4)
    axes.plot(*path.T, ".-", color=style.UPDATE, markersize=4)
    steps = review.history["step"]
    for k, marker in ((0, "o"), (len(path) - 1, "*")):
        size, label = 15 if marker == "*" else 9, f"step {steps[k]:,}"
        axes.plot(*path[k], marker, color=style.GRADIENT, mec="white", ms=size, label=label)
    axes.set(xlabel=literal(found.names[0]), ylabel=literal([*found.names, "loss"][1]))
    axes.locator_params("x", nbins=5)
    figure.legend(loc="outside upper center", ncols=2)
