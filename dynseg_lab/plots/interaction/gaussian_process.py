"""A Gaussian process beside its kernel."""

from typing import Any

import numpy as np
from bokeh.events import MouseLeave, MouseMove
from bokeh.models import CustomJS

from dynseg_lab.core.arrays import Floats
from dynseg_lab.interaction.gp import GPPosterior
from dynseg_lab.plots import theme

_SIDE = 215
# The pointer picks one input: its row of the kernel is drawn under the curve, and marked in the matrix.
_FOLLOW_POINTER = """
const {x: grid, row} = kernel.data, at = cb_obj.x
const nearest = grid.reduce((best, x, i) => Math.abs(x - at) < Math.abs(grid[best] - at) ? i : best, 0)
const floor = range.start, height = (range.end - range.start) / 4
const high = Array.from(row[nearest], (k) => floor + height * k)
reach.data = {x: grid, low: high.map(() => floor), high}
probe.data = {x: [grid[nearest]]}
"""


class ProcessPlot:
    """The posterior with its points and a few drawn curves, and the kernel as a matrix."""

    def __init__(self, x_label: str, y_label: str) -> None:
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1), "frame_height": _SIDE + 45}
        title = "Tap to add or remove a point; drag to move one"
        self.figure = plot = theme.figure(
            title, x_label, y_label, height=_SIDE + 145, name="process", **spans
        )
        self._band = theme.source("x", "mean", "low", "high", "lowest", "highest", name="posterior")
        shade = {"source": self._band, "color": theme.ACCENT}
        outer = plot.varea("x", "lowest", "highest", alpha=0.12, **shade)
        inner = plot.varea("x", "low", "high", alpha=0.28, **shade)
        self._draws = theme.source("x", "y", name="drawn curves")
        draws = plot.multi_line("x", "y", source=self._draws, color=theme.INK, alpha=0.4)
        mean = plot.line("x", "mean", line_width=3, **shade)
        self._points = theme.source("x", "y", name="points")
        plot.scatter("x", "y", source=self._points, size=10, color=theme.class_color(1), line_color=theme.INK)
        theme.legend(plot, {"mean": mean, "curve ± 2 sd": inner, "with noise": outer, "drawn curves": draws})

        square: dict[str, Any] = {
            "x_range": (0, 1),
            "y_range": (0, 1),
            "width": _SIDE + 52,
            "frame_align": False,
        }
        self._matrix = theme.figure("Kernel: bold is alike", x_label, x_label, height=_SIDE + 65, **square)
        self._image = theme.source("image", "start", "size", name="kernel")
        self._matrix.image_rgba("image", "start", "start", "size", "size", source=self._image)

        self._rows = theme.source("x", "row")
        reach, probe = theme.source("x", "low", "high", name="reach"), theme.source("x")
        plot.varea("x", "low", "high", source=reach, color=theme.GOOD, alpha=0.4, level="overlay")
        plot.vspan(x="x", source=probe, color=theme.GOOD, level="overlay")
        self._matrix.hspan(y="x", source=probe, color=theme.INK, line_width=2, level="overlay")
        shared = {"kernel": self._rows, "reach": reach, "probe": probe, "range": plot.y_range}
        plot.js_on_event(MouseMove, CustomJS(args=shared, code=_FOLLOW_POINTER))
        clear = "reach.data = {x: [], low: [], high: []}; probe.data = {x: []}"
        plot.js_on_event(MouseLeave, CustomJS(args=shared, code=clear))
        self.layout = theme.row(plot, self._matrix)

    def frame(self, grid: Floats, low: float, high: float) -> None:
        """Fix the axes."""
        for axis_range in (self.figure.x_range, self._matrix.x_range, self._matrix.y_range):
            theme.set_range(axis_range, grid[0], grid[-1])
        theme.set_range(self.figure.y_range, low, high)

    def show(self, posterior: GPPosterior, kernel: Floats, points: Floats, curves: Floats) -> None:
        """`kernel` is on the posterior's grid, `points` is (n, 2), and `curves` is (n, grid)."""
        grid, mean = posterior.grid, posterior.mean
        inner, outer = 2 * posterior.spread, 2 * posterior.observation_spread
        edges = {"low": mean - inner, "high": mean + inner, "lowest": mean - outer, "highest": mean + outer}
        self._band.data = {"x": grid, "mean": mean, **edges}
        self._draws.data = {"x": [grid] * len(curves), "y": list(curves)}
        self._points.data = {"x": points[:, 0].copy(), "y": points[:, 1].copy()}
        likeness = (kernel / kernel.max()).astype(np.float32)
        self._rows.data = {"x": grid, "row": list(likeness)}
        pixels = np.empty((*likeness.shape, 4), np.uint8)
        pixels[..., :3], pixels[..., 3] = list(bytes.fromhex(theme.GOOD[1:])), 255 * likeness
        self._image.data = {
            "image": [pixels.view(np.uint32)[..., 0]],
            "start": grid[:1],
            "size": [np.ptp(grid)],
        }
