"""How much each step's likelihood counts when classes compete. The paper has the plain likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from dynseg_lab.core.arrays import Floats
from dynseg_lab.features.steps import shifted

# Saved models predict with these three, so they belong to the file format. A squared error this many times
# the median of those around it is past what a Gaussian gives, in one dimension too.
_WILD, _AROUND, _LEAST_USUAL = 6.0, 21, 0.05


@dataclass(frozen=True, eq=False)
class Tempering:
    """The default is the plain likelihood.

    Attributes:
        share: A factor on every step's log density. Real steps are not independent, so they overstate the
            evidence, and classes would follow every phase of a movement.
        position: The weight of each step's density under its class's initial state: where the class sits.
        errors: (n, 2n + 1) turns (xₜ, xₜ₋₁, 1) into the white error of one system for all the data. A step
            whose error is wild beside its neighbours' counts for less. None trusts every step.
        tail: Nats below its peak past which a step's density falls as a power, and no longer as a Gaussian.
        shape, shape_share: This share of each Q is replaced by `shape`, scaled to match. Where the noise
            turns with the body, classes could otherwise gain more from the heading than from the movement.
    """

    share: float = 1.0
    position: float = 0.0
    errors: Floats | None = None
    tail: float | None = None
    shape: Floats | None = None
    shape_share: float = 0.0

    def reshaped(self, noises: Floats) -> Floats:
        """The (C, n, n) covariances by which steps are judged, in place of `noises`."""
        if self.shape is None:
            return noises
        factors = np.einsum("ij,cij->c", np.linalg.inv(self.shape), noises) / len(self.shape)
        return noises + self.shape_share * (factors[:, None, None] * self.shape - noises)

    def softened(self, densities: Floats, noises: Floats) -> tuple[Floats, Floats | float]:
        """(steps, C) Gaussian log densities with the heavy tail, and each step's weight in a new fit."""
        if self.tail is None:
            return densities, 1.0
        peaks = -0.5 * np.linalg.slogdet(2 * np.pi * noises)[1]
        excess = np.maximum((peaks - densities) / self.tail, 1.0)
        return densities + self.tail * (excess - 1 - np.log(excess)), 1 / excess

    def robust_weights(self, observations: Floats) -> Floats:
        """Each step's weight, from 0 to 1, before `share`."""
        if self.errors is None or len(observations) < 2:
            return np.ones(len(observations))
        white = shifted(observations, np.array([0, -1]))[1:] @ self.errors[:, :-1].T + self.errors[:, -1]
        squares = np.mean(white**2, axis=1)
        usual = median_filter(squares, _AROUND, mode="reflect")
        limit = _WILD * (1 + 2 / white.shape[1]) * (usual + _LEAST_USUAL * np.median(usual)) + 1e-6
        return np.append(1.0, (limit / np.maximum(squares, limit)) ** 2)
