"""Sufficient statistics of a segmentation. They add, so taking a recording out is a subtraction."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, kernel
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features.agent_encoder import Observations
from dynseg_lab.interaction.hyperparameters import Hyperparameters


@dataclass(frozen=True, eq=False)
class Statistics:
    """For C classes, K steps within a segment, D features and W words.

    Attributes:
        steps, sums: (C, K) and (C, K, D): how often each step was seen, and the sum of its features.
        squares: (C, D, D) the sum of the features' outer products.
        words: (C, W).
        speaking: (C, 2) silent and spoken steps.
        transitions: (C + 1, C); the last row is for a recording's first segment.
        lengths: (C, K) of the segments that do not end a recording.
    """

    steps: Floats
    sums: Floats
    squares: Floats
    words: Floats
    speaking: Floats
    transitions: Floats
    lengths: Floats

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(*map(np.add, vars(self).values(), vars(other).values()))

    def __sub__(self, other: "Statistics") -> "Statistics":
        return Statistics(*map(np.subtract, vars(self).values(), vars(other).values()))


def tally(seen: Observations, segments: Segmentation, given: Hyperparameters) -> Statistics:
    classes, longest, n_features = given.n_classes, given.longest, seen.features.shape[1]
    counts = Statistics(
        np.zeros((classes, longest)),
        np.zeros((classes, longest, n_features)),
        np.zeros((classes, n_features, n_features)),
        np.zeros((classes, given.n_words)),
        np.zeros((classes, 2)),
        np.zeros((classes + 1, classes)),
        np.zeros((classes, longest)),
    )
    _tally(
        seen.features,
        seen.speaking,
        segments.stops,
        segments.labels,
        seen.bounds,
        counts.steps,
        counts.sums,
        counts.squares,
        counts.speaking,
        counts.transitions,
        counts.lengths,
    )
    if len(seen.word_ids):
        speakers = segments.labels[np.searchsorted(segments.stops, seen.word_steps, side="right")]
        np.add.at(counts.words, (speakers, seen.word_ids), 1)
    return counts


@kernel
def _tally(
    features: Floats,
    spoken: Ints,
    stops: Ints,
    labels: Ints,
    bounds: Ints,
    steps: Floats,
    sums: Floats,
    squares: Floats,
    speaking: Floats,
    transitions: Floats,
    lengths: Floats,
) -> None:
    start, recording, previous = 0, 1, len(steps)
    n_features = features.shape[1]
    for segment in range(len(stops)):
        stop, c = stops[segment], labels[segment]
        for k in range(stop - start):
            t = start + k
            steps[c, k] += 1
            speaking[c, spoken[t]] += 1
            for i in range(n_features):
                value = features[t, i]
                sums[c, k, i] += value
                for j in range(n_features):
                    squares[c, i, j] += value * features[t, j]
        transitions[previous, c] += 1
        if stop == bounds[recording]:
            recording, previous = recording + 1, len(steps)
        else:
            lengths[c, stop - start - 1] += 1
            previous = c
        start = stop
