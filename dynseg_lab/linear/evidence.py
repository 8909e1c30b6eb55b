"""What each step says for each class."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Bools, Floats
from dynseg_lab.linear.fits import Fits
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.prior import Prior
from dynseg_lab.linear.weighing import Weighing


@dataclass(frozen=True, eq=False)
class Evidence:
    """Tables of (rows, classes).

    Attributes:
        inside, first: Weighed log densities inside a segment, and as the first row of one.
        weights: How much the row counts when its class is fitted again.
    """

    frames: Frames
    prior: Prior
    inside: Floats
    first: Floats
    weights: Floats | float

    @classmethod
    def of(cls, frames: Frames, fits: Fits, prior: Prior, weighing: Weighing) -> "Evidence":
        noises = weighing.reshaped(fits.noises)
        plain, first = frames.log_densities(fits.coefficients(noises), prior.restarts, prior.position_weight)
        inside, weights = weighing.softened(plain, noises)
        first = np.where(frames.opens(prior.restarts)[:, None], first, inside)
        return cls(frames, prior, weighing.share * inside, weighing.share * first, weights)

    def taking(self, other: "Evidence", classes: Bools) -> "Evidence":
        """These tables, with `other`'s in `classes`."""
        pairs = (other.inside, self.inside), (other.first, self.first), (other.weights, self.weights)
        return Evidence(self.frames, self.prior, *(np.where(classes, *pair) for pair in pairs))

    def likeliest(self, chain: Chain) -> Labelling:
        return Labelling.likeliest(chain.scores(self.inside, self.first), self.frames.edges)

    def posteriors(self, chain: Chain) -> list[semimarkov.Posteriors]:
        """Those of each sequence."""
        pairs = zip(self.frames.split(self.inside), self.frames.split(self.first), strict=True)
        return [semimarkov.posteriors(chain.scores(*pair)) for pair in pairs]

    def totals(self, occupied: Floats, starts: Floats) -> Floats:
        """Each class's expected log-likelihood, given the probabilities of being in it and of starting it."""
        return np.einsum("tc,tc->c", occupied - starts, self.inside) + np.einsum(
            "tc,tc->c", starts, self.first
        )

    def moments(self, occupied: Floats, starts: Floats) -> Floats:
        return self.frames.weighted(occupied, starts, self.prior, self.weights)
