"""The segments of several sequences that are laid end to end."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.core.intervals import Intervals
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.prior import Prior


@dataclass(frozen=True, eq=False)
class Labelling:
    """Segments that tile the rows. Each of `edges`, where a sequence ends, is also one of `stops`."""

    stops: Ints
    labels: Ints
    edges: Ints

    @classmethod
    def likeliest(cls, scores: semimarkov.Scores, edges: Ints) -> "Labelling":
        stops, labels, _ = semimarkov.draw_each(scores, edges, None)
        return cls(stops, labels, edges)

    @classmethod
    def of_rows(cls, labels: list[Ints]) -> "Labelling":
        """From a label for each row of each sequence."""
        edges = np.cumsum([0, *map(len, labels)])
        return cls(np.arange(1, edges[-1] + 1), np.concatenate(labels), edges).runs()

    @property
    def starts(self) -> Ints:
        return np.append(0, self.stops[:-1])

    @property
    def sequences(self) -> Ints:
        """Which sequence each segment lies in."""
        return np.searchsorted(self.edges, self.stops) - 1

    @property
    def last(self) -> Bools:
        """Whether each segment ends its sequence."""
        return self.stops == self.edges[self.sequences + 1]

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def n_switches(self) -> int:
        return int(np.count_nonzero(np.diff(self.labels)[~self.last[:-1]]))

    @property
    def n_runs(self) -> int:
        return self.n_switches + len(self.edges) - 1

    @property
    def least_shared(self) -> int:
        """In how few sequences a class occurs."""
        return int(np.bincount(np.unique([self.labels, self.sequences], axis=1)[0]).min())

    def row_labels(self) -> Ints:
        return np.repeat(self.labels, self.stops - self.starts)

    def compacted(self) -> "Labelling":
        """The classes numbered without gaps."""
        return replace(self, labels=np.unique(self.labels, return_inverse=True)[1])

    def runs(self) -> "Labelling":
        """One segment for each run of a class."""
        ends = self.last | (np.diff(self.labels, append=-1) != 0)
        return Labelling(self.stops[ends], self.labels[ends], self.edges)

    def rechunked(self, longest: int) -> "Labelling":
        """Each run as the fewest equal segments of at most `longest` rows."""
        runs = self.runs()
        pieces = -(-(runs.stops - runs.starts) // longest)
        run = np.repeat(np.arange(len(pieces)), pieces)
        left = (np.cumsum(pieces)[run] - 1 - np.arange(len(run))) / pieces[run]
        stops = runs.stops[run] - left * (runs.stops - runs.starts)[run]
        return Labelling(stops.round().astype(np.int64), runs.labels[run], self.edges)

    def intervals(self, frames: Frames) -> Intervals:
        """The segments in steps of their own sequences."""
        shift = frames.bounds[self.edges[self.sequences]]
        return Intervals(
            self.sequences, frames.bounds[self.starts] - shift, frames.bounds[self.stops] - shift
        )

    def moments(self, frames: Frames, prior: Prior) -> Floats:
        return frames.of_spans(self.starts, self.stops, self.labels, prior)

    def segmentations(self) -> list[Segmentation]:
        firsts = np.searchsorted(self.stops, self.edges, side="right")
        return [
            Segmentation(self.stops[a:b] - edge, self.labels[a:b])
            for (a, b), edge in zip(pairwise(firsts), self.edges, strict=False)
        ]
