"""Classes for the first pieces, and how many of them each agent gets."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, kernel
from dynseg_lab.core.intervals import owners

_MOST_PIECES_FOR_TREE = 600
_MOST_CLASSES_CHOSEN = 30
# A split that explains less than this share of an agent's activity is no evidence of another class.
_SLIGHT = 0.01


@dataclass(frozen=True, eq=False)
class Tree:
    """Ward's merges of a sample of the descriptors.

    Attributes:
        merges: The pairs that are joined in turn; the first of a pair lives on.
        gains: The share of the descriptors' energy that the first, second, ... class explains. Shares, unlike
            likelihoods, weigh words against motion alike at any frame rate and noise.
    """

    descriptors: Floats
    sample: Floats
    merges: Ints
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
            size = len(self.sample)
            centres = _centres(self.sample, owners(self.merges[: max(size - count, 0)], size))
        else:
            centres = _spread_centres(self.sample, count, rng)
        labels = _nearest(self.descriptors, centres)
        for _ in range(10):
            previous, labels = labels, _nearest(self.descriptors, _centres(self.descriptors, labels))
            if (labels == previous).all():
                break
        return labels


def _sample(n_pieces: int) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(n_pieces)[:_MOST_PIECES_FOR_TREE])


def grow_tree(descriptors: Floats) -> Tree:
    # Rounding keeps ties as ties, whatever units the data came in.
    descriptors = descriptors.round(6)
    sample = descriptors[_sample(len(descriptors))]
    merges, losses = ward_merges(sample)
    gains = np.append(len(sample) * (sample.mean(axis=0) ** 2).sum(), losses[::-1])
    return Tree(descriptors, sample, merges, gains / (gains.sum() + 1e-12))


def ward_merges(points: Floats) -> tuple[Ints, Floats]:
    """Each pair of groups that Ward's method joins, and the sum of squares that this adds.

    Importing SciPy's version would take longer than a fit.
    """
    centred = points - points.mean(axis=0)
    products = centred @ centred.T
    costs = np.maximum((np.diag(products) + np.diag(products)[:, None]) / 2 - products, 0)
    np.fill_diagonal(costs, np.inf)
    count = len(points)
    merges, losses = np.empty((count - 1, 2), np.int64), np.empty(count - 1)
    _join_cheapest(costs, np.ones(count), costs.argmin(axis=1), merges, losses)
    return merges, losses


@kernel
def _join_cheapest(costs: Floats, sizes: Floats, nearest: Ints, merges: Ints, losses: Floats) -> None:
    """A joined group is never nearer to a third than both its parts were, so most of `nearest` holds."""
    count = len(sizes)
    for merge in range(count - 1):
        kept, loss = 0, np.inf
        for i in range(count):
            if sizes[i] > 0 and costs[i, nearest[i]] < loss:
                kept, loss = i, costs[i, nearest[i]]
        absorbed = nearest[kept]
        merges[merge, 0], merges[merge, 1], losses[merge] = kept, absorbed, loss
        one, other = sizes[kept], sizes[absorbed]
        sizes[kept], sizes[absorbed] = one + other, 0.0
        for i in range(count):
            size = sizes[i]
            if size > 0:
                cost = (one + size) * costs[kept, i] + (other + size) * costs[absorbed, i] - size * loss
                costs[kept, i] = costs[i, kept] = cost / (one + other + size)
                costs[i, absorbed] = np.inf
        for i in range(count):
            if sizes[i] > 0 and (nearest[i] == kept or nearest[i] == absorbed):
                lowest = np.inf
                for j in range(count):
                    if costs[i, j] < lowest:
                        nearest[i], lowest = j, costs[i, j]


def share_classes(trees: list[Tree], total: int) -> list[int]:
    """At least one class per tree, and the rest of `total` to the splits that gain most."""
    gains = np.concatenate([tree.gains[1:] for tree in trees])
    sources = np.repeat(np.arange(len(trees)), [len(tree.gains) - 1 for tree in trees])
    best = np.argsort(-gains, kind="stable")[: max(total - len(trees), 0)]
    return [int(n) + 1 for n in np.bincount(sources[best[gains[best] > 1e-9]], minlength=len(trees))]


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
