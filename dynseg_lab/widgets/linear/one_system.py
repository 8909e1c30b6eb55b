"""Lesson 02: what eigenvalues do, and what δ does to them."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.wording import counted
from dynseg_lab.course.delta_study import DeltaStudy, study_delta
from dynseg_lab.course.openings import find_openings
from dynseg_lab.course.plane import Plane, describe_motion
from dynseg_lab.features import Projection
from dynseg_lab.inputs import Data
from dynseg_lab.linear import LinearSystem, identify
from dynseg_lab.plots.linear.eigenvalues import FlowPlot
from dynseg_lab.plots.linear.stability import StabilityPlot
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import Drag, LiveView
from dynseg_lab.widgets.panel import Panel
from dynseg_lab.widgets.sources import as_source, features_of

_MOST_COMPONENTS, _ROLLOUT_FRAMES, _UNSEEN_OPENINGS = 16, 12, 4


def eigenvalue_flow(F: ArrayLike | LinearSystem | None = None) -> Panel:
    """Drag the eigenvalues of a 2×2 matrix and watch the flow of xₜ = F xₜ₋₁.

    Args:
        F: The matrix or two-state system to start from. Its eigenvectors are kept.

    Returns:
        A panel whose ``result`` is the present F. Its ``parameters`` are λ₁'s ``modulus`` and ``angle`` in
        degrees, and the ``second`` eigenvalue, which counts only while λ₁ is real.
    """
    plane = Plane.of(F.F if isinstance(F, LinearSystem) else F)
    most = max(1.3, plane.modulus, abs(plane.second))
    plot = FlowPlot(reach=1.1 * most)
    view = LiveView(plot.layout)
    start = np.array([1.5, 0.5])
    sliders = {
        "modulus": controls.slider("|λ₁|", plane.modulus, 0.0, most, 0.01),
        "angle": controls.slider("angle (°)", plane.angle, 0.0, 180.0, 1.0, readout_format=".0f"),
        "second": controls.slider("λ₂", plane.second, -most, most, 0.01),
    }

    def draw(matrix: Floats) -> str:
        sliders["second"].disabled = 0 < sliders["angle"].value < 180
        view.animation = plot.show(matrix, start)
        return describe_motion(matrix)

    panel = Panel(plane.matrix, draw, [view], controls=sliders)
    holds_second = False

    def move_eigenvalue(drag: Drag) -> None:
        nonlocal holds_second
        modulus, angle, second = (slider.value for slider in sliders.values())
        if drag.first:
            first = modulus * np.cos(np.radians(angle))
            holds_second = angle in (0, 180) and abs(drag.start_x - second) < abs(drag.start_x - first)
        # Near the real axis an eigenvalue snaps to it, and the pair comes apart.
        point = complex(drag.x, abs(drag.y) if abs(drag.y) > 0.06 * most else 0)
        if holds_second and not point.imag:
            panel.set(second=round(point.real, 2))
        else:
            holds_second = False
            panel.set(modulus=round(abs(point), 2), angle=round(np.angle(point, deg=True)))

    def move_start(x: float, y: float) -> None:
        start[:] = x, y
        panel.redraw()

    view.on_drag(plot.plane, move_eigenvalue)
    view.on_tap(plot.flow, move_start)
    return panel


class DeltaPanel(Panel):
    """The panel of `delta_slider`. δ itself moves in the browser, which reports it on release."""

    @property
    def study(self) -> DeltaStudy:
        """The fitted sequences, and the fit at every δ."""
        return super().result[0]

    @property
    def parameters(self) -> dict[str, Any]:
        drawn = super().result is not None
        return super().parameters | {
            "delta": float(self.study.path.deltas[self.views[0].frame]) if drawn else 0.0
        }

    @property
    def result(self) -> LinearSystem | None:
        if super().result is None:
            return None
        chosen = self.parameters
        return identify(self.study.states, delta=chosen["delta"], offset=chosen["offset"])


def delta_slider(data: Data = None) -> DeltaPanel:
    """Fit one system to a few mouth openings, and move δ from the free fit to a stable one (figure 2).

    Args:
        data: Lip recordings, any multichannel recordings or arrays, or a `LipSource`. By default, a
            `LipSource` of its own.

    Returns:
        A panel whose ``result`` is the ``LinearSystem`` at the present δ. Its ``parameters`` are ``delta``,
        ``n_components``, ``n_openings``, ``length`` and ``offset``.
    """
    plot = StabilityPlot(_ROLLOUT_FRAMES)
    view = LiveView(plot.layout)

    @lru_cache(maxsize=1)
    def openings_of(
        recordings: tuple[Recording, ...], count: int, length: int
    ) -> tuple[Projection, list[Floats]]:
        projection, _ = features_of(list(recordings), _MOST_COMPONENTS)
        return projection, [
            projection.transform(one.values) for one in find_openings(recordings, count, length)
        ]

    def compute(
        recordings: list[Recording], n_components: int, n_openings: int, length: int, offset: bool
    ) -> tuple[DeltaStudy, Projection]:
        projection, openings = openings_of(tuple(recordings), n_openings + _UNSEEN_OPENINGS, length)
        states = [features[:, :n_components] for features in openings]
        study = study_delta(states[:n_openings], states[n_openings:], offset=offset, n_frames=_ROLLOUT_FRAMES)
        return study, projection

    def draw(result: tuple[DeltaStudy, Projection]) -> str:
        study, projection = result
        view.animation = plot.show(
            study.path, study.unseen_errors, study.states[0], study.rollouts, projection
        )
        steps, size = sum(len(states) - 1 for states in study.states), study.states[0].shape[1]
        return (
            f"{counted(steps, 'step')} × {counted(size, 'number')} to fix the {counted(size**2, 'entry')} "
            f"of F. The free fit has max |λ| = {study.path.radii[0]:.2f}; "
            f"left to itself, identify takes δ = {study.default_delta:.2g}."
        )

    settings = {
        "n_components": controls.slider("components", 16, 1, _MOST_COMPONENTS, room=135),
        "n_openings": controls.slider("openings", 4, 1, 12, room=135),
        "length": controls.slider("frames each", 5, 3, 12, room=135),
        "offset": controls.toggle("offset g"),
    }
    return DeltaPanel(compute, draw, [view], controls=settings, source=as_source(data, "mamamama"))
