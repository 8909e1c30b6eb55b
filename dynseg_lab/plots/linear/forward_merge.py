"""The forward merge, replayed decision by decision (Algorithm 1 and figure 3)."""

from dataclasses import replace
from typing import Any

import numpy as np
from bokeh.layouts import column

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.linear import ForwardMerge
from dynseg_lab.linear.forward import EXTENDED, FIRST, SURPRISED, TOO_LONG, UPDATED, WAITING
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.images import ImageGrid
from dynseg_lab.plots.linear.concatenated import LEFT_MARGIN, Concatenated, ConcatenatedTimeline
from dynseg_lab.plots.signed_log import label_axis, short_number, squash

LOWEST, HIGHEST = -3000.0, 10.0
"""The likelihoods at the ends of the axis."""

_PURPLE = "#a26bd4"
# For each action: colour, marker, name, and the reason given beside the player.
_LOOKS = {
    WAITING: (theme.NO_CLASS, "circle", "", "waiting for a first window"),
    FIRST: (theme.NO_CLASS, "circle", "", "first window, first system"),
    SURPRISED: (theme.BAD, "inverted_triangle", "cut: unlikely", "L = {} < Th_merge, cut"),
    TOO_LONG: (_PURPLE, "diamond", "cut: too long", "L = {}, but l_max is reached, cut"),
    EXTENDED: (theme.ACCENT, "square", "extend", "L = {}, extend without updating"),
    UPDATED: (theme.GOOD, "circle", "extend and update", "L = {} > Th_update, extend and update"),
}
_COLORS, _MARKERS, _, _REASONS = (np.array(part) for part in zip(*_LOOKS.values(), strict=True))
_SIZES = np.array([0, 0, 9, 9, 5, 4])
_ERROR_GAIN, _FPS, _HEIGHT = 5, 12, 176


def interval_lengths(actions: Ints, min_length: int) -> Floats:
    """The growing interval's length after each decision: the path in the trellis. NaN before the first."""
    frames = np.arange(len(actions))
    opened = np.maximum.accumulate(np.where(actions < EXTENDED, frames, 0))
    return np.where(actions == WAITING, np.nan, frames - opened + min_length)


class ForwardMergePlot:
    """Close-ups of the newest window and of the trellis, above every likelihood and the intervals."""

    def __init__(self) -> None:
        labels = ["arrived", "predicted", f"error ×{_ERROR_GAIN}"]
        self._lips = ImageGrid(width=156, row_labels=labels, name="window lips")
        self._window, self._trellis = _WindowPlot(), _TrellisPlot()
        self._timeline = ConcatenatedTimeline("intervals")
        self._to_come = theme.source("left", "right", "top", "bottom", "color")
        self._growing = theme.source("left", "right", "top", "bottom", "color")
        box = {name: name for name in ("left", "right", "top", "bottom")} | {"fill_color": "color"}
        self._timeline.figure.quad(**box, source=self._to_come, alpha=0.45, line_color="white")
        self._timeline.figure.renderers.insert(0, self._timeline.figure.renderers.pop())
        self._timeline.figure.quad(**box, source=self._growing, line_color=None, level="overlay")

        low, high = squash([LOWEST, HIGHEST])
        self.likelihood = plot = theme.figure(
            "How well the system predicts each window: drag a threshold, or tap to jump",
            y_label="L (nats)",
            height=146,
            name="likelihood",
            x_range=self._timeline.figure.x_range,
            y_range=(low - 0.15, high),
            min_border_left=LEFT_MARGIN,
            min_border_bottom=28,
        )
        plot.xaxis.visible = False
        label_axis(plot.yaxis[0], low, high)
        self._all = theme.source("x", "y", "color", "marker", "size", name="likelihoods")
        self._past = theme.source("x", "y", "color", "marker", "size")
        dots = {name: name for name in ("x", "y", "marker", "size")} | {"fill_color": "color"}
        plot.scatter(**dots, source=self._all, line_color=None, fill_alpha=0.4)
        self._limits = theme.source("y", "color", name="thresholds")
        plot.hspan(y="y", source=self._limits, line_color="color", line_width=1.5)
        plot.scatter(**dots, source=self._past, line_color=None, level="overlay")
        plot.vspan(x="x", source=self._timeline.playhead, line_color=theme.INK, level="overlay")
        # A legend shows only glyphs that have a point, so each gets one out of sight.
        keys = {
            name: plot.scatter([0], [2 * low], marker=marker, color=color, size=8)
            for color, marker, name, _ in reversed(_LOOKS.values())
            if name
        }
        for name, color in (("Th_update", theme.GOOD), ("Th_merge", theme.BAD)):
            keys[name] = plot.line([0, 1], [2 * low] * 2, color=color, line_width=2)
        theme.legend(plot, keys).margin = 2
        wide = {"sizing_mode": "stretch_width"}
        top = theme.row(self._lips.figure, self._window.figure, self._trellis.figure)
        self.layout = column(top, plot, self._timeline.figure, **wide)

    def show(self, concatenated: Concatenated, merge: ForwardMerge, lowest: float = LOWEST) -> Animation:
        """Draw a merge of ``concatenated.sequences``, with L down to `lowest`, and return its animation."""
        actions, likelihoods, predictions = (
            concatenated.join([getattr(decisions, part) for decisions in merge.decisions])
            for part in ("actions", "likelihoods", "predictions")
        )
        captions = [
            f"frame {frame}: " + reason.format(short_number(value))
            for frame, (reason, value) in enumerate(zip(_REASONS[actions], likelihoods, strict=True))
        ]
        animation = Animation(len(concatenated), _FPS, "", captions)
        frames, span = np.arange(len(concatenated)), max(26, 2 * merge.min_length)
        lengths = interval_lengths(actions, merge.min_length)
        ends = concatenated.edges[merge.intervals.sequences] + merge.intervals.stops
        # A frame in an overlap is shown with the earlier interval.
        owners = np.searchsorted(ends, frames, side="right")
        self._window.show(animation, concatenated, predictions, lengths, owners, merge.min_length, span)
        self._trellis.show(animation, actions, lengths, merge, span)
        self._show_intervals(animation, concatenated, owners)

        low, high = squash([lowest, HIGHEST])
        theme.set_range(self.likelihood.y_range, low - 0.15, high)
        label_axis(self.likelihood.yaxis[0], low, high)
        heights = squash(np.clip(likelihoods, lowest, HIGHEST))
        dots = {"x": frames + 0.5, "y": heights, "size": _SIZES[actions]}
        self._all.data = dots = dots | {"color": _COLORS[actions], "marker": _MARKERS[actions]}
        animation.reveal(self._past, **dots)
        limits = squash(np.clip([merge.merge_threshold, merge.update_threshold], lowest, HIGHEST))
        self._limits.data = {"y": limits, "color": [theme.BAD, theme.GOOD]}
        animation.frames(self._timeline.playhead, x=frames + 0.5)
        for figure in (self.likelihood, self._timeline.figure):
            animation.seek(figure, frames + 0.5)
        self._lips.figure.visible = concatenated.is_video
        if concatenated.is_video:
            self._show_lips(animation, concatenated, predictions)
        return animation

    def _show_intervals(self, animation: Animation, concatenated: Concatenated, owners: Ints) -> None:
        timeline, pieces = self._timeline, Segmentation.from_frame_labels(owners)
        timeline.show_concatenated(concatenated, {"intervals": pieces})
        bars = dict(timeline.bars.data)
        found = {name: bars[name][timeline.first_bar :] for name in self._to_come.data}
        self._to_come.data = found
        animation.reveal(timeline.bars, timeline.first_bar + owners, **bars)
        growing = {name: values[owners] for name, values in found.items()}
        animation.frames(self._growing, **growing | {"right": np.arange(len(concatenated)) + 1})

    def _show_lips(self, animation: Animation, concatenated: Concatenated, predictions: Floats) -> None:
        projection, arrived = concatenated.projection, concatenated.features
        predicted = np.where(np.isnan(predictions), arrived, predictions)
        # One more basis image, which cancels the mean face, shows the error on plain grey.
        to_grey = (0.5 - projection.mean) / projection.scale
        extended = replace(projection, basis=np.vstack([to_grey, projection.basis]))
        tiles = np.stack([arrived, predicted, _ERROR_GAIN * (arrived - predicted)], axis=1)
        tiles = np.insert(tiles, 0, [0, 0, 1], axis=2)
        self._lips.show(extended.to_images(tiles[0]))
        animation.lips(self._lips.tiles, extended, tiles)


class _WindowPlot:
    def __init__(self) -> None:
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1), "height": _HEIGHT}
        title = "● arrived, ○ predicted"
        self.figure = plot = theme.figure(title, "frames from now", "x₁ (solid), x₂", **spans)
        self._window = theme.source("left", "right", "top", "bottom", name="window")
        self._bars = theme.source("left", "right", "top", "bottom", "color")
        box = {name: name for name in ("left", "right", "top", "bottom")}
        plot.quad(**box, source=self._window, fill_color=theme.INK, fill_alpha=0.12, line_color=None)
        style = theme.text_style(11, text_baseline="top", text_align="right")
        plot.text("right", "top", {"value": "window"}, source=self._window, **style)
        plot.quad(**box, source=self._bars, color="color", level="overlay")
        self._curves = [theme.source("x", "y", "guess", name=f"feature {i}") for i in (1, 2)]
        for source, dash in zip(self._curves, ("solid", "dotted"), strict=True):
            moving = {"source": source, "level": "overlay"}
            plot.line("x", "y", color=theme.INK, line_dash=dash, **moving)
            plot.segment("x", "y", "x", "guess", color=theme.BAD, line_width=2.5, **moving)
            plot.scatter("x", "y", color=theme.INK, size=3, **moving)
            plot.scatter("x", "guess", line_color=theme.ACCENT, fill_color=None, size=7, **moving)

    def show(
        self,
        animation: Animation,
        concatenated: Concatenated,
        predictions: Floats,
        lengths: Floats,
        owners: Ints,
        window: int,
        span: int,
    ) -> None:
        shown = concatenated.features[:, :2]
        low, unit = shown.min(), (np.ptp(shown) or 1.0) / 20
        theme.set_range(self.figure.x_range, 0.5 - span, 1)
        theme.set_range(self.figure.y_range, low - 4.2 * unit, low + 23 * unit)
        top, bottom = self.figure.y_range.end, self.figure.y_range.start
        self._window.data = {"left": [0.5 - window], "right": [0.5], "top": [top], "bottom": [bottom]}
        for i, source in enumerate(self._curves):
            i = min(i, shown.shape[1] - 1)
            _trail(animation, source, span, y=shown[:, i], guess=predictions[:, i])

        # The growing interval and the one before it, in two lanes so that their overlap shows.
        frames = np.arange(len(concatenated))
        began = np.searchsorted(owners, owners)
        before = np.where(np.isnan(lengths[began]) | (began == 0), np.nan, lengths[began - 1])
        lanes = low - unit * (2.2 + 1.6 * (np.column_stack([owners - 1, owners]) % 2))
        right = np.column_stack([began - 1 - frames, 0 * frames]) + 0.5
        colors = np.array(theme.class_colors(range(owners[-1] + 1)))
        animation.frames(
            self._bars,
            left=np.maximum(right - np.column_stack([before, lengths]), 0.5 - span),
            right=np.maximum(right, 0.5 - span),
            bottom=lanes,
            top=lanes + 1.3 * unit,
            color=colors[np.column_stack([owners - 1, owners])],
        )


class _TrellisPlot:
    def __init__(self) -> None:
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1), "height": _HEIGHT}
        self.figure = plot = theme.figure(
            "Path in the trellis", "frames from now", "length (frames)", **spans
        )
        plot.grid.visible = False
        self._nodes = theme.source("x", "y", name="trellis")
        plot.scatter(
            "x", "y", source=self._nodes, size=2, fill_color=theme.INK, fill_alpha=0.3, line_color=None
        )
        self._limits = theme.source("y", "text")
        plot.text(0.9, "y", "text", source=self._limits, **theme.text_style(11, text_align="left"))
        self._path = theme.source("x", "x0", "y", "y0", "color", name="trellis path")
        self._now = theme.source("y", "color", "marker")
        plot.segment("x0", "y0", "x", "y", source=self._path, color="color", line_width=2, level="overlay")
        plot.scatter("x", "y", source=self._path, color="color", size=4, level="overlay")
        plot.scatter(0, "y", source=self._now, color="color", marker="marker", size=11, level="overlay")

    def show(
        self, animation: Animation, actions: Ints, lengths: Floats, merge: ForwardMerge, span: int
    ) -> None:
        low, high = merge.min_length, merge.max_length
        theme.set_range(self.figure.x_range, -span, 0.21 * span)
        theme.set_range(self.figure.y_range, low, high, pad=0.08)
        x, y = np.meshgrid(np.arange(1 - span, 1), np.arange(low, high + 1, 1 + (high - low) // 40))
        self._nodes.data = {"x": x.ravel().astype(np.int16), "y": y.ravel().astype(np.int32)}
        self._limits.data = {"y": [low, high], "text": ["l_min" if low < high else "", "l_max"]}
        earlier = np.append(np.nan, lengths[:-1])
        _trail(animation, self._path, span, y=lengths, y0=earlier, color=_COLORS[actions])
        animation.frames(self._now, y=lengths, color=_COLORS[actions], marker=_MARKERS[actions])


def _trail(animation: Animation, source: Any, span: int, **columns: np.ndarray) -> None:
    """Show the last `span` rows of each column, at x = 0 for the present frame."""
    padded = {
        name: np.concatenate([np.full(span - 1, values[0] if name == "color" else np.nan), values])
        for name, values in columns.items()
    }
    x = np.arange(1 - span, 1)
    source.data = {"x": x, "x0": x - 1} | {name: values[:span] for name, values in padded.items()}
    starts = np.arange(animation.n_frames)
    animation.reveal(source, starts + span, starts, **padded)
