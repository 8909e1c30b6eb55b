"""A take's video, curves and words above its timeline, with one zoom and one playhead."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.layouts import column
from bokeh.models import CustomJS, FixedTicker, Quad
from bokeh.transform import linear_cmap

from dynseg_lab.core.agents import Word
from dynseg_lab.core.arrays import Floats, Pixels
from dynseg_lab.features import Projection
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.images import ImageGrid, rgba
from dynseg_lab.plots.timeline import Timeline, add_playhead, add_time_zoom

MOST_CURVES = 6
_MOST_POINTS, _MOST_POSITIONS, _MOST_CLASSES = 200_000, 60_000, 400

# The browser holds whole curves, and draws only the extremes under each pixel, so the cost of painting
# does not grow with length and no spike is lost.
_DRAW_WHAT_IS_VISIBLE = """
if (drawn.due) return
drawn.due = true
queueMicrotask(() => {
    drawn.due = false
    const xs = [], ys = []
    whole.data.y.forEach((y, lane) => {
        const step = whole.data.step[lane]
        const first = Math.max(0, Math.floor(range.start / step))
        const stop = Math.min(y.length, range.end / step + 2)
        const size = Math.ceil((stop - first) / 300), points = []
        for (let i = first - (size > 2 ? first % size : 0); i < stop; i += size > 2 ? size : 1) {
            if (size <= 2) { points.push(i); continue }
            let low = i, high = i
            for (let j = i + 1, end = Math.min(i + size, y.length); j < end; j++) {
                if (y[j] < y[low]) low = j
                else if (y[j] > y[high]) high = j
            }
            points.push(Math.min(low, high), Math.max(low, high))
        }
        xs.push(points.map((i) => i * step))
        ys.push(points.map((i) => y[i]))
    })
    drawn.setv({data: {xs, ys}}, {check_eq: false})
    // Words take the first of two lines that has room; zooming in shows the rest.
    const {x: at, text: said} = words.data, letter = (range.end - range.start) / 110
    const free = [range.start, range.start], x = [], y = [], text = []
    for (let i = 0; i < at.length && at[i] < range.end; i++) {
        const line = free.findIndex((place) => place <= at[i])
        if (line < 0) continue
        x.push(at[i])
        y.push(14 * line - 7)
        text.push(said[i])
        free[line] = at[i] + letter * (said[i].length + 1)
    }
    legible.data = {x, y, text}
})
"""


class SignalPlot:
    """Curves in lanes, each scaled to its own range, over a `Timeline`; beside them a picture, for video.

    Attributes:
        layout: All of it.
        timeline: For the caller to fill.
    """

    def __init__(self) -> None:
        self.timeline = Timeline(name="segments")
        self.timeline.figure.name = "timeline"
        _color_by_label(self.timeline)
        shared = self.timeline.figure.x_range
        self._whole, self._words = theme.source("y", "step"), theme.source("x", "text")
        drawn, legible = theme.source("xs", "ys", name="curves"), theme.source("x", "y", "text", name="words")
        size: dict[str, Any] = {"height": 145, "min_border_bottom": 0}
        self._curves = plot = theme.figure(x_range=shared, y_range=(1, 0), name="signals", **size)
        plot.xaxis.visible = plot.ygrid.visible = False
        plot.yaxis.update(ticker=FixedTicker(ticks=[]), axis_line_color=None, major_tick_line_color=None)
        plot.multi_line("xs", "ys", source=drawn, color=theme.INK, alpha=0.7, line_join="bevel")
        plot.text("x", -1, "text", y_offset="y", source=legible, **theme.text_style(11, text_align="left"))
        add_time_zoom(plot)
        add_playhead(plot, self.timeline.playhead)
        models = {"range": shared, "whole": self._whole, "words": self._words}
        redraw = CustomJS(args=models | {"drawn": drawn, "legible": legible}, code=_DRAW_WHAT_IS_VISIBLE)
        for model, name in ((shared, "start"), (shared, "end"), (self._whole, "data"), (self._words, "data")):
            model.js_on_change(name, redraw)
        self._picture = ImageGrid("Crop", width=180, name="picture")
        stack = column(plot, self.timeline.figure, sizing_mode="stretch_width")
        self.layout = theme.row(self._picture.figure, stack)

    def show_take(
        self,
        curves: Mapping[str, Floats],
        words: Sequence[Word],
        n_frames: int,
        fps: float | None,
        video: Pixels | tuple[Projection, Floats] | None,
    ) -> Animation:
        """Draw a take, and return its playback. A long `video` is given as features, which travel lighter."""
        timed, fps = fps is not None, fps or 1.0
        lanes = [_extremes(_in_lane(values, lane)) for lane, values in enumerate(curves.values())]
        self._whole.data = {"y": lanes, "step": [n_frames / len(lane) / fps for lane in lanes]}
        self._words.data = {"x": [word.start for word in words], "text": [word.text for word in words]}
        labels = dict(enumerate(curves)) | ({-1: "words"} if words else {})
        axis = self._curves.yaxis[0]
        axis.ticker.ticks = sorted(labels)
        axis.major_label_overrides = {lane: theme.plain(label[:18]) for lane, label in labels.items()}
        theme.set_range(self._curves.y_range, len(curves) - 0.5, -0.5 - 1.15 * bool(words))
        self._curves.height = 145 if curves else 45

        step = -(-n_frames // _MOST_POSITIONS)
        frames = np.arange(0, n_frames, step)
        captions = [f"{f / fps:.2f} s · frame {f}" if timed else str(f) for f in frames.tolist()]
        animation = Animation(len(frames), (fps if timed else 25) / step, "", captions)
        animation.frames(self.timeline.playhead, x=frames / fps)
        for figure in (self._curves, self.timeline.figure):
            animation.seek(figure, frames / fps)
        self._picture.figure.visible = video is not None
        if isinstance(video, tuple):
            projection, features = video
            self._picture.figure.title.text = "Crop (rebuilt)"
            self._picture.show(projection.to_images(features[:1]))
            animation.lips(self._picture.tiles, projection, features[frames])
        elif video is not None:
            self._picture.figure.title.text = "Crop"
            self._picture.show(video[:1])
            animation.frames(self._picture.tiles, image=rgba(video)[:, None])
        return animation


def _color_by_label(timeline: Timeline) -> None:
    """BokehJS parses a column of colours anew at each step of a zoom, and looks up a palette far faster."""
    by_label = linear_cmap("label", theme.class_colors(range(-1, _MOST_CLASSES)), -1.5, _MOST_CLASSES - 0.5)
    for bars in timeline.figure.select(Quad):
        bars.update(fill_color=by_label, line_color=by_label, hatch_color=None)


def _in_lane(values: Floats, lane: int) -> Floats:
    low, high = values.min(), values.max()
    return (lane - 0.9 * (values - (low + high) / 2) / (high - low or 1)).astype(np.float32)


def _extremes(values: Floats) -> Floats:
    """`values`, or if they are very many, the least and greatest of each block."""
    if len(values) <= _MOST_POINTS:
        return values
    edges = np.linspace(0, len(values), _MOST_POINTS // 2, endpoint=False).astype(int)
    return np.column_stack([np.minimum.reduceat(values, edges), np.maximum.reduceat(values, edges)]).ravel()
