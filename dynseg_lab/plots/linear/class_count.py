"""Choosing the number of systems (figures 5 and 6), and what a class looks like."""

from typing import Any

import numpy as np
from bokeh.layouts import column
from bokeh.models import FixedTicker

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.wording import counted
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.images import ImageGrid, rgba
from dynseg_lab.plots.linear.concatenated import Concatenated, ConcatenatedTimeline
from dynseg_lab.plots.linear.merge_levels import MergeLevels

_MOST_ROWS, _ROW_HEIGHT, _COLUMNS, _MOST_CLIPS = 9, 16, 9, 18
_PAUSE, _LONGEST_CLIP = 4, 240  # frames


class ClassCountPlot:
    """H(N + 1) − H(N) with its candidates, a timeline for each N, and the clips of one class."""

    def __init__(self) -> None:
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1), "width": 290, "height": 226}
        self.gains = plot = theme.figure(
            "◆ candidates: tap an N", "N", "H(N+1) − H(N) (nats)", name="gains", **spans
        )
        plot.xaxis.ticker = FixedTicker()
        self._curve, self._minima = (
            theme.source("x", "y", name="gain curve"),
            theme.source("x", "y", name="candidates"),
        )
        self._chosen = theme.source("x", name="chosen count")
        plot.vspan(x="x", source=self._chosen, line_color=theme.ACCENT, line_width=16, line_alpha=0.25)
        plot.line("x", "y", source=self._curve, color=theme.INK, line_width=1.5)
        plot.scatter("x", "y", source=self._curve, color=theme.INK, size=5)
        plot.scatter("x", "y", source=self._minima, color=theme.GOOD, size=16, marker="diamond")

        self.timeline = ConcatenatedTimeline(
            "cuts", row_height=_ROW_HEIGHT, title="Every cut of the tree: tap a class"
        )
        self._outlines = theme.source("left", "right", "top", "bottom", name="chosen class")
        box = {name: name for name in self._outlines.data}
        self.timeline.figure.quad(
            **box, source=self._outlines, fill_color=None, line_color=theme.INK, line_width=2
        )
        self._rows: dict[int, Segmentation] = {}
        self._clips = ClipGrid()
        wide = {"sizing_mode": "stretch_width"}
        self.layout = column(theme.row(plot, self.timeline.figure), *self._clips.figures, **wide)

    def show(
        self, concatenated: Concatenated, levels: MergeLevels, most: int, n_classes: int, label: int
    ) -> Animation:
        """Draw the counts from 2 to `most`, and return the clips of class `label` of `n_classes`."""
        tree = levels.tree
        counts, gains = np.arange(1, min(most + 2, len(tree))), tree.gains()
        minima = np.array(tree.candidates(2, most), dtype=int)
        self._curve.data, self._minima.data = (
            {"x": counts, "y": gains[counts]},
            {"x": minima, "y": gains[minima]},
        )
        self._chosen.data = {"x": [n_classes]}
        theme.set_range(self.gains.x_range, 0.5, most + 1.5)
        theme.set_range(
            self.gains.y_range, gains[counts].min(initial=0), gains[counts].max(initial=0), pad=0.1
        )
        self.gains.xaxis[0].ticker.ticks = list(range(1, most + 2, 1 + most // 12))

        first = int(np.clip(n_classes - _MOST_ROWS + 1, min(2, n_classes), None))
        shown = range(first, min(first + _MOST_ROWS, levels.top + 1))
        cuts = {n: concatenated.join_segments(levels.segmentations(n)).frame_labels for n in shown}
        self._rows = {n: Segmentation.from_frame_labels(labels) for n, labels in cuts.items()}
        names = {n: f"▸ N = {n}" if n == n_classes else f"N = {n}" for n in shown}
        self.timeline.show_concatenated(concatenated, {names[n]: found for n, found in self._rows.items()})
        found, y = self._rows[n_classes], self.timeline.first_row + n_classes - first
        own = np.flatnonzero(found.labels == label)
        heights = {"top": np.full(len(own), y - 0.42), "bottom": np.full(len(own), y + 0.42)}
        self._outlines.data = {"left": found.starts[own], "right": found.stops[own]} | heights
        members, intervals = levels.labels(n_classes) == label, tree.intervals
        starts = concatenated.edges[intervals.sequences[members]] + intervals.starts[members]
        return self._clips.show(concatenated, starts, intervals.lengths[members], label)

    def class_at(self, x: float, y: float) -> tuple[int, int] | None:
        """The count and the class under a tap on the timelines."""
        count = min(self._rows, default=0) + round(y) - self.timeline.first_row
        if count not in self._rows or not 0 <= x < self._rows[count].n_frames:
            return None
        return count, int(self._rows[count].frame_labels[int(x)])


class ClipGrid:
    """Intervals that start together and play side by side: as lips, or as curves of the first feature."""

    def __init__(self) -> None:
        self._grid = ImageGrid(" ", columns=_COLUMNS, name="clips")
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1), "height": 180}
        self._plane = theme.figure(" ", "frames from the clip's start", "x₁", **spans)
        self._curves, self._now = (
            theme.source("xs", "ys", "color"),
            theme.source("x", "y", name="clip points"),
        )
        self._plane.multi_line(
            "xs", "ys", source=self._curves, line_color="color", line_width=2, line_alpha=0.7
        )
        self._plane.scatter("x", "y", source=self._now, color=theme.INK, size=6, level="overlay")
        self.figures = self._grid.figure, self._plane

    def show(
        self, concatenated: Concatenated, starts: np.ndarray, lengths: np.ndarray, label: int
    ) -> Animation:
        """Draw the longest of the clips at these frames of the recordings, in order of time."""
        total, kept = len(starts), np.sort(np.argsort(-lengths, kind="stable")[:_MOST_CLIPS])
        starts, lengths = starts[kept], np.minimum(lengths[kept], _LONGEST_CLIP)
        which = (
            f"its {counted(total, 'clip')}"
            if total == len(kept)
            else f"the {len(kept)} longest of its {counted(total, 'clip')}"
        )
        title = f"Class {label}: {'its one clip' if total == 1 else which}"
        frames = np.arange(lengths.max() + _PAUSE)
        steps = np.minimum(frames[:, None], lengths - 1)
        rate = np.clip(concatenated.fps / 3, 8, 30)
        captions = [f"frame {min(frame, lengths.max() - 1)} of each clip" for frame in frames]
        animation, color = Animation(len(frames), float(rate), "clips", captions), theme.class_color(label)
        homes = np.searchsorted(concatenated.edges, starts, side="right") - 1
        cuts = [
            slice(a, a + length)
            for a, length in zip(starts - concatenated.edges[homes], lengths, strict=True)
        ]
        self._grid.figure.visible, self._plane.visible = concatenated.is_video, not concatenated.is_video
        index = steps + lengths.cumsum() - lengths
        if concatenated.is_video:
            images = np.concatenate(
                [concatenated.recordings[home][cut].images for home, cut in zip(homes, cuts, strict=True)]
            )
            self._grid.figure.title.text = title
            spans = [f"{start}–{start + length - 1}" for start, length in zip(starts, lengths, strict=True)]
            self._grid.show(images[index[0]], spans, [color] * len(kept))
            animation.pick(self._grid.tiles, index, image=rgba(images))
            # A clip that has ended loses its frame.
            animation.frames(self._grid.tiles, color=np.where(frames[:, None] < lengths, color, "#00000000"))
            return animation
        curves = [concatenated.sequences[home][cut, 0] for home, cut in zip(homes, cuts, strict=True)]
        values = np.concatenate(curves)
        self._plane.title.text = title
        self._curves.data = {"xs": list(map(np.arange, lengths)), "ys": curves, "color": [color] * len(kept)}
        theme.set_range(self._plane.x_range, 0, lengths.max() - 1, pad=0.02)
        theme.set_range(self._plane.y_range, values.min(), values.max(), pad=0.1)
        animation.frames(self._now, x=steps, y=values[index])
        return animation
