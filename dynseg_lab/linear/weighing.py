"""How much each step's evidence counts when classes are chosen."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dynseg_lab.arrays import Floats
from dynseg_lab.linear.prior import Prior
from dynseg_lab.steps import shifted

_NEIGHBOURS = 10  # on each side
# A squared error this many times its neighbours' median is past what a Gaussian gives, in one dimension too.
_WILD = 6.0
_LEAST_USUAL = 0.05


@dataclass(frozen=True, eq=False)
class Weighing:
    """The default is the plain likelihood.

    Attributes:
        share: A factor on every step's log density. Real steps are not independent, so they overstate the
            evidence, and classes would follow every phase of a movement.
        position: The weight of each step's density under its class's initial state: where the class sits.
        errors: (n, 2n + 1) turns (xₜ, xₜ₋₁, 1) into the white error of one system for all the data. A step
            whose error is wild beside its neighbours' counts for less. None trusts every step.
    """

    share: float = 1.0
    position: float = 0.0
    errors: Floats | None = None

    def trust(self, observations: Floats) -> Floats:
        """Each step's weight, from 0 to 1, before `share`."""
        if self.errors is None or len(observations) < 2:
            return np.ones(len(observations))
        white = shifted(observations, np.array([0, -1]))[1:] @ self.errors[:, :-1].T + self.errors[:, -1]
        squares = np.mean(white**2, axis=1)
        around = sliding_window_view(np.pad(squares, _NEIGHBOURS, "symmetric"), 2 * _NEIGHBOURS + 1)
        usual = np.sort(around, axis=1)[:, _NEIGHBOURS]
        limit = _WILD * (1 + 2 / white.shape[1]) * (usual + _LEAST_USUAL * np.median(usual)) + 1e-6
        return np.append(1.0, (limit / np.maximum(squares, limit)) ** 2)


def wary_of_glitches(sequences: list[Floats], prior: Prior) -> Weighing:
    """The weighing that measures errors by the prior's first-order system."""
    mean = np.vstack(sequences).mean(axis=0)
    errors = np.column_stack([np.eye(len(mean)), -prior.F, prior.F @ mean - mean])
    return Weighing(errors=np.linalg.solve(np.linalg.cholesky(prior.noise), errors))
