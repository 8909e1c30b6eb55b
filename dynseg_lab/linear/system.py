"""One linear dynamical system (equation 1)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynseg_lab.core.arrays import Bools, Floats, floats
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
        states = [start]
        with np.errstate(over="ignore", invalid="ignore"):  # Watching a system explode is a lesson.
            for _ in range(n_frames - 1):
                states.append(self.F @ states[-1] + self.g)
        return np.array(states)


class Systems(NamedTuple):
    """C systems at once: each field of `LinearSystem`, stacked. With several lags, F is (C, n, lags · n)."""

    F: Floats
    g: Floats
    Q: Floats
    delta: Floats
    initial_mean: Floats
    initial_covariance: Floats

    @classmethod
    def of(cls, systems: list[LinearSystem]) -> "Systems":
        return cls(*(np.array([getattr(system, name) for system in systems]) for name in cls._fields))

    def taking(self, other: "Systems", classes: Bools) -> "Systems":
        """These systems, with `other`'s in `classes`."""
        return Systems(*(np.where(classes, new.T, old.T).T for old, new in zip(self, other, strict=True)))

    def one_by_one(self) -> list[LinearSystem]:
        """With several lags, a state is that many steps, the latest first."""
        _, n, m = self.F.shape
        # Earlier steps are only copied. A trace of noise keeps the covariances positive definite.
        lags, copied = m // n, np.diag(np.arange(m) >= n) * 1e-12
        return [
            LinearSystem(
                np.array(F, order="C"),
                np.pad(g, (0, m - n)),
                np.pad(Q, (0, m - n)) + copied,
                float(delta),
                np.tile(mean, lags),
                np.tile(spread, (lags, lags)) + copied,
            )
            for F, g, Q, delta, mean, spread in zip(companion(self.F), *self[1:], strict=True)
        ]


def companion(matrices: Floats) -> Floats:
    """(C, n, lags · n) as the square matrices that also pass each step down to the next lag."""
    count, n, m = matrices.shape
    return np.concatenate([matrices, np.broadcast_to(np.eye(m - n, m), (count, m - n, m))], axis=1)
