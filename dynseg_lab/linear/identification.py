"""Constrained identification (equations 3 to 5). With X₀ and X₁ the states before and after each step,

    F = X₁X₀ᵀ(X₀X₀ᵀ + δ²I)⁻¹.

`identify` fits one system to states. `identify_each` is its batched form, for the merges and EM.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_number
from dynseg_lab.inputs import Data, as_recordings
from dynseg_lab.linear.ridge import Ridge, StepPairs, largest_stable_radius, mean_squares
from dynseg_lab.linear.statistics import Moments
from dynseg_lab.linear.system import LinearSystem, Systems, companion

MAX_STATES = 256


def identify(states: Data, *, delta: float | None = None, offset: bool = True) -> LinearSystem:
    """Fit xₜ = F xₜ₋₁ + g to one or several sequences. No step crosses from one to the next.

    Args:
        states: (frames, n), or a list of them.
        delta: The δ of equation 5, in the data's units; 0 is the free fit of equation 4. None finds the
            smallest δ that brings max |λ| under 1.
        offset: Fit g, so that the system can settle away from the origin. The paper has none.

    Example:
        >>> dl.identify(np.array([1.0, 0.5, 0.25]), delta=0, offset=False).F
        array([[0.5]])
    """
    check_number("delta", delta, least=0, optional=True)
    steps = StepPairs.of(state_sequences(states), offset)
    count = len(steps.before)
    delta = steps.ridge.stable_delta(count) if delta is None else float(delta)
    F = steps.ridge.matrix(delta)
    residuals = steps.after - steps.before @ F.T
    Q = (residuals.T @ residuals + steps.noise()) / (count + 1)
    starts = steps.firsts - steps.firsts.mean(axis=0)
    spread = (starts.T @ starts + np.diag(mean_squares(steps.after)) + Q) / (len(starts) + 1)
    return LinearSystem(F, steps.offset(F), Q, delta, steps.firsts.mean(axis=0), spread)


@dataclass(frozen=True, eq=False)
class Prior:
    """How every system in a merge or in EM is estimated and compared.

    Attributes:
        F, delta: Equation 5 shrinks toward this matrix with this δ. The paper's is zero.
        noise, noise_frames: Q is estimated as if this many more steps had this covariance.
        spread, spread_frames: The same for the initial state.
        offset: Whether systems have an offset g.
        restarts: Whether an interval starts afresh from its system's initial state, as in equation 6, or
            continues from the frame before it.
        by_size: Whether the nearest merge weighs a distance by nᵢnⱼ/(nᵢ + nⱼ).
        position_weight: How much each frame also counts as a draw from the initial state, which then tells
            classes apart by where they sit.
    """

    F: Floats
    delta: float
    noise: Floats
    noise_frames: float
    spread: Floats
    spread_frames: float
    offset: bool = True
    restarts: bool = False
    by_size: bool = False
    position_weight: float = 0.0

    def log_density(self, systems: Systems) -> Floats:
        """Of each system, up to a constant: the likelihood of the imagined frames."""

        def imagined(covariances: Floats, seen: Floats) -> Floats:
            distance = np.einsum("cij,ji->c", np.linalg.inv(covariances), seen)
            return -0.5 * (np.linalg.slogdet(covariances)[1] + distance)

        noise, spread = imagined(systems.Q, self.noise), imagined(systems.initial_covariance, self.spread)
        return self.noise_frames * noise + self.spread_frames * spread


def identify_each(moments: Moments, prior: Prior, *, stable: bool = False) -> Systems:
    """Equation 5 for each set of moments. If `stable`, δ is raised where max |λ| would pass 1."""
    n, m = prior.F.shape
    count, mean, scatter = _about_mean(moments.steps, prior.offset)
    X0X0, X1X0 = (
        scatter[:, n:, n:] + prior.delta**2 * np.eye(m),
        scatter[:, :n, n:] + prior.delta**2 * prior.F,
    )
    F, delta = np.linalg.solve(X0X0, X1X0.mT).mT, np.full(len(moments), prior.delta)
    if stable:
        excess = np.abs(np.linalg.eigvals(companion(F))).max(axis=1) / largest_stable_radius(count.ravel())
        for c in np.flatnonzero(excess > 1):
            if m > n:  # δ would first flatten the small difference between two steps, which is the velocity.
                F[c] /= np.repeat(excess[c] ** np.arange(1, m // n + 1), n)
            else:
                ridge = Ridge.from_products(X0X0[c], X1X0[c])
                extra = ridge.stable_delta(count[c].item())
                F[c], delta[c] = ridge.matrix(extra), np.hypot(prior.delta, extra)
    to_errors = np.concatenate([np.broadcast_to(np.eye(n), (len(F), n, n)), -F], axis=2)
    g = (to_errors @ mean[..., None])[..., 0]
    Q = _shrunk(to_errors @ scatter @ to_errors.mT, count, prior.noise, prior.noise_frames)
    n_starts, initial_mean, spread = _about_mean(moments.starts, True)
    return Systems(F, g, Q, delta, initial_mean, _shrunk(spread, n_starts, prior.spread, prior.spread_frames))


def _about_mean(products: Floats, centre: bool) -> tuple[Floats, Floats, Floats]:
    """The (C, 1, 1) count, the mean and the scatter about it. Unless `centre`, the mean is taken as 0."""
    count = products[:, :1, :1]
    mean = products[:, 0, 1:] * centre / np.maximum(count[:, 0], 1e-9)
    return count, mean, products[:, 1:, 1:] - count * mean[:, :, None] * mean[:, None]


def _shrunk(scatter: Floats, count: Floats, toward: Floats, frames: float) -> Floats:
    return ((scatter + scatter.mT) / 2 + frames * toward) / (count + frames)


@dataclass(frozen=True, eq=False)
class DeltaPath:
    """The fit at each of D values of δ.

    Attributes:
        deltas: (D,).
        F, g: (D, n, n) and (D, n).
        eigenvalues: (D, n), ordered so that each column is one eigenvalue's continuous path.
        radii: (D,) max |λ|.
        errors: (D,) root mean square of the one-step error, in the data's units.
    """

    deltas: Floats
    F: Floats
    g: Floats
    eigenvalues: NDArray[np.complex128]
    radii: Floats
    errors: Floats


def delta_path(states: Data, deltas: ArrayLike | None = None, *, offset: bool = True) -> DeltaPath:
    """`identify` at every δ, from one decomposition. By default δ runs from 0 until little of F is left."""
    from scipy.optimize import linear_sum_assignment

    steps = StepPairs.of(state_sequences(states), offset)
    if deltas is None:
        largest = np.sqrt(steps.ridge.power.max(initial=0)) or 1.0
        deltas = np.append(0, largest * np.geomspace(1e-4, 3, 120))
    grid = np.asarray(deltas, dtype=np.float64)
    if grid.ndim != 1 or not len(grid) or not (np.isfinite(grid) & (grid >= 0)).all():
        raise InputError("deltas must be a list of finite numbers, none below 0.")
    matrices = np.array([steps.ridge.matrix(delta) for delta in grid])
    eigenvalues = np.linalg.eigvals(matrices).astype(np.complex128)
    for i in range(1, len(grid)):
        _, order = linear_sum_assignment(np.abs(eigenvalues[i - 1, :, None] - eigenvalues[i]) ** 2)
        eigenvalues[i] = eigenvalues[i, order]
    errors = np.sqrt([np.mean((steps.after - steps.before @ F.T) ** 2) for F in matrices])
    return DeltaPath(grid, matrices, steps.offset(matrices), eigenvalues, np.abs(eigenvalues).max(1), errors)


def state_sequences(states: Data) -> list[Floats]:
    """Checked (frames, n) arrays that hold at least one step."""
    sequences = [recording.values for recording in as_recordings(states)]
    if sequences[0].shape[1] > MAX_STATES:
        raise InputError(
            f"The states have {sequences[0].shape[1]} dimensions; the limit is {MAX_STATES}. "
            "Reduce them first with dynseg_lab.features.fit_projection."
        )
    if max(map(len, sequences)) < 2:
        raise InputError("Got single frames, and a system needs at least 2 in a row. Give a longer sequence.")
    return [np.asarray(sequence, dtype=np.float64) for sequence in sequences]
