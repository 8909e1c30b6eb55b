"""One linear dynamical system (equation 1)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynseg_lab.core.arrays import Floats, Ints, floats, kernel
from dynseg_lab.core.errors import InputError, check_count


@dataclass(frozen=True, eq=False, repr=False)
class LinearSystem:
    """xₜ = F xₜ₋₁ + g + noise of covariance Q, from a Gaussian initial state.

    Attributes:
        F: (n, n) transition matrix.
        g: (n,) offset; zero in the paper.
        Q: (n, n) positive definite.
        delta: The δ of equation 5 that gave F.
        initial_mean, initial_covariance: (n,) and (n, n).
    """

    F: Floats
    g: Floats
    Q: Floats
    delta: float
    initial_mean: Floats
    initial_covariance: Floats

    def __repr__(self) -> str:
        return (
            f"LinearSystem({len(self.F)} states, max |λ| = {self.spectral_radius:.3f}, δ = {self.delta:.3g})"
        )

    @property
    def eigenvalues(self) -> NDArray[np.complex128]:
        """The eigenvalues of F, largest modulus first."""
        values = np.linalg.eigvals(self.F).astype(np.complex128)
        return values[np.argsort(-np.abs(values), kind="stable")]

    @property
    def spectral_radius(self) -> float:
        """max |λ|. Below 1, the system settles."""
        return float(np.abs(self.eigenvalues[0]))

    def rollout(self, x0: ArrayLike, n_frames: int) -> Floats:
        """(n_frames, n) states without noise; the first is `x0`."""
        check_count("n_frames", n_frames)
        start = floats(x0)
        if start.shape != self.g.shape:
            raise InputError(f"x0 must have the shape {self.g.shape}; got {start.shape}.")
        drive = floats(np.tile(self.g, (n_frames, 1)))
        return run_systems(floats(self.F[None]), np.zeros(n_frames, np.int64), drive, start, np.inf)


@kernel
def run_systems(matrices: Floats, labels: Ints, drive: Floats, start: Floats, reach: float) -> Floats:
    """x₀ = start, then xₜ = matrices[labels[t]] xₜ₋₁ + drive[t], drawn back to within `reach` of 0."""
    states = drive.copy()
    n = len(start)
    for i in range(n):
        states[0, i] = start[i]
    for t in range(1, len(states)):
        for i in range(n):
            for j in range(n):
                states[t, i] += matrices[labels[t], i, j] * states[t - 1, j]
        square = 0.0
        for i in range(n):
            square += states[t, i] ** 2
        if square > reach**2:
            for i in range(n):
                states[t, i] *= reach / np.sqrt(square)
    return states
