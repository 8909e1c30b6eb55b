"""Eigenvalues on the unit circle, and the 2-D flow that a pair of them makes."""

from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation

FLOW_REACH = 2.0
_STEPS = 40


def unit_circle(title: str, reach: float, size: int, name: str) -> Any:
    """A square of the complex plane, out to `reach`, with the stable disc shaded."""
    limits = {"x_range": (-reach, reach), "y_range": (-reach, reach)}
    square: dict[str, Any] = {"frame_width": size, "frame_height": size, "height": size + 64, **limits}
    plot = theme.figure(title, "real part", "imaginary part", name=name, **square)
    plot.circle(
        [0], [0], radius=1, fill_color=theme.GOOD, fill_alpha=0.08, line_color=theme.INK, line_alpha=0.7
    )
    plot.axis.ticker.desired_num_ticks = 4
    return plot


def eigenvalue_marks(eigenvalues: np.ndarray, reach: float) -> dict[str, np.ndarray]:
    """Scatter columns: circles if stable, diamonds if not, and arrowheads for those beyond the plot."""
    extent = np.maximum(np.abs(eigenvalues.real), np.abs(eigenvalues.imag)) / (0.95 * reach)
    shown, unstable = eigenvalues / np.maximum(extent, 1), np.abs(eigenvalues) > 1 + 1e-9
    return {
        "x": shown.real,
        "y": shown.imag,
        "color": np.where(unstable, theme.BAD, theme.GOOD),
        "marker": np.where(extent > 1, "triangle", np.where(unstable, "diamond", "circle")),
        "angle": np.where(extent > 1, np.angle(eigenvalues) - np.pi / 2, 0),
    }


def draw_eigenvalues(plot: Any, name: str, size: int) -> Any:
    """Add the scatter for `eigenvalue_marks`, and return its source."""
    marks = theme.source("x", "y", "color", "marker", "angle", name=name)
    look = {"color": "color", "marker": "marker", "angle": "angle", "size": size, "level": "overlay"}
    plot.scatter("x", "y", source=marks, **look)
    return marks


class FlowPlot:
    """A 2×2 matrix three ways: its eigenvalues, where it sends each point, and one trajectory over time."""

    def __init__(self, reach: float) -> None:
        self._reach = reach
        self.plane = unit_circle("Eigenvalues: drag one", reach, 215, "plane")
        self._eigenvalues = draw_eigenvalues(self.plane, "flow eigenvalues", 15)

        limits = (-FLOW_REACH, FLOW_REACH)
        square: dict[str, Any] = {
            "frame_width": 215,
            "frame_height": 215,
            "x_range": limits,
            "y_range": limits,
        }
        self.flow = theme.figure("Flow: tap a start", "x₁", "x₂", height=283, name="flow", **square)
        self._arrows = theme.source("x0", "y0", "x1", "y1", "angle", name="arrows")
        faint = {"color": theme.INK, "alpha": 0.35, "source": self._arrows}
        self.flow.segment("x0", "y0", "x1", "y1", **faint)
        self.flow.scatter("x1", "y1", marker="triangle", angle="angle", size=4, **faint)
        self._path = theme.source("t", "x", "y", name="trajectory")
        self.flow.line("x", "y", source=self._path, color=theme.ACCENT, line_width=2)
        self.flow.scatter("x", "y", source=self._path, color=theme.ACCENT, size=4)

        spans: dict[str, Any] = {"x_range": (0, _STEPS), "y_range": limits, "frame_height": 215}
        time = theme.figure("x₁ (solid), x₂ (dashed)", "frame t", "state", height=283, **spans)
        time.line("t", "x", source=self._path, color=theme.ACCENT, line_width=2)
        time.line("t", "y", source=self._path, color=theme.ACCENT, line_width=2, line_dash="dashed")

        self._now = theme.source("t", "x", "y", name="state")
        dot = {"source": self._now, "size": 10, "color": theme.INK, "level": "overlay"}
        for plot, x, y in ((self.flow, "x", "y"), (time, "t", "x"), (time, "t", "y")):
            plot.scatter(x, y, **dot)
        self.layout = theme.row(self.plane, self.flow, time)

    def show(self, F: Floats, start: Floats) -> Animation:
        """Draw the system, and return the animation of the state that starts at `start`."""
        self._eigenvalues.data = eigenvalue_marks(np.linalg.eigvals(F).astype(complex), self._reach)
        ticks = np.linspace(-0.9 * FLOW_REACH, 0.9 * FLOW_REACH, 10)
        points = np.stack(np.meshgrid(ticks, ticks)).reshape(2, -1)
        moves = F @ points - points
        # Long steps are shortened, or the arrows would hide each other.
        tips = points + moves * np.minimum(1, 0.3 / np.maximum(np.hypot(*moves), 1e-12))
        angle = np.arctan2(moves[1], moves[0]) - np.pi / 2
        self._arrows.data = {"x0": points[0], "y0": points[1], "x1": tips[0], "y1": tips[1], "angle": angle}
        times = np.arange(_STEPS + 1)
        x, y = np.clip([np.linalg.matrix_power(F, t) @ start for t in times], -1e4, 1e4).T
        self._path.data = {"t": times, "x": x, "y": y}
        animation = Animation(len(times), fps=10)
        animation.frames(self._now, t=times, x=x, y=y)
        return animation
