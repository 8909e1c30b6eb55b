"""An animation as a 16:9 movie for slides, painted from the very figures that the page shows."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from bokeh.models import FixedTicker, Legend, Plot, Row
from PIL import Image, ImageDraw

from dynseg_lab.core.arrays import Pixels
from dynseg_lab.core.errors import check_number
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.pillow_renderer import INK, GlyphRenderer, lettering, paint, write
from dynseg_lab.plots.theme import PAGE_WIDTH
from dynseg_lab.video.movie import write_movie

_MARGIN, _HEADING = 20, 44
_TITLE, _X_AXIS, _Y_AXIS, _LEGEND = 24, 40, 50, 18
_SMOOTHING = 2  # Pillow draws hard edges, so glyphs are drawn this much too large and then shrunk.
_RULE, _CREDIT = "#9aa0a6", "#6a7078"
_GIF_FPS = 30


def slide_width(path: str | os.PathLike[str]) -> int:
    """The usual width for a movie of this kind: 1280 pixels, or 864 for a GIF."""
    return 864 if _is_gif(path) else 1280


def _is_gif(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".gif"


class Slide:
    """The frames of an animation as pictures. The figures may change afterwards without affecting it.

    Args:
        layout: Rows and columns of figures with linear axes and explicit ranges, drawn by `GlyphRenderer`.
        heading: At the top left. The animation's captions go at the top right.
        width: In pixels.
        credit: Small print along the bottom, for the source of the data.

    For example, ``Slide(plot.layout, plot.show(...), "Forward merge").write("merge.mp4")``.
    """

    def __init__(
        self, layout: Any, animation: Animation, heading: str = "", width: int = 1280, credit: str = ""
    ) -> None:
        self._animation = animation
        self._paper = Image.new("RGB", (width, width * 9 // 16), "white")
        page = PAGE_WIDTH + 2 * _MARGIN, _height(layout) + _HEADING + _MARGIN
        self._zoom = zoom = min(width / page[0], self._paper.height / page[1])
        left, top = (width / zoom - PAGE_WIDTH) / 2, (self._paper.height / zoom - page[1]) / 2
        self._caption_at = zoom * (left + PAGE_WIDTH), zoom * (top + _HEADING / 2)
        write(self._paper, zoom * left, self._caption_at[1], heading, 20 * zoom, INK, "lm")
        write(self._paper, zoom * left, self._paper.height - 5 * zoom, credit, 10 * zoom, _CREDIT, "ld")
        self._frames = [
            _Frame(plot, self._decorate(plot, *box), animation, zoom)
            for plot, *box in _placed(layout, left, top + _HEADING, PAGE_WIDTH)
        ]

    def picture(self, frame: int) -> Pixels:
        """(height, width, 3) bytes."""
        paper = self._paper.copy()
        for part in self._frames:
            paper.paste(part.picture(frame), part.box[:2])
        if self._animation.captions is not None:
            write(paper, *self._caption_at, self._animation.captions[frame], 15 * self._zoom, INK, "rm")
        return np.asarray(paper)

    def write(
        self,
        path: str | os.PathLike[str],
        *,
        speed: float = 1.0,
        on_frame: Callable[[int, int], None] | None = None,
    ) -> None:
        """Write an MP4 or GIF. An earlier file survives any failure.

        Args:
            speed: 1 is the pace of the player in the page.
            on_frame: Called with the frames done and their total.
        """
        check_number("speed", speed, least=0.01, most=100)
        fps = speed * (self._animation.fps or 10)
        step = int(np.ceil(fps / _GIF_FPS)) if _is_gif(path) else 1

        def pictures() -> Iterator[Pixels]:
            for frame in range(0, self._animation.n_frames, step):
                if on_frame is not None:
                    on_frame(frame, self._animation.n_frames)
                yield self.picture(frame)

        write_movie(path, pictures(), fps / step)

    def _decorate(self, plot: Any, x: float, y: float, width: float) -> tuple[int, int, int, int]:
        """Draw the title, axes and legend, and return the pixels of the frame."""
        zoom, paper = self._zoom, self._paper
        x_axis, y_axis = (next((a for a in axes if a.visible), None) for axes in (plot.xaxis, plot.yaxis))
        legend = next((part for part in plot.below if isinstance(part, Legend)), None)
        border = 6 if plot.min_border else 0
        left = x + max(plot.min_border_left or border, _Y_AXIS if y_axis else 0)
        top = y + (_TITLE if plot.title.text else border)
        right = left + plot.frame_width if plot.frame_width else x + width - border
        below = (_X_AXIS if x_axis else border) + (_LEGEND if legend else 0)
        bottom = top + plot.frame_height if plot.frame_height else y + plot.height - below
        box = left, top, right, bottom = tuple(round(zoom * edge) for edge in (left, top, right, bottom))
        # What follows a colon in a title tells the reader what to tap, which a movie has no use for.
        write(paper, left, top - 5 * zoom, plot.title.text.split(": ")[0], 13 * zoom, INK, "ld")
        draw = ImageDraw.Draw(paper)
        if x_axis:
            draw.line((left, bottom, right, bottom), _RULE)
            for share, text in _ticks(x_axis, plot.x_range, (right - left) / zoom / 60):
                at = left + share * (right - left)
                draw.line((at, bottom, at, bottom + 4 * zoom), _RULE)
                write(paper, at, bottom + 6 * zoom, text, 11 * zoom, INK, "ma")
            write(
                paper, (left + right) / 2, bottom + 21 * zoom, x_axis.axis_label or "", 12 * zoom, INK, "ma"
            )
        if y_axis:
            draw.line((left - 1, top, left - 1, bottom), _RULE)
            for share, text in _ticks(y_axis, plot.y_range, (bottom - top) / zoom / 28):
                write(paper, left - 6 * zoom, bottom + share * (top - bottom), text, 11 * zoom, INK, "rm")
            mask = lettering(y_axis.axis_label or "", round(12 * zoom), "mm")[0].rotate(90, expand=True)
            paper.paste(INK, (round(zoom * (x + 10)), (top + bottom - mask.height) // 2), mask)
        if legend:
            self._legend(legend, plot, (left + right) / 2, bottom + zoom * (below - _LEGEND / 2 - 2))
        return box  # type: ignore[return-value]

    def _legend(self, legend: Any, plot: Any, centre: float, y: float) -> None:
        zoom, labels = self._zoom, [item.label.value for item in legend.items]
        widths = [lettering(label, round(11 * zoom), "lm")[0].width + 32 * zoom for label in labels]
        x, brush = centre - sum(widths) / 2, GlyphRenderer(self._paper, plot.x_range, plot.y_range, zoom)
        for item, label, width in zip(legend.items, labels, widths, strict=True):
            glyph = item.renderers[0].glyph
            color = paint(glyph.line_color, glyph.line_alpha)
            if hasattr(glyph, "marker"):
                brush.marker(x, y, glyph.marker, 8, 0, color, None)
            else:
                line = x - 9 * zoom, y, x + 5 * zoom, y
                ImageDraw.Draw(self._paper, "RGBA").line(line, color, round(zoom * glyph.line_width))
            write(self._paper, x + 9 * zoom, y, label, 11 * zoom, INK, "lm")
            x += width


class _Frame:
    """The inside of one figure. What lies under the first moving glyph is drawn only once."""

    def __init__(self, plot: Any, box: tuple[int, int, int, int], animation: Animation, zoom: float) -> None:
        self.box, self._animation = box, animation
        self._space = plot.x_range.clone(), plot.y_range.clone(), zoom * _SMOOTHING
        size = _SMOOTHING * (box[2] - box[0]), _SMOOTHING * (box[3] - box[1])
        self._still = Image.new("RGB", size, "white")
        self._moving: list[tuple[Any, Any, dict[str, Any]]] = []
        self._last: tuple[dict[Any, bytes], Image.Image] | None = None
        animated = {track.source for track in animation.tracks}
        for renderer in sorted(plot.renderers, key=lambda renderer: renderer.level == "overlay"):
            source = renderer.data_source
            if renderer.visible and (self._moving or source in animated):
                self._moving.append((renderer.glyph, source, dict(source.data)))
            elif renderer.visible:
                GlyphRenderer(self._still, *self._space).draw(renderer.glyph, source.data)

    def picture(self, frame: int) -> Image.Image:
        now = {source: self._animation.at(source, frame) for source in {part[1] for part in self._moving}}
        content = {(source, name): values.tobytes() for source in now for name, values in now[source].items()}
        if self._last is None or content != self._last[0]:
            sheet = self._still.copy()
            brush = GlyphRenderer(sheet, *self._space)
            for glyph, source, data in self._moving:
                brush.draw(glyph, data | now[source])
            self._last = content, sheet.reduce(_SMOOTHING)
        return self._last[1]


def _visible(box: Any) -> list[Any]:
    return [child for child in box.children if child.visible]


def _height(part: Any) -> int:
    if isinstance(part, Plot):
        return int(part.height)
    heights = [_height(child) for child in _visible(part)]
    return max(heights, default=0) if isinstance(part, Row) else sum(heights)


def _placed(part: Any, x: float, y: float, width: float) -> Iterator[tuple[Any, float, float, float]]:
    """Each figure with its left, top and width, in pixels of the page."""
    if isinstance(part, Plot):
        yield part, x, y, width
        return
    children = _visible(part)
    fixed = [child.width if child.sizing_mode == "fixed" else 0 for child in children]
    spare = width - sum(fixed)
    if isinstance(part, Row) and all(fixed):
        x += spare / 2
    for child, own in zip(children, fixed, strict=True):
        if isinstance(part, Row):
            yield from _placed(child, x, y, own or spare / fixed.count(0))
            x += own or spare / fixed.count(0)
        else:
            yield from _placed(child, x, y, own or width)
            y += _height(child)


def _ticks(axis: Any, span: Any, most: float) -> list[tuple[float, str]]:
    """Each tick's share of the way along the axis, and its label."""
    low, high = sorted([span.start, span.end])
    if isinstance(axis.ticker, FixedTicker):
        places = list(axis.ticker.ticks)
    else:
        least = (high - low) / max(most, 2)
        step = min(s for s in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10]) if s >= least)
        places = (np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0).tolist()
    return [
        ((place - span.start) / (span.end - span.start), axis.major_label_overrides.get(place, f"{place:g}"))
        for place in places
        if low <= place <= high
    ]
