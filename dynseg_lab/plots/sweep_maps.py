"""A sweep as small multiples: a curve per measure over one parameter, or a heat map over two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh.layouts import column
from bokeh.models import FixedTicker, HoverTool
from bokeh.palettes import Viridis256

from dynseg_lab.core.arrays import Floats
from dynseg_lab.plots import theme

_ROOM_FOR_LETTERS = 38


@dataclass(frozen=True)
class Axis:
    """A swept parameter, with its values at 0, 1, 2… A tick such as "6 = 0.1 s" may take two lines."""

    label: str
    ticks: Sequence[str]


class SweepMaps:
    """A figure for each of `titles`, two above and the rest below. Cell (i, j) is centred on x = i, y = j."""

    def __init__(self, titles: Mapping[str, str]) -> None:
        self._marked = theme.source("x", name="adopted")
        self._maps = {name: _Map(name, title, self._marked) for name, title in titles.items()}
        self.figures = [one.figure for one in self._maps.values()]
        rows = [theme.row(*part) for part in (self.figures[:2], self.figures[2:])]
        self.layout = column(rows, sizing_mode="stretch_width")
        self._is_curve = True

    def show(
        self, values: Mapping[str, Floats], units: Mapping[str, str], across: Axis, up: Axis | None
    ) -> None:
        """Draw each measure's (len(across), len(up) or 1) values. NaN is a cell that gave no value."""
        self._is_curve = up is None
        for name, one in self._maps.items():
            one.show(values[name], units[name], across, up)

    def mark(self, cell: tuple[int, int] | None) -> None:
        """Point out the cell whose settings are in use."""
        self._marked.data = {"x": [cell[0]] if cell and self._is_curve else []}
        for one in self._maps.values():
            outlined = [cell] if cell and not self._is_curve else []
            one.outline.data = {"x": [x for x, _ in outlined], "y": [y for _, y in outlined]}


class _Map:
    def __init__(self, name: str, title: str, marked: Any) -> None:
        self._points = theme.source("x", "y", "setting", name=f"{name} curve")
        self._cells = theme.source("x", "y", "value", "setting", "color", "ink", "text", name=f"{name} cells")
        self.outline, self._absent = theme.source("x", "y"), theme.source("x", "y")
        self.figure = plot = theme.figure(title, height=195, x_range=(0, 1), y_range=(0, 1), name=name)
        plot.title.text_font_size = "12px"
        plot.xaxis.ticker, plot.xgrid.visible = FixedTicker(ticks=[]), False
        plot.yaxis.ticker = FixedTicker(ticks=[])
        plot.vspan("x", source=marked, line_color=theme.ACCENT, line_alpha=0.22, line_width=16)
        plot.line("x", "y", source=self._points, color=theme.ACCENT, line_width=2)
        dots = plot.scatter("x", "y", source=self._points, color=theme.ACCENT, size=8)
        cells = plot.rect("x", "y", 0.96, 0.94, source=self._cells, fill_color="color", line_color=None)
        plot.text("x", "y", "text", source=self._cells, **theme.text_style(9, text_color="ink"))
        plot.rect("x", "y", 1, 1, source=self.outline, fill_color=None, line_color=theme.BAD, line_width=3)
        note = "needs true labels" if name == "frame_error" else "could not be measured"
        plot.text("x", "y", {"value": note}, source=self._absent, **theme.text_style(12, text_alpha=0.6))
        for renderer, value in ((dots, "@y"), (cells, "@value")):
            tips = [("at", "@setting"), ("value", value + "{0.[000]}")]
            plot.add_tools(HoverTool(renderers=[renderer], tooltips=tips))

    def show(self, values: Floats, unit: str, across: Axis, up: Axis | None) -> None:
        plot, known = self.figure, values[np.isfinite(values)]
        low, high = (known.min(), known.max()) if len(known) else (0.0, 1.0)
        x, y = (index.ravel().tolist() for index in np.indices(values.shape))
        settings = [across.ticks[i] + (f", {up.ticks[j]}" if up else "") for i, j in zip(x, y, strict=True)]
        cells = {"x": x, "y": y, "value": values.ravel(), "setting": settings}
        points = {"x": x, "y": values.ravel(), "setting": settings}
        share = np.nan_to_num(0.5 + (values.ravel() - (low + high) / 2) / (high - low or 1)).clip(0, 1)
        colors = [
            Viridis256[round(255 * part)] if np.isfinite(value) else theme.NO_CLASS
            for part, value in zip(share, values.flat, strict=True)
        ]
        texts = [_number(value) for value in values.ravel().tolist()]
        fits = len(across.ticks) * (max(map(len, texts)) + 0.4) <= _ROOM_FOR_LETTERS + 6
        cells |= {"color": colors, "ink": list(map(theme.text_color_on, colors))}
        cells["text"] = texts if fits else [""] * len(texts)
        self._points.data = points if up is None else {name: [] for name in points}
        self._cells.data = cells if up and len(known) else {name: [] for name in cells}

        stacked = {i: tick.replace(" = ", "\n") for i, tick in enumerate(across.ticks)}
        _label(plot.xaxis[0], across.label, stacked, _ROOM_FOR_LETTERS)
        theme.set_range(plot.x_range, -0.5, len(across.ticks) - 0.5)
        if up is None:
            between = (low + high) / 2 if (known % 1).any() else (low + high) // 2
            levels = [low, between, high] if len(known) else []
            _label(plot.yaxis[0], unit, {float(level): _number(level) for level in levels})
            theme.set_range(plot.y_range, low, high, pad=0.1)
        else:
            _label(plot.yaxis[0], up.label, dict(enumerate(up.ticks)))
            theme.set_range(plot.y_range, -0.5, len(up.ticks) - 0.5)
        middle = {"x": [(len(across.ticks) - 1) / 2], "y": [(plot.y_range.start + plot.y_range.end) / 2]}
        self._absent.data = {"x": [], "y": []} if len(known) else middle


def _label(axis: Any, label: str, ticks: dict[Any, str], room: int = 1000) -> None:
    step = 1 + sum(len(text.rpartition("\n")[2]) + 1 for text in ticks.values()) // room
    axis.ticker.ticks = list(ticks)[::step]
    axis.update(axis_label=label, major_label_overrides=ticks)


def _number(value: float) -> str:
    if not np.isfinite(value):
        return "–"
    return f"{round(value, 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0) + 0.0:g}".replace("-", "−")
