"""One frame of a video with a box on it, and what a drag does to that box."""

from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Pixels
from dynseg_lab.plots import theme
from dynseg_lab.plots.images import rgba

Rectangle = tuple[int, int, int, int]
"""x, y, width and height."""

_WIDTH, _HEIGHT, _SMALLEST = 330, 236, 8
_COLOR = "#00e5ff"


class BoxPicker:
    """Coordinates are the video's own upright pixels."""

    def __init__(self) -> None:
        self._image = theme.source("image", "width", "height", name="still")
        self._box = theme.source("left", "top", "right", "bottom", name="mouth box")
        size: dict[str, Any] = {
            "frame_width": _WIDTH,
            "frame_height": _HEIGHT,
            "width": _WIDTH,
            "min_border": 0,
        }
        self.figure = plot = theme.canvas(
            height=_HEIGHT, x_range=(0, 1), y_range=(1, 0), name="picker", **size
        )
        plot.styles = {"cursor": "crosshair"}
        plot.image_rgba("image", x=0, y=0, dw="width", dh="height", source=self._image)
        look: dict[str, Any] = {"source": self._box, "level": "overlay"}
        plot.quad("left", "right", "top", "bottom", fill_color=None, line_color=_COLOR, line_width=2, **look)
        plot.scatter("right", "bottom", marker="square", size=9, color=_COLOR, **look)
        self._size = (1, 1)

    def show_frame(self, image: Pixels, width: int, height: int) -> None:
        """Draw `image`, a perhaps shrunken frame of a video that is `width` by `height`."""
        self._size = width, height
        self._image.data = {"image": [rgba(image)], "width": [width], "height": [height]}
        scale = max(width / _WIDTH, height / _HEIGHT)
        theme.set_range(self.figure.x_range, (width - scale * _WIDTH) / 2, (width + scale * _WIDTH) / 2)
        theme.set_range(self.figure.y_range, (height + scale * _HEIGHT) / 2, (height - scale * _HEIGHT) / 2)

    def show_box(self, box: Rectangle | None) -> None:
        edges = [None] * 4 if box is None else (box[0], box[1], box[0] + box[2], box[1] + box[3])
        self._box.data = {name: [edge] * bool(box) for name, edge in zip(self._box.data, edges, strict=True)}

    def dragged(self, box: Rectangle | None, start: complex, now: complex) -> Rectangle:
        """`box` resized if the drag began at its corner, or moved if inside it; otherwise a new box."""
        picture = np.array(self._size)
        first, last = np.array([start.real, start.imag]), np.array([now.real, now.imag])
        if box is not None:
            corner, size = np.array(box[:2]), np.array(box[2:])
            if np.hypot(*(first - corner - size)) < 0.03 * picture.max():
                first, last = corner, corner + size + last - first
            elif (corner <= first).all() and (first <= corner + size).all() and (size < picture).any():
                first = np.clip(corner + last - first, 0, picture - size)
                last = first + size
        low = np.clip(np.minimum(first, last), 0, picture - _SMALLEST).round()
        high = np.clip(np.maximum(first, last), low + _SMALLEST, picture).round()
        x, y, width, height = map(int, (*low, *(high - low)))
        return x, y, width, height
