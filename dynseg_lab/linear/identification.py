"""Constrained identification of one system from states (equations 3 to 5)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_number
from dynseg_lab.inputs import Data, as_recordings
from dynseg_lab.linear.ridge import Ridge
from dynseg_lab.linear.system import LinearSystem

MAX_STATES = 256


def identify(states: Data, *, delta: float | None = None, offset: bool = True) -> LinearSystem:
    """Fit xₜ = F xₜ₋₁ + g to one or several sequences. No step crosses from one to the next.

    Args:
        states: (frames, n), or a list of them.
        delta: The δ of equation 5, in the data's units; 0 is the free fit of equation 4. None finds the
            smallest δ that brings max |λ| under 1.
        offset: Fit g, so that the system can settle away from the origin. The paper has none.

    Example:
        >>> identify(np.array([1.0, 0.5, 0.25]), delta=0, offset=False).F
        array([[0.5]])
    """
    check_number("delta", delta, least=0, optional=True)
    steps = _Steps.of(state_sequences(states), offset)
    count = len(steps.before)
    delta = steps.ridge.stable_delta(count) if delta is None else float(delta)
    F = steps.ridge.matrix(delta)
    residuals = steps.after - steps.before @ F.T
    Q = (residuals.T @ residuals + steps.noise()) / (count + 1)
    starts = steps.firsts - steps.firsts.mean(axis=0)
    spread = (starts.T @ starts + np.diag(_variances(steps.after)) + Q) / (len(starts) + 1)
    return LinearSystem(F, steps.offset(F), Q, delta, steps.firsts.mean(axis=0), spread)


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

    steps = _Steps.of(state_sequences(states), offset)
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


def pooled_system(sequences: list[Floats]) -> tuple[Floats, Floats]:
    """The stable F, and the positive definite one-step covariance, of one system fitted to everything."""
    steps = _Steps.of(sequences, offset=True)
    return steps.ridge.matrix(steps.ridge.stable_delta(len(steps.before))), steps.noise()


@dataclass(frozen=True, eq=False)
class _Steps:
    """X₀ᵀ and X₁ᵀ, less their means if there is an offset."""

    before: Floats
    after: Floats
    before_mean: Floats
    after_mean: Floats
    firsts: Floats
    ridge: Ridge

    @classmethod
    def of(cls, sequences: list[Floats], offset: bool) -> "_Steps":
        before, before_mean = _centred(np.vstack([x[:-1] for x in sequences]), offset)
        after, after_mean = _centred(np.vstack([x[1:] for x in sequences]), offset)
        firsts = np.array([x[0] for x in sequences])
        return cls(before, after, before_mean, after_mean, firsts, Ridge.from_steps(before, after))

    def offset(self, F: Floats) -> Floats:
        return self.after_mean - F @ self.before_mean

    def noise(self) -> Floats:
        """The free fit's residual covariance; where the fit is exact, the size of the steps stands in."""
        residuals = self.after - self.before @ self.ridge.matrix(0).T
        scatter = residuals.T @ residuals
        spare = max(len(residuals) - len(self.ridge.power) - 1, 0)
        diagonal = (np.diag(scatter) + 1e-3 * _variances(self.after - self.before)) / (spare + 1e-3)
        return (scatter + np.diag(diagonal)) / (spare + 1)


def _centred(states: Floats, centre: bool) -> tuple[Floats, Floats]:
    if not centre:
        return states, np.zeros(states.shape[1])
    # Taking the first frame off first leaves a constant channel at exactly zero.
    shifted = states - states[0]
    return shifted - shifted.mean(axis=0), states[0] + shifted.mean(axis=0)


def _variances(values: Floats) -> Floats:
    """Mean squares; a channel that never moves borrows a sliver of the others'."""
    squares = np.mean(values**2, axis=0)
    return np.where(squares > 0, squares, 1e-6 * (squares.max() or 1.0))
