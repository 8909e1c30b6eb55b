"""The top of a merge tree, arranged so that colours and places hold still from one level to the next."""

from functools import cached_property

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.linear import MergeTree

MOST_LEVELS = 50
"""As many systems as there are colours."""


class MergeLevels:
    """The last merges of a tree, from `top` systems, the leaves, down to one.

    In a merge the system with more frames keeps its number. Numbers count how long a system lasts, so with N
    left they are 0 to N − 1, and N − 1 is the next to be absorbed.

    Attributes:
        leaves: (K,) the leaf of each interval.
        absorbers: (top,) the system that absorbs each. The first entry means nothing.
        classes: (top + 1, top) row N is each leaf's class when N are left.
        order: The leaves as the dendrogram lists them, so that every class is one run.
    """

    def __init__(self, tree: MergeTree) -> None:
        self.tree, self.top = tree, min(len(tree), MOST_LEVELS)
        names = tree.systems(self.top)
        sizes = np.bincount(names, tree.intervals.lengths, len(tree))
        holders, absorbers, losers = np.arange(len(tree)), [], []
        for kept, absorbed in tree.pairs[len(tree) - self.top :]:
            winner, loser = holders[[kept, absorbed] if sizes[kept] >= sizes[absorbed] else [absorbed, kept]]
            holders[kept], sizes[kept] = winner, sizes[kept] + sizes[absorbed]
            absorbers.append(winner)
            losers.append(loser)
        numbers = np.zeros(len(tree), np.int64)
        numbers[losers[::-1]] = np.arange(1, self.top)
        self.leaves, self.absorbers = numbers[names], numbers[[holders[0], *absorbers[::-1]]]
        self.classes = np.tile(np.arange(self.top), (self.top + 1, 1))
        for n in range(self.top - 1, 0, -1):
            self.classes[n] = np.where(self.classes[n + 1] == n, self.absorbers[n], self.classes[n + 1])
        order = [0]
        for leaf in range(1, self.top):
            order.insert(order.index(self.absorbers[leaf]) + 1, leaf)
        self.order = np.array(order)
        self._examples = np.unique(self.leaves, return_index=True)[1]

    def labels(self, n: int) -> Ints:
        """Each interval's class when `n` are left."""
        return self.classes[n][self.leaves]

    def next_pair(self, n: int) -> list[int]:
        """The two of `n` classes that merge next, the survivor first; none if one is left."""
        return [int(self.absorbers[n - 1]), n - 1] if n > 1 else []

    def segmentations(self, n: int) -> list[Segmentation]:
        """One per sequence. A frame in an overlap goes to the earlier interval."""
        intervals = self.tree.intervals
        edges = np.flatnonzero(np.diff(intervals.sequences)) + 1
        return list(map(Segmentation, np.split(intervals.stops, edges), np.split(self.labels(n), edges)))

    def shares(self, n: int) -> Floats:
        """Each class's share of the frames."""
        return np.bincount(self.labels(n), self.tree.intervals.lengths) / self.tree.intervals.lengths.sum()

    def distances(self, n: int) -> Floats:
        """(n, n) equation 9."""
        theirs = self.tree.cut(n)[self._examples[:n]]
        return self.tree.distances(n)[np.ix_(theirs, theirs)]

    @cached_property
    def maps(self) -> dict[int, Floats]:
        """For each N, the (N, 2) MDS places of its classes, turned to resemble the map before."""
        maps, places = {}, None
        for n in range(self.top, 0, -1):
            places = self.tree.coordinates(n, places)
            maps[n] = places[self._examples[:n]]
        return maps
