"""What a sweep found, as a picture."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from chalkgrad.figures.palette import LIGHT
from chalkgrad.training.pictures import style
from chalkgrad.training.pictures.picture import styled
from chalkgrad.training.sweeps.outcome import Outcome, median, share

FLOOR = 1e-12
"""On a logarithmic axis, smaller losses are drawn here: below it there is little but rounding."""
HEADROOM = 10
"""Losses above so many times those at the start would squeeze the rest, and are drawn lower."""
BINS = 50


@styled()
def picture(outcome: Outcome) -> Figure:
    """A map for a grid of two weights, a curve for one weight or many rates, else a histogram."""
    figure, plan = Figure(figsize=(7.2, 4.8), layout="constrained"), outcome.plan
    lines = [outcome.size]
    lines += [] if outcome.learnt is None else [f"{share(outcome.learnt)} {outcome.goal}"]
    lines += [f"{share(flags)} diverged"] if (flags := outcome.columns["diverged"]).any() else []
    figure.suptitle(f"{lines[0]}\n{'; '.join(lines[1:])}".strip(), fontsize=11)
    if len(plan.axes) == 2 and len(plan.axes[0].points) > 1:  # Ctrl-C can leave one column
        _map(figure, outcome)
    elif plan.axes:
        last = plan.axes[-1]
        _curves(figure, outcome, -1, last.points, f"Starting value of {last.label}")
    elif len(plan.rates) > 1:
        _curves(figure, outcome, 0, plan.rates, "Learning rate")
    else:
        _histogram(figure.subplots(), outcome)
    return figure


def _scaled(losses: Any, outcome: Outcome) -> tuple[Any, bool, str]:
    """The losses to draw, whether their axis is logarithmic, and its label."""
    finite = losses[np.isfinite(losses)]
    if not finite.size or finite.min() < 0 or finite.max() <= 20 * max(FLOOR, finite.min()):
        return losses, False, "Final loss"
    reach = HEADROOM * max(finite.min(), outcome.first_loss, FLOOR)
    ceiling = min(style.LARGEST, 10 ** np.ceil(np.log10(reach)))
    notes = [f"smaller ones at {FLOOR:g}"] * bool(finite.min() < FLOOR)
    notes += [f"larger ones at {ceiling:g}"] * bool(finite.max() > ceiling)
    drawn = np.where(np.isfinite(losses), np.clip(losses, FLOOR, ceiling), losses)
    return drawn, True, "Final loss" + f" ({', '.join(notes)})" * bool(notes)


def _histogram(axes: Axes, outcome: Outcome) -> None:
    losses, logarithmic, label = _scaled(outcome.losses.ravel(), outcome)
    finite = np.isfinite(losses)
    axes.set(xlabel=label, ylabel="Runs", xscale="log" if logarithmic else "linear")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    if not finite.any():
        return
    low, high = losses[finite].min(), losses[finite].max()
    margin = 0.01 * (abs(high) or 1) if np.isclose(low, high, atol=0) else 0
    edges = (np.geomspace if logarithmic else np.linspace)(low - margin, high + margin, BINS + 1)
    if outcome.learnt is None:
        axes.hist(losses[finite], edges.tolist(), color=LIGHT["value"])
        return
    learnt = outcome.learnt.ravel()
    axes.hist(
        [losses[learnt], losses[finite & ~learnt]],
        edges.tolist(),
        stacked=True,
        color=[LIGHT["update"], LIGHT["line"]],
        label=[outcome.goal.capitalize(), "Did not"],
    )
    axes.figure.legend(loc="outside lower center", ncols=2)


def _curves(figure: Figure, outcome: Outcome, axis: int, points: Any, label: str) -> None:
    """The loss against one setting, and beneath it the shares that learnt and that diverged."""
    order = np.argsort(points)

    def by_point(table: Any) -> Any:
        return np.moveaxis(table, axis, -1).reshape(-1, len(points))[:, order]

    points = points[order]
    losses, logarithmic, loss_label = _scaled(by_point(outcome.losses), outcome)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    marker, colour = "o" if len(points) <= 40 else "", LIGHT["value"]
    top.plot(points, median(losses), marker=marker, markersize=4, color=colour, label="Median")
    if len(losses) > 1:
        low, high = np.quantile(losses, [0.1, 0.9], axis=0, method="nearest")
        top.fill_between(
            points, low, high, color=colour, alpha=0.2, lw=0, label="Middle 80% of runs"
        )
        top.legend()
    top.set(
        ylabel=loss_label.replace(" (", "\n(").replace(", ", ",\n"),
        yscale="log" if logarithmic else "linear",
    )
    shares = {"Diverged": (np.isinf(losses), LIGHT["mistake"])}
    if outcome.learnt is not None:
        shares["Learnt"] = by_point(outcome.learnt), LIGHT["update"]
    for name, (flags, colour) in shares.items():
        bottom.plot(
            points, flags.mean(axis=0), marker=marker, markersize=4, color=colour, label=name
        )
    wide = axis == 0 and points[0] > 0 and points[-1] >= 10 * points[0]
    bottom.set(ylabel="Runs", ylim=(-0.06, 1.06), xscale="log" if wide else "linear")
    bottom.set_xlabel(label, parse_math=False)
    bottom.yaxis.set_major_formatter(PercentFormatter(1))
    bottom.legend()


def _map(figure: Figure, outcome: Outcome) -> None:
    across, up = outcome.plan.axes
    runs = outcome.losses.reshape(-1, len(across.points), len(up.points))
    losses, logarithmic, label = _scaled(median(runs).T, outcome)
    axes = figure.subplots()
    cells = axes.pcolormesh(
        across.points,
        up.points,
        np.ma.masked_invalid(losses),
        cmap=colormaps["viridis_r"].with_extremes(bad=LIGHT["faint"]),
        norm=LogNorm() if logarithmic else Normalize(),
        rasterized=True,
    )
    axes.set_xlabel(f"Starting value of {across.label}", parse_math=False)
    axes.set_ylabel(f"Starting value of {up.label}", parse_math=False)
    if np.isfinite(losses).any():
        figure.colorbar(cells, label=label + f"\nmedian of {len(runs):,} runs" * (len(runs) > 1))
    if np.isinf(losses).any():
        key = [Patch(color=LIGHT["faint"], label="Diverged")]
        figure.legend(handles=key, loc="outside lower center")
