"""From a recording's frames to the states that the systems act on, and back."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.recording import Recording
from dynseg_lab.features import Projection
from dynseg_lab.features.steps import coarsen, shifted
from dynseg_lab.linear.subspace import Subspace
from dynseg_lab.linear.system import LinearSystem
from dynseg_lab.linear.weighing import Weighing

_CACHED_VALUES = 100_000


@dataclass(frozen=True, eq=False)
class Encoding:
    """Frames become components, `stride` of those are averaged, and with a learned H they become states."""

    projection: Projection
    stride: int
    subspace: Subspace | None

    def observations(self, recording: Recording) -> Floats:
        return coarsen(self.projection.transform(recording.values), self.stride)

    def states(self, observations: Floats) -> Floats:
        return observations if self.subspace is None else self.subspace.states(observations)

    def observe(self, states: Floats) -> Floats:
        return states if self.subspace is None else self.subspace.observe(states)

    def log_densities(
        self, sequences: list[Floats], systems: list[LinearSystem], restarts: bool, weighing: Weighing
    ) -> tuple[Floats, Floats]:
        """(steps, systems) densities of observations laid end to end, inside a segment and as its first.

        They are of the components, not of the states, so that models with different H can be compared.
        """
        observations = np.vstack(sequences)
        before = np.vstack([shifted(self.states(y), np.array([-1])) for y in sequences])
        F, g, Q, mean, spread = (
            np.array([getattr(system, part) for system in systems])
            for part in ("F", "g", "Q", "initial_mean", "initial_covariance")
        )
        if self.subspace is not None:
            H, R = self.subspace.H, self.subspace.R
            F, Q, spread = H @ F, H @ Q @ H.T + R, H @ spread @ H.T + R
        Q = weighing.reshaped(Q)
        inside = weighing.softened(_densities(observations, before, F, self.observe(g), Q), Q)[0]
        opens = np.full(len(inside), restarts)
        opens[np.cumsum([0, *map(len, sequences[:-1])])] = True
        placed = np.ones(len(inside), bool) if weighing.position else opens
        positions = _densities(
            observations[placed], before[placed, :0], F[..., :0], self.observe(mean), spread
        )
        inside[placed] += weighing.position * positions
        first = inside.copy()
        first[opens] = positions[opens[placed]]
        return inside, first


def _densities(observations: Floats, before: Floats, F: Floats, g: Floats, Q: Floats) -> Floats:
    roots = np.linalg.inv(np.linalg.cholesky(Q))
    count, n, _ = roots.shape
    constants = np.log(np.einsum("cii->ci", roots) / np.sqrt(2 * np.pi)).sum(axis=1)
    errors = np.concatenate([roots, -roots @ F, -roots @ g[..., None]], axis=2)
    given = np.column_stack([observations, before, np.ones(len(before))])
    squares = []
    for rows in np.array_split(given, 1 + len(given) * count * n // _CACHED_VALUES):
        white = (rows @ errors.reshape(count * n, -1).T).reshape(len(rows), count, n)
        squares.append(np.einsum("tci,tci->tc", white, white))
    return constants - 0.5 * np.vstack(squares)
