"""Lip frames: one, a strip, or a captioned grid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynseg_lab.core.arrays import Pixels
from dynseg_lab.plots import theme

_GAP, _CAPTION_HEIGHT = 4, 18


def rgba(images: Pixels) -> NDArray[np.uint32]:
    """(..., height, width, 3) bytes as the (..., height, width) words that Bokeh's ``image_rgba`` draws.

    Row 0 is the top, so give the glyph ``origin="top_left"`` unless its y axis runs downward.
    """
    packed = np.full((*images.shape[:-1], 4), 255, np.uint8)
    for channel in range(3):  # three long strides copy faster than many runs of three bytes
        packed[..., channel] = images[..., channel]
    return packed.view(np.uint32)[..., 0]


class ImageGrid:
    """Images of one shape in rows and columns, with optional captions and coloured frames.

    The figure has a fixed width; its height follows from the images, so that they are never stretched.

    Args:
        title: Above the grid.
        columns: Images per row.
        width: Of the whole figure, in pixels.
        row_labels: Text to the left of each row.
        name: Names the source.

    Attributes:
        figure: The Bokeh figure. Its coordinates are pixels from the top left.
        tiles: One row per tile. Animate its column ``image`` with `rgba` frames, or ``caption`` or ``color``.

    Example:
        >>> clip = dl.datasets.synthetic_speaker(repeats=1)
        >>> strip = ImageGrid("Every fourth frame", columns=10)
        >>> strip.show(clip.images[:40:4], captions=range(0, 40, 4))
    """

    def __init__(
        self,
        title: str = "",
        *,
        columns: int = 1,
        width: int = 820,
        row_labels: Sequence[str] = (),
        name: str = "images",
    ) -> None:
        self.columns, self._row_labels = columns, list(row_labels)
        self._margin = 7 * max(map(len, row_labels)) + 10 if row_labels else 0
        self._width = width
        self._cell = (1.0, 1.0)
        geometry = ("x", "y", "width", "height", "caption_y")
        self.tiles = theme.source("image", *geometry, "caption", "color", name=name)
        self._labels = theme.source("y", "text")
        size: dict[str, Any] = {"width": width, "x_range": (0, width), "y_range": (1, 0), "min_border": 0}
        self.figure = plot = theme.canvas(title, **size)
        place: dict[str, Any] = {"x": "x", "y": "y", "source": self.tiles}
        plot.image_rgba("image", dw="width", dh="height", anchor="center", **place)
        plot.rect(width="width", height="height", fill_color=None, line_color="color", line_width=3, **place)
        plot.text("x", "caption_y", "caption", source=self.tiles, **theme.text_style(11))
        style = theme.text_style(12, text_align="right")
        plot.text(self._margin - 6, "y", "text", source=self._labels, **style)

    def show(
        self,
        images: Pixels,
        captions: Sequence[object] | None = None,
        colors: Sequence[str] | None = None,
        *,
        cells: Sequence[int] | None = None,
    ) -> None:
        """Draw (n, height, width, 3) `images` in reading order, or in the numbered `cells` to leave gaps."""
        count = len(images)
        row, column = np.divmod(np.arange(count) if cells is None else np.asarray(cells), self.columns)
        pitch = (self._width - self._margin) / self.columns
        width = pitch - _GAP
        height = width * images.shape[1] / images.shape[2]
        texts = [""] * count if captions is None else [str(caption) for caption in captions]
        captioned = row[[bool(text) for text in texts]]
        # Captions under the last row alone need no room between the rows.
        between = _CAPTION_HEIGHT if (captioned < row.max(initial=0)).any() else 0
        row_pitch = height + _GAP + between
        self._cell = (pitch, row_pitch)
        y = row * row_pitch + (height + _GAP) / 2
        self.tiles.data = {
            "image": list(rgba(images)),
            "x": self._margin + (column + 0.5) * pitch,
            "y": y,
            "width": np.full(count, width),
            "height": np.full(count, height),
            "caption_y": y + (height + _CAPTION_HEIGHT) / 2 + 1,
            "caption": texts,
            "color": ["#00000000"] * count if colors is None else list(colors),
        }
        label_y = np.arange(len(self._row_labels)) * row_pitch + (height + _GAP) / 2
        self._labels.data = {"y": label_y, "text": self._row_labels}
        plot = self.figure
        total = round((row.max(initial=0) + 1) * row_pitch - between)
        plot.frame_height = total + (0 if captions is None else _CAPTION_HEIGHT)
        plot.height = plot.frame_height + (26 if plot.title.text else 0)
        theme.set_range(plot.y_range, plot.frame_height, 0)

    def cell_at(self, x: float, y: float) -> int:
        """The number of the cell under a tap."""
        column = min(max(int((x - self._margin) // self._cell[0]), 0), self.columns - 1)
        return int(y // self._cell[1]) * self.columns + column
