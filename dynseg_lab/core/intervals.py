"""Runs of frames, and the groups that merging them makes."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Ints


@dataclass(frozen=True, eq=False)
class Intervals:
    """Half-open runs of frames, in order of time. Neighbours from a forward merge overlap.

    Attributes:
        sequences: Which sequence each lies in.
    """

    sequences: Ints
    starts: Ints
    stops: Ints

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    def thinned(self, most: int) -> "Intervals":
        """An even sample of at most `most`. The nearest merge is cubic, and only has to find the kinds."""
        kept = np.linspace(0, len(self) - 1, min(most, len(self))).round().astype(np.int64)
        return Intervals(self.sequences[kept], self.starts[kept], self.stops[kept])


def owners(pairs: Ints, count: int) -> Ints:
    """For each of `count` systems, the one that has absorbed it after the merges in `pairs`."""
    owner = np.arange(count)
    for kept, absorbed in pairs[::-1]:
        owner[absorbed] = owner[kept]
    return owner
