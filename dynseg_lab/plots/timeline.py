"""Segments as coloured bars, one row per segmentation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.events import DoubleTap
from bokeh.models import CDSView, CustomJS, CustomJSFilter, FixedTicker, HoverTool, PanTool, WheelZoomTool

from dynseg_lab.core.results import ClassNames
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.plots import theme
from dynseg_lab.results.true_rows import TrueRow

Rows = Mapping[str, Segmentation] | Sequence[Segmentation] | Segmentation

_COLUMNS = ("left", "right", "middle", "row", "top", "bottom", "label", "name", "frames", "color", "ink")
_HALF_BAR = 0.4

# Only bars that cover one of 1,500 points across the view are drawn, so the cost does not grow with length.
_COVERS_A_PIXEL = """
const {left, right} = source.data, step = (range.end - range.start) / 1500
return Array.from(left, (_, i) => right[i] > range.start && left[i] < range.end &&
    Math.ceil((left[i] - range.start) / step) <= Math.floor((right[i] - range.start) / step))
"""
_HAS_ROOM_FOR_TEXT = """
const {left, right, name, ink} = source.data, letter = (range.end - range.start) / 85
return Array.from(left, (_, i) => ink[i] === wanted && right[i] - left[i] > letter * (name[i].length + 0.3))
"""
# A zoom moves both ends of the range.
_REFILTER_ONCE = """
if (!keep.due) queueMicrotask(() => { keep.due = false; keep.change.emit() })
keep.due = true
"""
_IS_WIDE = """
const {left, right} = source.data, least = (range.end - range.start) / 250
return Array.from(left, (_, i) => right[i] - left[i] > least)
"""


class Timeline:
    """Rows of coloured bars over time. Hover for details; Ctrl+scroll zooms, a double click resets.

    Args:
        rows, class_names: As in `show`; may come later.
        title: Above the figure.
        seconds: False counts frames instead.
        name: Names the source of the bars; the playhead's is ``"<name> playhead"``.
        options: For `theme.figure`, such as ``x_range=other.x_range`` to zoom together.

    Attributes:
        figure: The Bokeh figure. Row r is centred on y = r, from the top.
        bars: The source of the bars, with the columns of `bar_columns`.
        playhead: A source whose column ``x`` draws a vertical line; empty until it is set or animated.

    Example:
        >>> timeline = Timeline({"found": dl.Segmentation([20, 50], [0, 1], fps=10)}, ["rest", "walk"])
        >>> timeline.bars.data["right"].tolist()
        [2.0, 5.0]
    """

    def __init__(
        self,
        rows: Rows | None = None,
        class_names: ClassNames = None,
        *,
        title: str = "",
        seconds: bool = True,
        name: str = "timeline",
        **options: Any,
    ) -> None:
        self._seconds = seconds
        self.bars = theme.source(*_COLUMNS, name=name)
        self.playhead = theme.source("x", name=f"{name} playhead")
        options = {"x_range": (0, 1), "y_range": (0.5, -0.5), "frame_height": 28, **options}
        self.figure = plot = theme.figure(title, "time (s)" if seconds else "frame", **options)
        add_time_zoom(plot)
        plot.grid.visible = False
        plot.yaxis.update(ticker=FixedTicker(ticks=[]), axis_line_color=None, major_tick_line_color=None)
        box = {"left": "left", "right": "right", "top": "top", "bottom": "bottom", "source": self.bars}
        bars = plot.quad(**box, color="color", view=self._only(_COVERS_A_PIXEL))
        # Neighbours may share a class, so each boundary gets a line of its own.
        edge = {"x0": "left", "x1": "left", "y0": "top", "y1": "bottom", "source": self.bars}
        plot.segment(**edge, color="white", view=self._only(_IS_WIDE))
        # A glyph per ink: filtered text with a column of colours fails if data and range change at once.
        for ink in ("#000000", "#ffffff"):
            legible = self._only(f"const wanted = '{ink}'{_HAS_ROOM_FOR_TEXT}")
            style = theme.text_style(11, text_color=ink)
            plot.text("middle", "row", "name", source=self.bars, view=legible, **style)
        add_playhead(plot, self.playhead)
        self._hover = HoverTool(renderers=[bars], tooltips=self._tips(), visible=False)
        plot.add_tools(self._hover)
        if rows is not None:
            self.show(rows, class_names)

    def show(self, rows: Rows, class_names: ClassNames = None, *, seconds: bool | None = None) -> None:
        """Draw `rows`: segmentations by row label, or a list labelled by their names.

        The reader's zoom is kept unless the total length changes. `seconds` changes the unit of time.
        """
        if seconds not in (None, self._seconds):
            self._seconds = bool(seconds)
            self.figure.xaxis.axis_label = "time (s)" if seconds else "frame"
            self._hover.tooltips = self._tips()
        named = _named(rows)
        self.bars.data = self.bar_columns(rows, class_names)
        plot = self.figure
        end = max(row.n_frames / (row.fps if self._seconds else 1) for _, row in named)
        theme.set_range(plot.x_range, 0, end)
        theme.set_range(plot.y_range, len(named) - 0.5, -0.5)
        plot.frame_height = len(named) * (28 if len(named) <= 6 else 18)
        plot.height = plot.frame_height + (70 if plot.title.text else 48)
        plot.yaxis[0].ticker.ticks = list(range(len(named)))
        plot.yaxis[0].major_label_overrides = {i: _short(label) for i, (label, _) in enumerate(named)}

    def bar_columns(self, rows: Rows, class_names: ClassNames = None) -> dict[str, Any]:
        """The data of `bars` for `rows`. ``Animation.states`` plays a list of these."""
        parts = [row for _, row in _named(rows)]
        rate = np.concatenate([np.full(len(part), part.fps if self._seconds else 1.0) for part in parts])
        starts, stops, labels = (
            np.concatenate([getattr(part, field) for part in parts])
            for field in ("starts", "stops", "labels")
        )
        row = np.repeat(np.arange(len(parts), dtype=np.float32), [len(part) for part in parts])
        classes, which = np.unique(labels, return_inverse=True)
        names = class_names if isinstance(class_names, Mapping) else dict(enumerate(class_names or ()))
        colors = theme.class_colors(classes)
        texts = np.array([str(names.get(int(label), label)) for label in classes], object)[which]
        half = np.full(len(row), _HALF_BAR, np.float32)
        inks = np.array([theme.text_color_on(color) for color in colors])[which]
        for index, part in enumerate(parts):
            if isinstance(part, TrueRow):
                texts[row == index] = part.texts
                unlabelled = (row == index) & (labels < 0)
                half[unlabelled], inks[unlabelled] = _HALF_BAR / 5, ""  # a thin line without text
        return {
            "left": starts / rate,
            "right": stops / rate,
            "middle": (starts + stops) / 2 / rate,
            "row": row,
            "top": row - half,
            "bottom": row + half,
            "label": labels,
            "name": texts.astype(str),
            "frames": stops - starts,
            "color": np.array(colors)[which],
            "ink": inks,
        }

    def _tips(self) -> list[tuple[str, str]]:
        span = "@left{0.00} to @right{0.00} s" if self._seconds else "@left{0} to @right{0}"
        return [("class", "@name"), ("from", span), ("frames", "@frames")]

    def _only(self, condition: str) -> CDSView:
        keep = CustomJSFilter(args={"range": self.figure.x_range}, code=condition)
        refilter = CustomJS(args={"keep": keep}, code=_REFILTER_ONCE)
        for end in ("start", "end"):
            self.figure.x_range.js_on_change(end, refilter)
        return CDSView(filter=keep)


def add_playhead(plot: Any, playhead: Any) -> None:
    """Draw column ``x`` of `playhead` as a vertical line, on a layer that repaints without the rest."""
    plot.vspan(x="x", source=playhead, line_color=theme.INK, line_width=2, level="overlay")


def add_time_zoom(plot: Any) -> None:
    """Ctrl+scroll zooms the time axis, a drag pans it and a double click resets it."""
    # The bare wheel has to keep scrolling the page.
    wheel = WheelZoomTool(dimensions="width", modifiers={"ctrl": True})
    plot.add_tools(wheel, PanTool(dimensions="width"))
    plot.toolbar.active_scroll = wheel
    plot.js_on_event(DoubleTap, CustomJS(args={"plot": plot}, code="plot.reset.emit()"))


def _named(rows: Rows) -> list[tuple[str, Segmentation]]:
    if isinstance(rows, Mapping):
        return list(rows.items())
    return [(row.name, row) for row in ([rows] if isinstance(rows, Segmentation) else rows)]


def _short(label: str) -> str:
    return theme.plain(label if len(label) <= 24 else f"{label[:11]}…{label[-12:]}")
