"""One picture at many moments of a run, as a GIF."""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

FRAMES = 36
FRAME_MILLISECONDS, LAST_MILLISECONDS = 130, 2_000


def gif(figure_at: Callable[[int], Figure], moments: Sequence[int]) -> bytes:
    frames = list(_frames(figure_at, moments))
    some = np.vstack([np.asarray(frames[k]) for k in (0, len(frames) // 2, -1)])
    palette = Image.fromarray(some).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f in frames)
    times = [*[FRAME_MILLISECONDS] * len(rest), LAST_MILLISECONDS]
    first.save(
        file := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=times, loop=0
    )
    return file.getvalue()


def _frames(figure_at: Callable[[int], Figure], moments: Sequence[int]) -> Iterator[Image.Image]:
    """All have the layout and the scales of the last, so nothing jumps and ticks are drawn once."""
    last = figure_at(moments[-1])
    canvas: Any = FigureCanvasAgg(last)
    canvas.draw()
    renderer = canvas.get_renderer()
    renderer.clear()
    for artist in (last.patch, *(axis for axes in last.axes for axis in (axes.xaxis, axes.yaxis))):
        artist.draw(renderer)
    scales = canvas.copy_from_bbox(last.bbox)

    for now in moments:
        figure = figure_at(now)
        figure.set_layout_engine("none")
        for axes, model in zip(figure.axes, last.axes, strict=True):
            axes.set_position(model.get_position(original=True))
            axes.set(xlim=model.get_xlim(), ylim=model.get_ylim())
            for drawn in (axes.patch, axes.xaxis, axes.yaxis):
                drawn.set_visible(False)
        figure.set_frameon(False)
        for band in figure.subfigs:
            band.set_frameon(False)
        canvas.restore_region(scales)
        figure.draw(renderer)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
