"""Linear systems as the states of a semi-Markov chain (section 4.2 of the paper)."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.semimarkov.durations import survival, uniform_durations


@dataclass(frozen=True, eq=False)
class Chain:
    """Which class comes when, and for how long.

    Attributes:
        initial: (C,) probabilities of the first class.
        transition: (C, C) from a segment's class to the next one's. A class follows itself to outlast K.
        durations: (C, K); column k − 1 is the probability of lasting k steps.
        grain: Every duration is a multiple of this, so that long ones cost no more than short ones.
    """

    initial: Floats
    transition: Floats
    durations: Floats
    grain: int = 1

    @classmethod
    def uniform(cls, n_classes: int, min_length: int, max_length: int) -> "Chain":
        even = np.full((n_classes, n_classes), 1 / n_classes)
        return cls(even[0], even, uniform_durations(n_classes, min_length, max_length))

    def scores(self, inside: Floats, first: Floats) -> semimarkov.Scores:
        """The engine's tables, from (blocks, C) scores inside a segment and as its first block."""
        durations = self.of_blocks().durations
        with np.errstate(divide="ignore"):
            logs = [np.log(p) for p in (self.initial, self.transition, durations, survival(durations))]
        begin, end = semimarkov.frame_sums(inside, first)
        return semimarkov.Scores(logs[0], logs[1], logs[2], logs[3], begin, end)

    def of_blocks(self) -> "Chain":
        """The same chain, counting blocks of `grain` steps."""
        return Chain(self.initial, self.transition, self.durations[:, self.grain - 1 :: self.grain])

    def stretched(self, grain: int) -> "Chain":
        """A chain over blocks of `grain` steps as one over the steps."""
        durations = np.zeros((len(self.durations), grain * self.durations.shape[1]))
        durations[:, grain - 1 :: grain] = self.durations
        return Chain(self.initial, self.transition, durations, grain)

    def keeping(self, classes: Ints) -> "Chain":
        """The chain of these classes alone, in this order."""
        initial, transition = self.initial[classes], self.transition[np.ix_(classes, classes)]
        transition /= transition.sum(axis=1, keepdims=True)
        return Chain(initial / initial.sum(), transition, self.durations[classes], self.grain)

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
