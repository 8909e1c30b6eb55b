"""Bokeh glyphs drawn with Pillow, for movies made without a browser."""

import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from dynseg_lab.plots import theme

INK = "#24292f"

# Pillow's own font has little beyond ASCII.
_PLAIN = str.maketrans(
    {"−": "-", "×": "x", "●": "dots:", "○": "rings:", "√": "sqrt ", "↔": "to", "\u200b": ""}
)
_ANCHORS = {"left": "l", "center": "m", "right": "r", "top": "a", "middle": "m", "bottom": "d"}
_CORNERS = {"triangle": (3, 90), "inverted_triangle": (3, 270), "diamond": (4, 0), "square": (4, 45)}


def write(image: Image.Image, x: float, y: float, text: str, size: float, color: str, anchor: str) -> None:
    """Text at a point; `anchor` is as in Pillow, such as ``"lm"`` for left and middle."""
    mask, left, top = lettering(text, round(size), anchor)
    image.paste(INK if color == theme.INK else color, (round(x + left), round(y + top)), mask)


@lru_cache(maxsize=512)
def lettering(text: str, size: int, anchor: str) -> tuple[Image.Image, int, int]:
    """The mask of a text, and the offset of its corner from the anchor."""
    text, font = " ".join(unicodedata.normalize("NFKC", text.translate(_PLAIN)).split()), _font(size)
    left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
    mask = Image.new("L", (right - left + 1, bottom - top + 1))
    ImageDraw.Draw(mask).text((-left, -top), text, 255, font, anchor=anchor)
    return mask, left, top


@lru_cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


@lru_cache(maxsize=1024)
def paint(color: str | None, alpha: float = 1.0) -> tuple[int, ...] | None:
    """A Bokeh colour as RGBA on a white slide; None if nothing would show."""
    if color is None:
        return None
    *rgb, opacity = ImageColor.getcolor(INK if color == theme.INK else color, "RGBA")  # type: ignore[misc]
    return (*rgb, round(opacity * alpha)) if opacity * alpha else None


def _on_white(color: tuple[int, ...]) -> tuple[int, ...]:
    """The opaque colour that looks the same: a see-through line would darken where its pieces meet."""
    return tuple(255 - (255 - channel) * color[3] // 255 for channel in color[:3])


class GlyphRenderer:
    """Draws glyphs on `image`, which spans the two ranges. `zoom` is its pixels per pixel of the page."""

    def __init__(self, image: Image.Image, x_range: Any, y_range: Any, zoom: float) -> None:
        self._sheet, self._draw, self._zoom = image, ImageDraw.Draw(image, "RGBA"), zoom
        self._left, self._top = x_range.start, y_range.end
        self._across = image.width / (x_range.end - x_range.start)
        self._down = image.height / (y_range.start - y_range.end)

    def draw(self, glyph: Any, data: Mapping[str, Any]) -> None:
        """Draw every row of `data`."""
        self._glyph, self._data = glyph, data
        self._count = min(map(len, data.values()), default=0)
        if self._count:
            getattr(self, f"_{type(glyph).__name__.lower()}")()

    def marker(self, x: float, y: float, shape: str, size: float, angle: float, fill: Any, line: Any) -> None:
        """One marker of a scatter, at a pixel."""
        radius, width = size * self._zoom / 2, round(self._zoom)
        if shape in _CORNERS:
            count, first = _CORNERS[shape]
            turns = np.radians(first) + angle + 2 * np.pi * np.arange(count) / count
            corners = complex(x, y) + 1.2 * radius * np.exp(-1j * turns)
            self._draw.polygon([(point.real, point.imag) for point in corners], fill or line)
        else:
            self._draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill, line, width)

    def _column(self, name: str) -> Any:
        spec = self._glyph.lookup(name).get_value(self._glyph)
        if hasattr(spec, "field"):
            return self._data[spec.field]
        return [getattr(spec, "value", spec)] * self._count

    def _x(self, values: Any) -> np.ndarray:
        return (np.asarray(values, dtype=float) - self._left) * self._across

    def _y(self, values: Any) -> np.ndarray:
        return (np.asarray(values, dtype=float) - self._top) * self._down

    def _paints(self, part: str) -> list[Any]:
        return list(map(paint, self._column(f"{part}_color"), self._column(f"{part}_alpha")))

    def _rows(self, places: list[Any], *others: Any) -> Iterator[tuple[Any, ...]]:
        """The rows whose coordinates are all finite, held near enough for Pillow's integers."""
        points = np.column_stack(places).clip(-1e5, 1e5)
        rows = zip(points.tolist(), np.isfinite(points).all(axis=1), *others, strict=False)
        return ((*point, *rest) for point, finite, *rest in rows if finite)

    def _points(self) -> list[np.ndarray]:
        return [self._x(self._column("x")), self._y(self._column("y"))]

    def _pens(self) -> tuple[list[Any], list[int]]:
        return self._paints("line"), [max(1, round(self._zoom * w)) for w in self._column("line_width")]

    def _boxes(self, left: Any, right: Any, top: Any, bottom: Any) -> None:
        x, y = np.sort([self._x(left), self._x(right)], 0), np.sort([self._y(top), self._y(bottom)], 0)
        for *box, fill, line, width in self._rows(
            [x[0], y[0], x[1], y[1]], self._paints("fill"), *self._pens()
        ):
            if fill:
                self._draw.rectangle(box, fill)
            if line:
                self._draw.rectangle(
                    np.add(box, np.array([-1, -1, 1, 1]) * width / 2).tolist(), None, line, width
                )

    def _quad(self) -> None:
        self._boxes(*map(self._column, ("left", "right", "top", "bottom")))

    def _rect(self) -> None:
        x, y, width, height = (np.asarray(self._column(name)) for name in ("x", "y", "width", "height"))
        self._boxes(x - width / 2, x + width / 2, y - height / 2, y + height / 2)

    def _strokes(self, *ends: Any) -> None:
        for *line, color, width in self._rows(list(ends), *self._pens()):
            if color:
                self._draw.line(line, color, width)

    def _segment(self) -> None:
        x0, y0, x1, y1 = map(self._column, ("x0", "y0", "x1", "y1"))
        self._strokes(self._x(x0), self._y(y0), self._x(x1), self._y(y1))

    def _vspan(self) -> None:
        x = self._x(self._column("x"))
        self._strokes(x, 0 * x, x, 0 * x + self._sheet.height)

    def _hspan(self) -> None:
        y = self._y(self._column("y"))
        self._strokes(0 * y, y, 0 * y + self._sheet.width, y)

    def _line(self) -> None:
        x, y = self._points()
        # A dashed line is drawn in its colour at a third of the strength.
        color = paint(self._glyph.line_color, self._glyph.line_alpha / (3 if self._glyph.line_dash else 1))
        color = color and _on_white(color)
        for line in self._rows([x[:-1], y[:-1], x[1:], y[1:]]):
            self._draw.line(line, color, round(self._zoom * self._glyph.line_width))

    def _multiline(self) -> None:
        for xs, ys, color, width in zip(self._column("xs"), self._column("ys"), *self._pens(), strict=True):
            if color:
                self._draw.line(list(self._rows([self._x(xs), self._y(ys)])), _on_white(color), width)

    def _scatter(self) -> None:
        looks = *map(self._column, ("marker", "size", "angle")), self._paints("fill"), self._paints("line")
        for row in self._rows(self._points(), *looks):
            if row[3] and (row[5] or row[6]):
                self.marker(*row)

    def _text(self) -> None:
        names = ("text", "text_font_size", "text_color", "text_align", "text_baseline")
        # A timeline filters its labels in the page: by their room, and by the ink that suits each bar.
        rooms = np.full(self._count, np.inf)
        if {"left", "right", "middle"} <= self._data.keys():
            widths = self._x(self._data["right"]) - self._x(self._data["left"])
            rooms = widths * np.equal(self._data["ink"], self._column("text_color"))
        rows = self._rows(self._points(), *map(self._column, names), rooms)
        for x, y, text, size, color, align, baseline, room in rows:
            pixels = self._zoom * float(size.removesuffix("px"))
            if text and 0.62 * pixels * len(text) < room:
                write(self._sheet, x, y, str(text), pixels, color, _ANCHORS[align] + _ANCHORS[baseline])

    def _imagergba(self) -> None:
        self._pictures(list(self._column("image")), Image.Resampling.BICUBIC)

    def _image(self) -> None:
        mapper = self._glyph.color_mapper
        words = np.array([paint(color) for color in mapper.palette], np.uint8).view(np.uint32)[:, 0]
        shares = (np.array(self._column("image")) - mapper.low) / (mapper.high - mapper.low)
        shades = np.clip(np.nan_to_num(shares) * len(words), 0, len(words) - 1).astype(int)
        self._pictures(list(np.where(np.isnan(shares), 0, words[shades])), Image.Resampling.NEAREST)

    def _pictures(self, pictures: list[np.ndarray], resampling: Image.Resampling) -> None:
        """Images in a figure whose y axis runs downward, anchored at their centres."""
        sizes = np.multiply(self._column("dw"), self._across), np.multiply(self._column("dh"), self._down)
        for x, y, width, height, words in self._rows([*self._points(), *sizes], pictures):
            picture = Image.fromarray(np.ascontiguousarray(words)[..., None].view(np.uint8))
            picture = picture.resize((max(1, round(width)), max(1, round(height))), resampling)
            self._sheet.paste(picture, (round(x - width / 2), round(y - height / 2)), picture)
