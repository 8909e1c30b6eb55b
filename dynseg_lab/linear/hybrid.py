"""Linear systems as the states of a semi-Markov chain (section 4.2 of the paper)."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import is_last
from dynseg_lab.semimarkov.durations import fit_durations, log_prior, survival, uniform_durations

# Pseudo-counts shared by each row of the transition matrix: few, so that free runs keep to what was seen.
PRIOR_TRANSITIONS = 0.1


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

    @classmethod
    def counted(
        cls, segments: Segmentation, bounds: Ints, count: int, min_length: int, max_length: int
    ) -> "Chain":
        """The chain of `count` classes that counting in `segments` gives."""
        labels, last = segments.labels, is_last(segments, bounds)
        followed = np.flatnonzero(~last)
        moves, lengths = np.zeros((count, count)), np.zeros((count, max_length))
        np.add.at(moves, (labels[followed], labels[followed + 1]), 1)
        lasted = np.clip(segments.lengths[followed], min_length, max_length)
        np.add.at(lengths, (labels[followed], lasted - 1), 1)
        firsts = np.bincount(labels[np.roll(last, 1)], minlength=count).astype(np.float64)
        return cls.uniform(count, min_length, max_length).refitted(firsts, moves, lengths)

    def refitted(self, firsts: Floats, moves: Floats, lengths: Floats) -> "Chain":
        """The M step, from the counts of first classes, transitions and lengths."""
        rows = np.vstack([firsts, moves]) + PRIOR_TRANSITIONS / len(firsts)
        rows /= rows.sum(axis=1, keepdims=True)
        return Chain(rows[0], rows[1:], fit_durations(self.durations, lengths))

    def log_prior(self) -> float:
        moves = np.log(self.initial).sum() + np.log(self.transition).sum()
        return float(PRIOR_TRANSITIONS / len(self.initial) * moves) + log_prior(self.durations)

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


def in_blocks(inside: Floats, first: Floats, edges: Ints) -> tuple[Floats, Floats]:
    """Tables of steps, inside a segment and as its first, as tables of the blocks between `edges`."""
    if len(edges) > len(inside):
        return inside, first
    blocks = np.add.reduceat(inside, edges[:-1])
    return blocks, blocks + first[edges[:-1]] - inside[edges[:-1]]


def _pick(cumulative: Floats, rng: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right"))
