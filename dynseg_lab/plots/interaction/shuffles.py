"""A partner's timeline, shuffled again and again, above the evidence for rules that each shuffle leaves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.layouts import column

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.interaction.game_sheet import faded_rest
from dynseg_lab.plots.timeline import Timeline

_BINS = 50


class ShufflePlot:
    """Two timelines, and a histogram of the shuffles with the real partner marked."""

    def __init__(self) -> None:
        self._timeline = Timeline(name="shuffled timeline")
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1)}
        self._plot = plot = theme.figure(
            "What chance gives", "evidence for rules, at the best lag (nats)", "shuffles", height=230, **spans
        )
        self._bars = theme.source("left", "right", "top", name="shuffles")
        self._real = theme.source("x", "y", name="real evidence")
        self._now = theme.source("x", "y", name="evidence")
        bars = plot.quad("left", "right", "top", 0, source=self._bars, color=theme.NO_CLASS)
        real = plot.line("x", "y", source=self._real, color=theme.BAD, line_width=3)
        look: dict[str, Any] = {"marker": "inverted_triangle", "size": 16, "level": "overlay"}
        now = plot.scatter("x", "y", source=self._now, color=theme.INK, **look)
        theme.legend(plot, {"shuffled partners": bars, "as recorded": real, "on show": now})
        self.layout = column(self._timeline.figure, plot, sizing_mode="stretch_width")

    def show(self, pairs: Sequence[Mapping[str, Segmentation]], observed: float, null: Floats) -> Animation:
        """`pairs` holds the recorded timelines, and then those of the first few of `null`."""
        self._timeline.show(pairs[0])
        states = [faded_rest(self._timeline.bar_columns(pair, {-1: ""})) for pair in pairs]
        self._timeline.bars.data = states[0]
        counts, edges = np.histogram(null, _BINS, (0, max(observed, null.max(), 1.0)))
        self._bars.data = {"left": edges[:-1], "right": edges[1:], "top": counts}
        self._real.data = {"x": [observed, observed], "y": [0, counts.max()]}
        self._now.data = {"x": [observed], "y": [1.1 * counts.max()]}
        theme.set_range(self._plot.x_range, 0, edges[-1], pad=0.03)
        theme.set_range(self._plot.y_range, 0, 1.2 * counts.max())

        evidence = np.append(observed, null)[: len(pairs)]
        names = ["as recorded", *(f"shuffle {number}" for number in range(1, len(pairs)))]
        captions = [f"{name}: {nats:.1f} nats" for name, nats in zip(names, evidence, strict=True)]
        slider = Animation(len(pairs), fps=2, label="shuffle", captions=captions)
        slider.states(self._timeline.bars, states)
        slider.frames(self._now, x=evidence)
        return slider
