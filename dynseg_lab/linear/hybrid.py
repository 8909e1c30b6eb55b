"""Linear systems as the states of a semi-Markov chain (section 4.2 of the paper)."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.arrays import Floats, Ints, floats
from dynseg_lab.linear import kernels
from dynseg_lab.linear.durations import survival, uniform_durations
from dynseg_lab.linear.moments import Frames, triangle
from dynseg_lab.linear.prior import Prior
from dynseg_lab.linear.system import LinearSystem
from dynseg_lab.segmentation import Segmentation


@dataclass(frozen=True, eq=False)
class Chain:
    """Which class comes when, and for how long.

    Attributes:
        initial: (C,) probabilities of the first class.
        transition: (C, C) from a segment's class to the next one's. A class follows itself to outlast K.
        durations: (C, K); column k − 1 is the probability of lasting k steps.
    """

    initial: Floats
    transition: Floats
    durations: Floats

    @classmethod
    def uniform(cls, n_classes: int, min_length: int, max_length: int) -> "Chain":
        even = np.full((n_classes, n_classes), 1 / n_classes)
        return cls(even[0], even, uniform_durations(n_classes, min_length, max_length))

    def scores(self, inside: Floats, first: Floats) -> semimarkov.Scores:
        """The engine's tables, from (frames, C) scores inside a segment and as its first frame."""
        with np.errstate(divide="ignore"):
            logs = [
                np.log(p) for p in (self.initial, self.transition, self.durations, survival(self.durations))
            ]
        begin, end = semimarkov.frame_sums(inside, first)
        return semimarkov.Scores(logs[0], logs[1], logs[2], logs[3], begin, end)

    def all_scores(self, frames: Frames, coefficients: Floats, prior: Prior) -> list[semimarkov.Scores]:
        """The tables of each sequence under the systems with these coefficients."""
        inside, first = frames.log_densities(coefficients, prior.restarts, prior.position_weight)
        return [self.scores(*pair) for pair in zip(frames.split(inside), frames.split(first), strict=True)]

    def keeping(self, classes: Ints) -> "Chain":
        """The chain of these classes alone, in this order."""
        initial, transition = self.initial[classes], self.transition[np.ix_(classes, classes)]
        return Chain(
            initial / initial.sum(), transition / transition.sum(1, keepdims=True), self.durations[classes]
        )

    def draw(self, n_steps: int, rng: np.random.Generator, first: int) -> Segmentation:
        """A free run of classes and lengths, from the class `first`."""
        next_class, lengths = self.transition.cumsum(axis=1), self.durations.cumsum(axis=1)
        labels, stops = [first], [0]
        while True:
            stops.append(stops[-1] + 1 + _pick(lengths[labels[-1]], rng))
            if stops[-1] >= n_steps:
                return Segmentation(np.minimum(stops[1:], n_steps), np.array(labels))
            labels.append(_pick(next_class[labels[-1]], rng))


def _pick(cumulative: Floats, rng: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right"))


def coefficients_of(systems: list[LinearSystem]) -> Floats:
    """(systems, moments): a row's inner product with any moments is their log-likelihood."""
    n = len(systems[0].F)
    coefficients = np.empty((len(systems), triangle(2 * n + 1) + triangle(n + 1)))
    for system, row in zip(systems, coefficients, strict=True):
        parts = system.F, system.g, system.Q, system.initial_mean, system.initial_covariance
        F, g, Q, mean, covariance = map(floats, parts)
        kernels.write_coefficients(F, g, Q, mean, covariance, row)
    return coefficients
