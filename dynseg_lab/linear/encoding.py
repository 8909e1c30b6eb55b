"""From a recording's frames to the states that the systems act on, and back."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.arrays import Floats, floats
from dynseg_lab.features import Projection
from dynseg_lab.linear import kernels
from dynseg_lab.linear.subspace import Subspace
from dynseg_lab.linear.system import LinearSystem
from dynseg_lab.linear.timescale import coarsen
from dynseg_lab.recording import Recording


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
        self, observations: Floats, systems: list[LinearSystem], restarts: bool
    ) -> tuple[Floats, Floats]:
        """(steps, systems) densities of the observations, inside a segment and as its first.

        They are of the components, not of the states, so that models with different H can be compared.
        """
        states = self.states(observations)
        before = np.vstack([states[:1], states[:-1]])
        inside = np.column_stack([self._density(observations, before @ s.F.T + s.g, s.Q) for s in systems])
        first, opens = inside.copy(), slice(None if restarts else 1)
        for c, system in enumerate(systems):
            first[opens, c] = self._density(
                observations[opens], system.initial_mean, system.initial_covariance
            )
        return inside, first

    def _density(self, observations: Floats, mean: Floats, covariance: Floats) -> Floats:
        if self.subspace is not None:
            covariance = self.subspace.H @ covariance @ self.subspace.H.T + self.subspace.R
        root, constant = kernels.whitener(floats(covariance))
        return constant - 0.5 * np.sum(((observations - self.observe(mean)) @ root.T) ** 2, axis=1)
