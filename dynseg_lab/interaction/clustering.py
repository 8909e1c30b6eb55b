"""Classes for the first pieces, and how many of them each agent gets."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from dynseg_lab.arrays import Floats, Ints

_MOST_PIECES_FOR_TREE = 600
_MOST_CLASSES_CHOSEN = 30
# A split that explains less than this share of an agent's activity is no evidence of another class.
_SLIGHT = 0.01


@dataclass(frozen=True, eq=False)
class Tree:
    """Ward's merges of a sample of the descriptors.

    Attributes:
        gains: The share of the descriptors' energy that the first, second, ... class explains. Shares, unlike
            likelihoods, weigh words against motion alike at any frame rate and noise.
    """

    descriptors: Floats
    sample: Floats
    merges: Floats
    gains: Floats

    def natural_count(self) -> int:
        """The last number of classes after which the gain drops about as sharply as it ever does."""
        gains = np.append(self.gains, 0)[: min(_MOST_CLASSES_CHOSEN, max(2, 2 * len(self.sample) // 3)) + 1]
        drops = np.log((gains[:-1] + _SLIGHT) / (gains[1:] + _SLIGHT))
        drops[0] *= 0.5  # The first class only tells activity from rest.
        return int(np.flatnonzero(drops >= min(0.7 * drops.max(), drops.max()))[-1]) + 1

    def labels(self, count: int, rng: np.random.Generator | None = None) -> Ints:
        """A class per piece by k-means: from the tree's cut, or from random centres if `rng` is given."""
        if count == 1:
            return np.zeros(len(self.descriptors), np.int64)
        if rng is None:
            centres = _centres(self.sample, fcluster(self.merges, count, "maxclust") - 1)
        else:
            centres = _spread_centres(self.sample, count, rng)
        labels = _nearest(self.descriptors, centres)
        for _ in range(10):
            previous, labels = labels, _nearest(self.descriptors, _centres(self.descriptors, labels))
            if (labels == previous).all():
                break
        return labels


def average_linkage_labels(descriptors: Floats, sizes: Ints, count: int, least_size: float) -> Ints:
    """Classes of unequal size, where Ward's tree would split the common ones and lump the rare.

    The tree is cut finer until `count` branches reach `least_size`; smaller ones join the nearest of those.
    """
    descriptors, chosen = descriptors.round(6), _sample(len(descriptors))
    sample, weights = descriptors[chosen], sizes[chosen] * sizes.sum() / sizes[chosen].sum()
    if len(sample) <= count:
        return _nearest(descriptors, sample)
    merges, best, smallest = linkage(pdist(sample), "average"), chosen, -1.0
    for branches in range(count, min(len(sample), 4 * count) + 1):
        labels = fcluster(merges, branches, "maxclust") - 1
        reached = np.sort(np.bincount(labels, weights, count))[-count]
        if reached > smallest:
            best, smallest = labels, reached
        if reached >= least_size:
            break
    members = (np.argsort(-np.bincount(best, weights), kind="stable")[:count, None] == best) * weights
    return _nearest(descriptors, members @ sample / members.sum(axis=1, keepdims=True))


def distinct_count(descriptors: Floats, distance: float) -> int:
    """The number of groups that lie, on average, more than `distance` apart."""
    sample = descriptors[_sample(len(descriptors))]
    heights = linkage(pdist(sample), "average")[:, 2] if len(sample) > 1 else np.zeros(0)
    return min(int((heights > distance).sum()) + 1, _MOST_CLASSES_CHOSEN)


def _sample(n_pieces: int) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(n_pieces)[:_MOST_PIECES_FOR_TREE])


def grow_tree(descriptors: Floats) -> Tree:
    # Rounding keeps ties as ties, whatever units the data came in.
    descriptors = descriptors.round(6)
    sample = descriptors[_sample(len(descriptors))]
    merges = linkage(pdist(sample), "ward") if len(sample) > 1 else np.zeros((0, 4))
    gains = np.append(len(sample) * (sample.mean(axis=0) ** 2).sum(), merges[::-1, 2] ** 2 / 2)
    return Tree(descriptors, sample, merges, gains / (gains.sum() + 1e-12))


def share_classes(trees: list[Tree], total: int) -> list[int]:
    """At least one class per tree, and the rest of `total` to the splits that gain most."""
    gains = np.concatenate([tree.gains[1:] for tree in trees])
    owners = np.repeat(np.arange(len(trees)), [len(tree.gains) - 1 for tree in trees])
    best = np.argsort(-gains, kind="stable")[: max(total - len(trees), 0)]
    return [int(n) + 1 for n in np.bincount(owners[best[gains[best] > 1e-9]], minlength=len(trees))]


def _centres(points: Floats, labels: Ints) -> Floats:
    members = (np.unique(labels)[:, None] == labels).astype(np.float64)
    return members @ points / members.sum(axis=1, keepdims=True)


def _nearest(points: Floats, centres: Floats) -> Ints:
    return np.argmin((centres**2).sum(axis=1) - 2 * points @ centres.T, axis=1)


def _spread_centres(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++ seeding."""
    chosen = [rng.integers(len(points))]
    distances = ((points - points[chosen[0]]) ** 2).sum(axis=1)
    while len(chosen) < count and distances.sum() > 0:
        trials = rng.choice(len(points), 4, p=distances / distances.sum())
        outcomes = np.minimum(distances, ((points - points[trials, None]) ** 2).sum(axis=2))
        best = np.argmin(outcomes.sum(axis=1))
        chosen.append(trials[best])
        distances = outcomes[best]
    return points[chosen]
