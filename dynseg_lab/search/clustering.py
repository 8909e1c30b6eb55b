"""The one agglomeration and the one k-means, both SciPy's."""

import numpy as np
from scipy.cluster import hierarchy, vq
from scipy.spatial import distance

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.search.constants import KMEANS_ROUNDS, MOST_POINTS_FOR_WARD


class WardTree:
    """Ward's merges of (points, n), or of an even sample of them if they are many.

    Attributes:
        gains: The sum of squares that the second, third, ... cluster explains.
    """

    def __init__(self, points: Floats) -> None:
        # Rounding keeps ties as ties, whatever units the data came in.
        self.points = points.round(6)
        chosen = np.random.default_rng(0).permutation(len(points))[:MOST_POINTS_FOR_WARD]
        self._sample = self.points[np.sort(chosen)]
        self._linkage = hierarchy.ward(distance.pdist(self._sample)) if len(points) > 1 else np.empty((0, 4))
        self.gains = self._linkage[::-1, 2] ** 2 / 2

    def cut(self, count: int) -> Ints:
        """Each point's cluster, of at most `count`. Points outside the sample join the nearest centre."""
        if min(count, len(self.points)) == 1:
            return np.zeros(len(self.points), np.int64)
        labels = hierarchy.fcluster(self._linkage, count, "maxclust").astype(np.int64) - 1
        if len(labels) < len(self.points):
            return kmeans(self.points, centres_of(self._sample, labels), rounds=1)
        return labels

    def kmeans(self, count: int) -> Ints:
        """The cut, improved by k-means. It needs no random start."""
        return kmeans(self.points, centres_of(self.points, self.cut(count)))


def average_linkage(points: Floats, factors: Floats, counts: list[int]) -> list[Ints]:
    """Each point's cluster at each of `counts`, with the squared distance of each pair times its factor."""
    products = points @ points.T
    squares = np.maximum(np.add.outer(np.diag(products), np.diag(products)) - 2 * products, 0).round(9)
    tree = hierarchy.average(np.sqrt(distance.squareform(squares * factors, checks=False)))
    return [hierarchy.fcluster(tree, count, "maxclust").astype(np.int64) - 1 for count in counts]


def kmeans(points: Floats, centres: Floats, rounds: int = KMEANS_ROUNDS) -> Ints:
    """Each point's cluster after some rounds from `centres`. Clusters that empty are dropped."""
    labels = vq.vq(points, centres, check_finite=False)[0]
    for _ in range(rounds - 1):
        previous, labels = labels, vq.vq(points, centres_of(points, labels), check_finite=False)[0]
        if (labels == previous).all():
            break
    return np.unique(labels, return_inverse=True)[1]


def centres_of(points: Floats, labels: Ints) -> Floats:
    members = (np.flatnonzero(np.bincount(labels))[:, None] == labels).astype(np.float64)
    return members @ points / members.sum(axis=1, keepdims=True)
