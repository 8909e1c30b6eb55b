"""A whole frame with a box on it, beside the maps that show where the lips are."""

from typing import Any

import numpy as np
from bokeh.layouts import column
from bokeh.models import LinearColorMapper, Range1d
from bokeh.palettes import Magma256

from dynseg_lab.core.arrays import Pixels
from dynseg_lab.plots import theme
from dynseg_lab.plots.images import ImageGrid, rgba
from dynseg_lab.video import Box, edge_map, hue_map, lip_map

_MAPS = {"Hue: R / (R + G)": hue_map, "Horizontal edges": edge_map, "Both (× is the peak)": lip_map}
_LARGE, _SMALL = 380, 180
_BOX_COLOR = "#00e5ff"


class CropPlot:
    """The frame, three maps of it from dark (low) to bright (high), and the crop. Coordinates are pixels."""

    def __init__(self) -> None:
        self._ranges = {"x_range": Range1d(0, 1), "y_range": Range1d(1, 0)}
        self._box = theme.source("left", "top", "right", "bottom", name="box")
        self._images = theme.source("frame", *_MAPS, "width", "height", name="maps")
        place = {"x": 0, "y": 0, "dw": "width", "dh": "height", "source": self._images}
        self.frame = self._square("Drag the box, or its corner", _LARGE, "frame")
        self.frame.image_rgba("frame", **place)
        self.frame.scatter(
            "right", "bottom", source=self._box, marker="square", size=9, color=_BOX_COLOR, level="overlay"
        )
        maps = [self._square(title, _SMALL, title) for title in _MAPS]
        for plot, title in zip(maps, _MAPS, strict=True):
            plot.image(title, color_mapper=LinearColorMapper(Magma256, low=0, high=255), **place)
        self._peak = theme.source("x", "y")
        maps[-1].scatter("x", "y", source=self._peak, marker="x", size=12, line_width=3, color=_BOX_COLOR)
        self._crop = ImageGrid("The crop: 48 × 32", width=_SMALL + 10, name="crop")
        self.layout = theme.row(
            self.frame, column(maps[0], maps[2]), column(maps[1], self._crop.figure), spacing=10
        )

    def show_frame(self, image: Pixels, width: int, height: int) -> None:
        """Draw `image`, a perhaps shrunken frame of a video that is `width` by `height`."""
        maps = {title: compute(image) for title, compute in _MAPS.items()}
        row, column = np.unravel_index(list(maps.values())[-1].argmax(), image.shape[:2])
        self._peak.data = {
            "x": [(column + 0.5) * width / image.shape[1]],
            "y": [(row + 0.5) * height / len(image)],
        }
        shades = {title: [_stretched(values)] for title, values in maps.items()}
        self._images.data = {"frame": [rgba(image)], "width": [width], "height": [height], **shades}
        side = max(width, height)
        theme.set_range(self._ranges["x_range"], (width - side) / 2, (width + side) / 2)
        theme.set_range(self._ranges["y_range"], side, 0)

    def show_box(self, box: Box, crop: Pixels) -> None:
        """Draw `box` on every picture, and what it cuts out."""
        x, y, width, height = box
        self._box.data = {"left": [x], "top": [y], "right": [x + width], "bottom": [y + height]}
        self._crop.show(crop[None])

    def _square(self, title: str, side: int, name: str) -> Any:
        size: dict[str, Any] = {
            "frame_width": side,
            "frame_height": side,
            "width": side + 10,
            "min_border": 0,
        }
        plot = theme.canvas(title, height=side + 26, name=name, **size, **self._ranges)
        edges = {edge: edge for edge in self._box.data}
        plot.quad(
            **edges, source=self._box, fill_color=None, line_color=_BOX_COLOR, line_width=2, level="overlay"
        )
        return plot


def _stretched(values: np.ndarray) -> Pixels:
    low, high = np.quantile(values[::2, ::2], [0.02, 0.999])
    return (255 * np.clip((values - low) / (high - low or 1), 0, 1)).astype(np.uint8)
