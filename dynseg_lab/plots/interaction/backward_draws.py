"""Segmentations drawn backwards from a forward table, one segment at a time and then by the dozen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.layouts import column

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.interaction.forward_table import ForwardTable, TablePlot
from dynseg_lab.plots.lanes import with_gaps

_SLOW_DRAWS, _PILE = 2, 12


class BackwardPlot(TablePlot):
    """A draw over the motion and the table, the first draws in a pile, and how often each step is cut."""

    def __init__(self) -> None:
        super().__init__(85, 85, "backward table")
        self.table.update(height=85 + 32)
        self.table.xaxis.visible = False
        self._draw = theme.source("left", "step", "row", "color", "x", "y", name="draw")
        lit = {"source": self._draw, "level": "overlay"}
        self.motion.multi_line("x", "y", color="color", line_width=3, **lit)
        self.table.segment("left", "row", "step", "row", color=theme.INK, line_width=2, **lit)
        self.table.scatter("step", "row", color=theme.INK, size=9, **lit)

        shared: dict[str, Any] = {"x_range": self.motion.x_range}
        pile = theme.figure("", "", "draw", height=72, frame_height=62, y_range=(_PILE + 0.5, 0.5), **shared)
        pile.xaxis.visible = pile.grid.visible = False
        pile.yaxis.ticker = [1, _PILE]
        self._pile = theme.source("left", "right", "draw", "color", name="pile")
        pile.hbar("draw", 0.8, left="left", right="right", color="color", line_color=None, source=self._pile)

        self._cuts = theme.figure("", " ", "P(cut)", height=144, frame_height=58, y_range=(0, 1.08), **shared)
        self._cuts.yaxis.ticker = [0, 0.5, 1]
        self._counts = theme.source("x", "exact", "share", name="cuts")
        bars = self._cuts.vbar(
            "x", 0.7, top="share", source=self._counts, color=theme.ACCENT, line_color=None
        )
        dots = self._cuts.scatter("x", "exact", source=self._counts, color=theme.INK, marker="dash", size=9)
        dots.glyph.line_width = 2
        theme.legend(self._cuts, {"share of the draws so far": bars, "exact probability": dots})
        self.layout = column(self.motion, self.table, pile, self._cuts, sizing_mode="stretch_width")

    def show(self, table: ForwardTable, draws: Sequence[Segmentation], exact: Floats) -> Animation:
        """`draws` are labelled by the table's rows; `exact` is the probability of a start at each step."""
        lanes, cells = self.frame(table)
        self.heat.data = cells | {"alpha": 0.6 * cells["alpha"]}
        self._cuts.xaxis.axis_label = table.step_label
        colors, shapes = np.array(theme.class_colors(table.classes)), lanes.place(table.shapes)

        # Every segment of every draw, in the order in which they were drawn: last first.
        starts, stops, rows = (
            np.concatenate([getattr(draw, name)[::-1] for draw in draws])
            for name in ("starts", "stops", "labels")
        )
        sizes = np.array([len(draw) for draw in draws])
        number, edges = np.repeat(np.arange(len(draws)), sizes), np.append(0, sizes.cumsum())
        later = np.geomspace(_SLOW_DRAWS + 1, len(draws), 24).round().astype(int)
        whole = np.union1d(np.arange(_SLOW_DRAWS + 1, _PILE + 1), later)
        drawn = np.append(np.arange(1, edges[_SLOW_DRAWS] + 1), edges[whole])
        current = number[drawn - 1]

        captions = [
            f"draw {n + 1}: class {table.classes[rows[i]]}, steps {starts[i]}–{stops[i] - 1}"
            if n < _SLOW_DRAWS
            else f"draw {n + 1}"
            for n, i in zip(current, drawn - 1, strict=True)
        ]
        animation = Animation(len(drawn), fps=3, label="", captions=captions, loop=False)
        shown = np.flatnonzero(np.isin(number, current))
        steps = starts[shown, None] + np.arange(shapes.shape[1])
        steps = np.where(steps < stops[shown, None], steps, np.nan)
        animation.reveal(
            self._draw,
            np.searchsorted(shown, drawn),
            np.searchsorted(shown, edges[current]),
            left=starts[shown] - 0.5,
            step=stops[shown] - 1,
            row=rows[shown],
            color=colors[rows[shown]],
            x=with_gaps(np.repeat(steps[..., None], shapes.shape[2], axis=2)),
            y=with_gaps(shapes[rows[shown]]),
        )
        piled = slice(edges[_PILE])
        bars = {"left": starts - 0.4, "right": stops - 0.6, "draw": number + 1, "color": colors[rows]}
        animation.reveal(self._pile, drawn, **{name: values[piled] for name, values in bars.items()})

        counts = np.array([np.bincount(starts[:stop], minlength=len(exact)) for stop in drawn])
        self._counts.data = {"x": np.arange(1, len(exact)) - 0.5, "exact": exact[1:], "share": exact[1:]}
        animation.frames(self._counts, share=counts[:, 1:] / (current[:, None] + 1))
        return animation
