"""A Gibbs chain sweep by sweep: its timelines, what each class holds, and the likelihood."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.layouts import column

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.results import tracks
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.interaction.history import Sweep
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.lanes import Lanes, bare_axis, label_rows, with_gaps
from dynseg_lab.plots.timeline import Timeline

_MOST_ROWS = 3
_MOST_CURVES = 120


def sweep_captions(log_likelihoods: Floats) -> list[str]:
    """A player's caption for the start and for each sweep."""
    later = [f"{i}: log-likelihood {value:.2f} a step" for i, value in enumerate(log_likelihoods[1:], 1)]
    return ["0: the start", *later]


class SweepPlot:
    """Timelines above a gallery, in which each class's segments are laid on top of each other."""

    def __init__(self) -> None:
        self.timeline = Timeline(name="sweep timeline")
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (1, 0), "height": 240}
        self._gallery = plot = theme.figure(" ", " ", **spans)
        plot.grid.visible = False
        bare_axis(plot.xaxis[0])
        bare_axis(plot.yaxis[0])
        self._curves = theme.source("x", "y", "color", name="class members")
        plot.multi_line("x", "y", source=self._curves, color="color", alpha=0.45)
        self._means = theme.source("x", "y")
        plot.multi_line("x", "y", source=self._means, color=theme.INK, line_width=1.5)

        self._trace = theme.figure("The chain", "sweep", "log-likelihood a step", width=190, **spans)
        self._trace.axis.ticker.desired_num_ticks = 4
        self._likelihood, self._now = theme.source("x", "y"), theme.source("x", "y")
        self._trace.line("x", "y", source=self._likelihood, color=theme.ACCENT, line_width=2)
        self._trace.scatter("x", "y", source=self._now, color=theme.INK, size=9, level="overlay")
        below = theme.row(plot, self._trace)
        self.layout = column(self.timeline.figure, below, sizing_mode="stretch_width")

    def show(self, history: Sequence[Sweep], truth: Mapping[str, Segmentation]) -> Animation:
        """Draw the timelines, with the rows of `truth` above them, and return the animation of the sweeps."""
        rows = [{**truth, **_first_rows(sweep.segmentations)} for sweep in history]
        self.timeline.show(rows[-1])
        sweeps, values = np.arange(len(history)), np.array([sweep.log_likelihood for sweep in history])
        self._likelihood.data = {"x": sweeps, "y": values}
        known = values[1:] if len(values) > 1 else np.zeros(1)
        theme.set_range(self._trace.x_range, 0, max(sweeps[-1], 1), pad=0.05)
        theme.set_range(self._trace.y_range, known.min(), known.max(), pad=0.1)
        animation = Animation(len(history), fps=3, label="sweep", captions=sweep_captions(values), loop=False)
        animation.states(self.timeline.bars, [self.timeline.bar_columns(each) for each in rows])
        animation.frames(self._now, x=sweeps, y=values)
        animation.seek(self._trace, sweeps)
        return animation

    def show_classes(
        self,
        animation: Animation,
        history: Sequence[Sweep],
        features: Sequence[Floats],
        *,
        names: Sequence[str],
        quantity: str,
        stride: int,
        longest: int,
    ) -> None:
        """Add the gallery to `animation`. Each recording's `features` has a row per `stride` frames."""
        joined = np.vstack(features)
        lanes, offsets = Lanes.around(joined), np.cumsum([0, *map(len, features)])
        placed = np.vstack([lanes.place(joined), np.full(joined.shape[1], np.nan)])
        across = np.repeat(np.linspace(-0.42, 0.42, longest)[None, :, None], joined.shape[1], axis=2)
        members: list[dict[str, Any]] = []
        means, n_classes = [], 1
        for sweep in history:
            found = list(zip(sweep.segmentations, offsets, strict=False))
            labels = np.concatenate([own.labels for own, _ in found])
            starts = np.concatenate([own.starts // stride + first for own, first in found])
            steps = starts[:, None] + np.arange(longest)
            curves = placed[np.where(steps < np.append(starts[1:], len(joined))[:, None], steps, -1)]
            classes, few = np.unique(labels), slice(None, None, len(labels) // _MOST_CURVES + 1)
            x, colors = with_gaps(labels[few, None, None] + across), theme.class_colors(labels[few])
            members.append({"x": x, "y": with_gaps(curves[few]), "color": colors})
            belongs = (classes[:, None] == labels) * 1.0
            counts = np.tensordot(belongs, np.isfinite(curves), 1)
            average = np.tensordot(belongs, np.nan_to_num(curves), 1) / np.where(counts > 1, counts, np.nan)
            means.append({"x": with_gaps(classes[:, None, None] + across), "y": with_gaps(average)})
            n_classes = max(n_classes, int(classes[-1]) + 1)
        animation.states(self._curves, members)
        animation.states(self._means, means)
        plot = self._gallery
        plot.title.text = f"The segments of each class, and their mean (standardised {quantity})"
        plot.xaxis.axis_label = f"class (each is {longest * stride} frames wide)"
        theme.set_range(plot.x_range, -0.5, n_classes - 0.5)
        theme.set_range(plot.y_range, len(names) - 0.5, -0.5)
        label_rows(plot.xaxis[0], [str(c) for c in range(n_classes)])
        label_rows(plot.yaxis[0], names)


def _first_rows(segmentations: Sequence[Segmentation]) -> dict[str, Segmentation]:
    """The recordings that have a timeline, by their labels."""
    return {track.title: track.segmentation for track in tracks(segmentations[:_MOST_ROWS])}
