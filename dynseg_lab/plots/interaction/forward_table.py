"""The forward table of a semi-Markov model as a heat map, linked to the motion that it explains."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh.layouts import column
from bokeh.models import CustomJS, HoverTool

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.lanes import Lanes, bare_axis, label_rows
from dynseg_lab.semimarkov import Messages, Scores

# A cell this many powers of ten below the best of its column is blank.
_DECADES = 8

# Draws the cell that `focus` names, whether the pointer or the player chose it.
_SHOW_CELL = """
const i = focus.data.cell[0], facts = cells.data
if (!(i < facts.step.length)) return
const [t, row, color, shares] = ["step", "row", "color", "shares"].map((name) => facts[name][i])
const length = shares.indexOf(Math.max(...shares)) + 1, count = shares[length - 1] > 0 ? length : 0
const curves = shapes.data.y.filter((_, j) => shapes.data.row[j] === row).map((y) => y.slice(0, count))
const steps = Array.from({length: count}, (_, k) => t - length + 1 + k)
shape.data = {x: curves.map(() => steps), y: curves, color: curves.map(() => color)}
mark.data = {left: [t + 0.5 - count], right: [t + 0.5], step: [t], row: [row], color: [color]}
lengths.data = {k: Array.from(shares, (_, k) => k + 1), share: shares, color: Array.from(shares, () => color)}
"""
_POINT_AT_CELL = """
const [i] = cb_data.index.indices
if (i !== undefined && i !== focus.data.cell[0]) focus.data = {cell: [i]}
"""


@dataclass(frozen=True, eq=False)
class ForwardTable:
    """The forward pass over T steps, for C classes and lengths 1 to K.

    Attributes:
        terms: (T, C, K) log A[t][k][c]: all ways to end a segment of that class and length with step t.
        features: (T, D) the standardised `quantity` that is drawn.
        shapes: (C, K, D) each class's mean curve.
        classes: (C,) the model's number for each row.
        step_frames: Frames in a step.
    """

    scores: Scores
    messages: Messages
    terms: Floats
    features: Floats
    feature_names: list[str]
    quantity: str
    shapes: Floats
    classes: Ints
    step_frames: int

    @property
    def step_label(self) -> str:
        return "step t (frames)" if self.step_frames == 1 else f"step t ({self.step_frames} frames each)"


class TablePlot:
    """The motion above the table, on one time axis. Subclasses draw segments over both."""

    def __init__(self, motion_height: int, table_height: int, name: str) -> None:
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (1, 0), "frame_height": motion_height}
        self.motion = theme.figure(" ", height=motion_height + 32, **spans)
        self.motion.xaxis.visible = False
        self._signal = theme.source("x", "y")
        self.motion.multi_line("x", "y", source=self._signal, color=theme.INK, alpha=0.8)

        spans |= {"x_range": self.motion.x_range, "frame_height": table_height}
        title = "Forward table: a segment of this class ends here"
        self.table = theme.figure(title, " ", height=table_height + 78, name=f"{name} figure", **spans)
        self.heat = theme.source("step", "row", "color", "alpha", "log", name=name)
        look = {"color": "color", "alpha": "alpha", "line_color": None}
        self.cells = self.table.rect("step", "row", 1, 0.92, source=self.heat, **look)
        for plot in (self.motion, self.table):
            plot.grid.visible = False
            bare_axis(plot.yaxis[0])

    def frame(self, table: ForwardTable) -> tuple[Lanes, dict[str, np.ndarray]]:
        """Draw the motion and the axes. Returns the motion's lanes, and the table's cells in time order."""
        (n_steps, n_classes), lanes = table.messages.ends.shape, Lanes.around(table.features)
        curves = lanes.place(table.features).T
        self._signal.data = {"x": [np.arange(n_steps)] * len(curves), "y": list(curves)}
        self.motion.title.text = f"Motion (standardised {table.quantity}) and class means"
        self.table.xaxis.axis_label = table.step_label
        theme.set_range(self.motion.x_range, -0.6, n_steps - 0.4)
        names = [f"class {c}" for c in table.classes]
        for plot, labels in ((self.motion, table.feature_names), (self.table, names)):
            theme.set_range(plot.y_range, len(labels) - 0.45, -0.55)
            label_rows(plot.yaxis[0], labels)

        logs = np.maximum(table.messages.ends, -1e30)
        shade = np.clip(1 + (logs - logs.max(axis=1, keepdims=True)) / (_DECADES * np.log(10)), 0, 1) ** 2
        steps, rows = np.divmod(np.arange(logs.size), n_classes)
        return lanes, {
            "step": steps,
            "row": rows,
            "color": np.array(theme.class_colors(table.classes))[rows],
            "alpha": np.where(logs > -1e30, 0.04 + 0.96 * shade, 0).ravel(),
            "log": table.messages.ends.ravel(),
        }


class ForwardPlot(TablePlot):
    """The table filling from left to right. A cell lights its likeliest segment and shows all its lengths."""

    def __init__(self) -> None:
        super().__init__(150, 150, "forward table")
        mark = theme.source("left", "right", "step", "row", "color", name="lit segment")
        shape, lengths = theme.source("x", "y", "color"), theme.source("k", "share", "color", name="lengths")
        lit = {"color": "color", "level": "overlay"}
        self.motion.vstrip("left", "right", source=mark, alpha=0.15, line_color=None, **lit)
        self.motion.multi_line("x", "y", source=shape, line_width=3, **lit)
        ink = {"source": mark, "line_color": theme.INK, "line_width": 2, "level": "overlay"}
        self.table.rect("step", "row", 1, 0.92, fill_color=None, **ink)
        self.table.segment("left", "row", "step", "row", **ink)

        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1), "width": 190}
        self._lengths = theme.figure("Inside that cell", "length k (steps)", "share", height=215, **spans)
        self._lengths.vbar("k", 0.8, top="share", source=lengths, **lit)
        self._lengths.axis.ticker.desired_num_ticks = 4

        self._focus, self._facts = theme.source("cell"), theme.source("step", "row", "color", "shares")
        self._shapes = theme.source("row", "y")
        inputs = {"focus": self._focus, "cells": self._facts, "shapes": self._shapes}
        show_cell = CustomJS(
            args=inputs | {"mark": mark, "shape": shape, "lengths": lengths}, code=_SHOW_CELL
        )
        for source in inputs.values():
            source.js_on_change("data", show_cell)
        point = CustomJS(args={"focus": self._focus}, code=_POINT_AT_CELL)
        tips = [("step", "@step"), ("log A", "@log{0.0}")]
        self.table.add_tools(HoverTool(renderers=[self.cells], tooltips=tips, callback=point, visible=False))
        charts = column(self.motion, self.table, sizing_mode="stretch_width")
        self._lengths.align = "end"
        self.layout = theme.row(charts, self._lengths)

    def show(self, table: ForwardTable) -> Animation:
        """Draw `table`, and return the animation of its filling."""
        lanes, cells = self.frame(table)
        n_steps, n_classes, longest = table.terms.shape
        shares = np.exp(table.terms - np.maximum(table.messages.ends, -1e30)[..., None]).astype(np.float32)
        self._facts.data = {name: cells[name] for name in ("step", "row", "color")} | {
            "shares": list(shares.reshape(-1, longest))
        }
        curves = lanes.place(table.shapes).transpose(0, 2, 1)
        self._shapes.data = {
            "row": np.repeat(np.arange(n_classes), curves.shape[1]),
            "y": list(curves.reshape(-1, longest)),
        }
        theme.set_range(self._lengths.x_range, 0, longest + 1)
        totals = np.logaddexp.reduce(table.messages.ends, axis=1)
        captions = [
            f"t = {t}: " + (f"log Σ A = {total:.0f}" if np.isfinite(total) else "too early to end")
            for t, total in enumerate(totals)
        ]
        animation = Animation(n_steps, fps=8, label="step", captions=captions, loop=False)
        animation.reveal(self.heat, n_classes * np.arange(1, n_steps + 1), **cells)
        best = table.messages.ends.argmax(axis=1)
        animation.frames(self._focus, cell=n_classes * np.arange(n_steps) + best)
        return animation
