"""How much each step's evidence counts when classes are chosen."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.features.steps import shifted, trust
from dynseg_lab.linear.prior import Prior

_TAIL_DEVIATIONS, _SHARED_SHAPE = 1.5, 0.4


@dataclass(frozen=True, eq=False)
class Weighing:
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

    def trust(self, observations: Floats) -> Floats:
        """Each step's weight, from 0 to 1, before `share`."""
        if self.errors is None or len(observations) < 2:
            return np.ones(len(observations))
        white = shifted(observations, np.array([0, -1]))[1:] @ self.errors[:, :-1].T + self.errors[:, -1]
        return np.append(1.0, trust(white))


def wary_of_glitches(sequences: list[Floats], prior: Prior) -> Weighing:
    """The weighing that measures errors by the prior's first-order system."""
    mean = np.vstack(sequences).mean(axis=0)
    errors = np.column_stack([np.eye(len(mean)), -prior.F, prior.F @ mean - mean])
    return Weighing(errors=np.linalg.solve(np.linalg.cholesky(prior.noise), errors))


def wary_of_noise(prior: Prior) -> Weighing:
    """The weighing with a tail past the usual errors, and part of the pooled noise's shape."""
    n = len(prior.noise)
    return Weighing(
        tail=n / 2 + _TAIL_DEVIATIONS * np.sqrt(n / 2), shape=prior.noise, shape_share=_SHARED_SHAPE
    )
