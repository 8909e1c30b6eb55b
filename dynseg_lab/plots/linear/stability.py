"""What δ does to a fit: eigenvalues, their largest modulus, the error, and rollouts (figure 2)."""

from typing import Any

import numpy as np
from bokeh.layouts import column
from bokeh.models import BasicTickFormatter

from dynseg_lab.core.arrays import Floats
from dynseg_lab.features import Projection
from dynseg_lab.linear import DeltaPath
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.images import ImageGrid
from dynseg_lab.plots.linear.eigenvalues import draw_eigenvalues, eigenvalue_marks, unit_circle

_REACH = 2.0


class StabilityPlot:
    """Three linked charts over δ, above rollouts of `n_frames`: as lips for video, as curves otherwise."""

    def __init__(self, n_frames: int) -> None:
        circle = unit_circle("Eigenvalues and paths", _REACH, 175, "circle")
        self._paths = theme.source("x", "y")
        circle.multi_line("x", "y", source=self._paths, color=theme.INK, alpha=0.25)
        self._eigenvalues = draw_eigenvalues(circle, "eigenvalues", 9)

        self._curves = theme.source("delta", "radius", "fitted", "unseen", name="delta curves")
        self._now = theme.source("delta", "radius", "fitted", "unseen", name="delta")
        self._radius = self._chart("Largest eigenvalue", "max |λ|", {"radius": "solid"})
        self._radius.hspan(y=[1], color=theme.BAD, line_dash="dotted", line_width=2)
        lines = {"fitted": "solid", "unseen": "dashed"}
        self._error = self._chart("Error: fitted (solid), unseen", "one-step RMS error", lines, "log")

        self._lips = ImageGrid(columns=n_frames, row_labels=["fitted to", "δ = 0", "this δ"], name="rollouts")
        self._sizes = theme.source("t", "free", "now", name="rollout sizes")
        self._growth = theme.figure(
            "", "frame", "‖x‖ of the rollout", height=190, y_axis_type="log", y_range=(0.1, 10)
        )
        free = self._growth.line("t", "free", source=self._sizes, color=theme.BAD, line_dash="dashed")
        now = self._growth.line("t", "now", source=self._sizes, color=theme.ACCENT, line_width=2)
        theme.legend(self._growth, {"δ = 0": free, "this δ": now})
        charts = theme.row(circle, self._radius, self._error)
        self.layout = column(charts, self._lips.figure, self._growth, sizing_mode="stretch_width")

    def show(
        self,
        path: DeltaPath,
        unseen_errors: Floats,
        example: Floats,
        rollouts: Floats,
        projection: Projection,
    ) -> Animation:
        """Draw the path, and return the δ slider. The rollouts run from the start of `example`."""
        deltas = np.maximum(path.deltas, path.deltas[1] / 1.5)  # 0 has no place on a log axis
        floor = (path.errors.max() or 1.0) / 300  # an exact fit runs along the bottom
        fitted, unseen = np.maximum([path.errors, unseen_errors], floor)
        curves = {"delta": deltas, "radius": path.radii, "fitted": fitted, "unseen": unseen}
        self._curves.data = curves
        self._paths.data = {"x": list(path.eigenvalues.real.T), "y": list(path.eigenvalues.imag.T)}
        theme.set_range(self._radius.y_range, 0, 1.1 * max(path.radii.max(), 1))
        theme.set_range(self._error.y_range, floor / 1.3, 1.5 * np.nanmax([fitted, unseen]))

        verdicts = np.where(path.radii < 1, "settles", "grows")
        captions = [
            f"δ = {delta:.2g}, max |λ| = {radius:.2f}: {verdict}"
            for delta, radius, verdict in zip(path.deltas, path.radii, verdicts, strict=True)
        ]
        slider = Animation(len(deltas), label="δ", captions=captions)
        slider.frames(self._eigenvalues, **eigenvalue_marks(path.eigenvalues, _REACH))
        slider.frames(self._now, **curves)
        for chart in (self._radius, self._error):
            theme.set_range(chart.x_range, deltas[0] / 1.3, deltas[-1] * 1.3)
            slider.seek(chart, deltas)

        is_video = projection.image_shape is not None
        self._lips.figure.visible, self._growth.visible = is_video, not is_video
        if is_video:
            self._show_lips(slider, example, rollouts, projection)
        else:
            sizes = np.linalg.norm(rollouts, axis=2)
            sizes = np.maximum(sizes, 1e-6)
            theme.set_range(self._growth.y_range, max(sizes.min(), sizes[0, 0] / 1e3), 1.5 * sizes.max())
            self._sizes.data = {"t": np.arange(sizes.shape[1]), "free": sizes[0], "now": sizes[0]}
            slider.frames(self._sizes, now=sizes)
        return slider

    def _show_lips(
        self, slider: Animation, example: Floats, rollouts: Floats, projection: Projection
    ) -> None:
        count = self._lips.columns
        fixed = np.vstack([example[:count], rollouts[0]])
        cells = [*range(len(example[:count])), *range(count, 3 * count)]
        captions = [f"t = {cell - 2 * count}" if cell >= 2 * count else "" for cell in cells]
        tiles = np.concatenate([np.broadcast_to(fixed, (len(rollouts), *fixed.shape)), rollouts], axis=1)
        # The slider fills the tiles. Blank ones stay the same from fit to fit, and so are sent only once.
        self._lips.show(
            np.zeros((len(cells), *(projection.image_shape or ())), np.uint8), captions, cells=cells
        )
        slider.lips(self._lips.tiles, projection, tiles)

    def _chart(self, title: str, y_label: str, lines: dict[str, str], scale: str = "linear") -> Any:
        spans: dict[str, Any] = {
            "x_range": (0.1, 1),
            "y_range": (0.1, 1),
            "y_axis_type": scale,
            "frame_height": 175,
        }
        plot = theme.figure(
            title, "δ (log scale)", y_label, height=247, x_axis_type="log", name=title, **spans
        )
        plot.axis.formatter = BasicTickFormatter(use_scientific=False, precision=4)
        for name, dash in lines.items():
            plot.line("delta", name, source=self._curves, color=theme.ACCENT, line_width=2, line_dash=dash)
            plot.scatter("delta", name, source=self._now, color=theme.INK, size=9, level="overlay")
        return plot
