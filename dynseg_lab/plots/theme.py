"""Colours and the figure factory that every plot shares."""

from collections.abc import Iterable
from typing import Any

from bokeh import plotting
from bokeh.models import ColumnDataSource, Legend, Range1d, Row

INK = "#777778"
"""Text and neutral lines: a grey that reads on white and black. A live view swaps in the page's own."""

GOOD, BAD, ACCENT = "#009e73", "#e4502a", "#3f90da"
"""For what is not a class: stable or accepted, unstable or rejected, and the thing to look at."""

PAGE_WIDTH = 820
"""The width in pixels that layouts are designed for."""

NO_CLASS = "#b8b8b8"
FONT = "system-ui, -apple-system, Segoe UI, Helvetica, Arial, sans-serif"

# M. A. Petroff's ten colours for readers with colour-vision deficiency, with the two greys moved back.
_HUES = ("3f90da", "ffa90e", "bd1f01", "92dadd", "832db6", "b9ac70", "e76300", "a96b59", "94a4a2", "717581")
# Each further ten are the same hues, mixed with this much of white or black.
_SHADES = ((0.0, 0), (0.5, 255), (0.35, 0), (0.25, 255), (0.18, 0))


def class_color(label: int) -> str:
    """The colour of a class in every view. Fifty are distinct; a negative label is grey."""
    if label < 0:
        return NO_CLASS
    lap, hue = divmod(int(label), len(_HUES))
    share, towards = _SHADES[lap % len(_SHADES)]
    channels = bytes.fromhex(_HUES[hue])
    return "#" + bytes(round(channel + share * (towards - channel)) for channel in channels).hex()


def class_colors(labels: Iterable[int]) -> list[str]:
    """`class_color` of each label."""
    numbers = [int(label) for label in labels]
    colors = {number: class_color(number) for number in set(numbers)}
    return [colors[number] for number in numbers]


def text_color_on(background: str) -> str:
    """Black or white, whichever reads better on the colour ``#rrggbb``."""
    red, green, blue = bytes.fromhex(background[1:])
    return "#000000" if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else "#ffffff"


def plain(text: object) -> str:
    """A user's text for a title, axis or legend, where Bokeh would read ``$$…$$`` and ``\\(…\\)`` as TeX."""
    return str(text).replace("$", "$\u200b").replace("\\", "\\\u200b")


def source(*columns: str, name: str | None = None) -> ColumnDataSource:
    """An empty source with these columns. Tests find a source in the page by its `name`."""
    return ColumnDataSource({column: [] for column in columns}, name=name)


def figure(
    title: str = "", x_label: str = "", y_label: str = "", *, height: int = 240, **options: Any
) -> plotting.figure:
    """A transparent figure in the house style, as wide as its container unless given a width.

    `options` go to ``bokeh.plotting.figure``. There is a toolbar only if ``toolbar_location`` asks for one.
    """
    if "frame_width" in options:
        options.setdefault("width", options["frame_width"] + 60)
    sizing = "fixed" if "width" in options else "stretch_width"
    defaults = {"tools": "", "toolbar_location": None, "sizing_mode": sizing}
    plot = plotting.figure(
        title=title,
        x_axis_label=x_label,
        y_axis_label=y_label,
        height=height,
        background_fill_color=None,
        border_fill_color=None,
        outline_line_color=None,
        **defaults | options,
    )
    plot.toolbar.logo = None
    plot.title.update(text_color=INK, text_font=FONT, text_font_size="13px", text_font_style="bold")
    for axis in plot.axis:
        axis.update(
            axis_label_text_color=INK,
            axis_label_text_font=FONT,
            axis_label_text_font_size="12px",
            axis_label_text_font_style="normal",
            axis_label_standoff=3,
            major_label_text_color=INK,
            major_label_text_font=FONT,
            major_label_text_font_size="11px",
            axis_line_color=INK,
            axis_line_alpha=0.5,
            major_tick_line_color=INK,
            major_tick_line_alpha=0.5,
            major_tick_in=0,
            major_tick_out=4,
            minor_tick_line_color=None,
        )
    for grid in plot.grid:
        grid.update(grid_line_color=INK, grid_line_alpha=0.1)
    return plot


def canvas(title: str = "", *, height: int = 240, **options: Any) -> plotting.figure:
    """A `figure` with no axes or grid, for pictures and diagrams."""
    return figure(title, height=height, x_axis_type=None, y_axis_type=None, frame_align=False, **options)


def row(*parts: Any, spacing: int = 0) -> Row:
    """Figures side by side. On a page much narrower than `PAGE_WIDTH` they wrap and stay legible."""
    stretching = [part for part in parts if part.sizing_mode == "stretch_width"]
    spare = PAGE_WIDTH - sum(part.width or 0 for part in parts if part not in stretching)
    for part in stretching:
        part.min_width = max(round(0.7 * spare / len(stretching)), 0)
    return Row(
        children=list(parts), spacing=spacing, sizing_mode="stretch_width", styles={"flex-wrap": "wrap"}
    )


def text_style(size: int = 12, **overrides: Any) -> dict[str, Any]:
    """Keywords for a ``text`` glyph or a ``Label``: centred, in the page's ink."""
    style = {"text_color": INK, "text_font_size": f"{size}px", "text_align": "center"}
    return style | {"text_baseline": "middle", "text_font": {"value": FONT}} | overrides


def legend(plot: plotting.figure, items: dict[str, Any], place: str = "below") -> Legend:
    """Add a one-line legend outside the frame, where it hides no data. `items` maps labels to renderers."""
    key = Legend(
        items=[(label, [renderer]) for label, renderer in items.items()],
        orientation="horizontal",
        location="center",
        label_text_color=INK,
        label_text_font=FONT,
        label_text_font_size="11px",
        background_fill_color=None,
        border_line_color=None,
        glyph_width=16,
        glyph_height=14,
        label_height=14,
        padding=0,
        margin=0,
        spacing=10,
    )
    plot.add_layout(key, place)
    return key


def set_range(axis_range: Any, start: float, end: float, *, pad: float = 0.0) -> None:
    """Move a ``Range1d``, and the place that the reset tool returns to. `pad` is a share of its length."""
    assert isinstance(axis_range, Range1d), "give the figure x_range=(0, 1) or y_range=(0, 1)"
    if start == end:
        start, end = start - 0.5, end + 0.5
    start, end = float(start - pad * (end - start)), float(end + pad * (end - start))
    axis_range.update(start=start, end=end, reset_start=start, reset_end=end)
