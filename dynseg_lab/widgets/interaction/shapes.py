"""Lesson 06: a class as a Gaussian process."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.interaction.gp import GPPosterior, gp_kernel, gp_posterior
from dynseg_lab.plots.interaction.gaussian_process import ProcessPlot
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import Drag, LiveView
from dynseg_lab.widgets.panel import Panel

_EXAMPLE = ((1.0, 0.02), (4.0, 0.3), (5.0, 0.52))
_GRID_POINTS, _CURVES = 81, 4
# A pointer within this share of the plot's width and height holds a point.
_GRIP = np.array([0.02, 0.04])


class ProcessPanel(Panel):
    """The panel of `gaussian_process`. `points` is (n, 2), and the pointer edits it."""

    def __init__(self, points: Floats, grid: Floats, size: float) -> None:
        self.points, self._grid, self._held = points, grid, -1
        self._plot = ProcessPlot("step i (frames)", "value x")
        span, heights = float(np.ptp(grid)), (-1.5 * size, 1.9 * size)
        self._corners = np.array([grid[[0, -1]], heights]).T
        self._plot.frame(grid, *heights)
        view, clear = LiveView(self._plot.layout), controls.button("Clear")
        scale: dict[str, Any] = {"log": True, "room": 172, "readout_format": ".2g"}
        sliders = {
            "width": controls.slider("width ℓ", span / 4, span / 40, 2 * span, **scale),
            "amplitude": controls.slider("amplitude a", 0.6 * size, 0.05 * size, 3 * size, **scale),
            "noise": controls.slider("noise 1/ε", 0.002 * size**2, 1e-4 * size**2, size**2, **scale),
        }
        super().__init__(self._posterior, self._show_posterior, [view], controls=sliders, extras=[clear])
        view.on_tap(self._plot.figure, self._add_or_remove)
        view.on_drag(self._plot.figure, self._move)
        clear.on_click(self.guarded(lambda _: self._use(self.points[:0])))

    @property
    def parameters(self) -> dict[str, Any]:
        return super().parameters | {"inputs": self.points[:, 0].copy(), "outputs": self.points[:, 1].copy()}

    def _posterior(self, **kernel: float) -> GPPosterior:
        return gp_posterior(self.points[:, 0], self.points[:, 1], self._grid, **kernel)

    def _show_posterior(self, posterior: GPPosterior) -> str:
        kernel = gp_kernel(self._grid, self.controls["width"].value)
        self._plot.show(posterior, kernel, self.points, posterior.draw(_CURVES))
        if not len(self.points):
            return "No points: this is the prior."
        least, most = posterior.spread.min(), posterior.spread.max()
        return f"Points: {len(self.points)}. The curve's sd runs from {least:.2g} to {most:.2g}."

    def _use(self, points: Floats) -> None:
        self.points = points
        self.refresh()

    def _under(self, x: float, y: float) -> int:
        """The point under the pointer, or −1."""
        distances = np.hypot(*((self.points - (x, y)) / (_GRIP * np.ptp(self._corners, axis=0))).T)
        return int(distances.argmin()) if (distances <= 1).any() else -1

    def _add_or_remove(self, x: float, y: float) -> None:
        if (held := self._under(x, y)) >= 0:
            self._use(np.delete(self.points, held, axis=0))
        elif np.array_equal(np.clip((x, y), *self._corners), (x, y)):
            self._use(np.vstack([self.points, (x, y)]))

    def _move(self, drag: Drag) -> None:
        if drag.first:
            self._held = self._under(drag.start_x, drag.start_y)
        if self._held >= 0:
            self.points[self._held] = np.clip((drag.x, drag.y), *self._corners)
            self.refresh()


def gaussian_process(inputs: ArrayLike | None = None, outputs: ArrayLike | None = None) -> ProcessPanel:
    """Add and move points, change the kernel, and watch the posterior of equation 7.

    Args:
        inputs, outputs: The points to start with. They set the axes and the sliders' ranges.

    Returns:
        A panel whose ``result`` is the ``GPPosterior``. Its ``parameters`` are the arguments of
        ``gp_posterior``: ``inputs``, ``outputs``, ``width``, ``amplitude`` and ``noise``, a variance.
    """
    if inputs is None and outputs is None:
        return ProcessPanel(np.array(_EXAMPLE), np.linspace(0, 12, _GRID_POINTS), 1.0)
    x, y = np.ravel(np.asarray(inputs)), np.ravel(np.asarray(outputs))
    numeric = x.dtype.kind in "fiu" and y.dtype.kind in "fiu"
    if not (numeric and len(x) == len(y) > 0 and np.isfinite([x, y]).all()):
        raise InputError(f"Give finite numbers, one output per input; got {len(x)} and {len(y)} values.")
    margin = 0.05 * np.ptp(x) or 1.0
    grid = np.linspace(x.min() - margin, x.max() + margin, _GRID_POINTS)
    return ProcessPanel(np.column_stack([x, y]).astype(float), grid, float(np.abs(y).max()) or 1.0)
