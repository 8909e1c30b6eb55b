"""Runs of frames in recordings that are laid end to end. `bounds` holds the recordings' edges."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Cuts:
    """Labelled segments that tile the recordings; none crosses from one recording to the next."""

    stops: Ints
    labels: Ints

    @property
    def lengths(self) -> Ints:
        lengths = self.stops.copy()
        lengths[1:] -= self.stops[:-1]
        return lengths

    @property
    def starts(self) -> Ints:
        return self.stops - self.lengths

    @property
    def frame_labels(self) -> Ints:
        return np.repeat(self.labels, self.lengths)

    def is_last(self, bounds: Ints) -> Bools:
        """Whether each segment ends its recording."""
        return bounds[np.searchsorted(bounds, self.stops)] == self.stops

    def between(self, first: int, stop: int) -> "Cuts":
        """The segments from one boundary to another, counted from the first."""
        inside = slice(*np.searchsorted(self.stops, [first, stop], side="right"))
        return Cuts(self.stops[inside] - first, self.labels[inside])

    def joined(self, label: int, bounds: Ints) -> "Cuts":
        """With each run of segments of class `label` as one segment."""
        matches = self.labels == label
        keep = ~(matches & np.append(matches[1:], False)) | self.is_last(bounds)
        return Cuts(self.stops[keep], self.labels[keep])

    def split(self, longest: int) -> "Cuts":
        """With each segment longer than `longest` cut into equal parts."""
        lengths = self.lengths
        parts = -(-lengths // longest)
        parent = np.repeat(np.arange(len(parts)), parts)
        remaining = np.cumsum(parts)[parent] - 1 - np.arange(len(parent))
        stops = self.stops[parent] - remaining * lengths[parent] // parts[parent]
        return Cuts(stops.astype(np.int64, copy=False), self.labels[parent])


def concatenated(parts: list[Cuts]) -> Cuts:
    offsets = np.cumsum([0] + [part.stops[-1] for part in parts[:-1]])
    stops = [part.stops + offset for part, offset in zip(parts, offsets, strict=True)]
    return Cuts(np.concatenate(stops), np.concatenate([part.labels for part in parts]))


def recording_of(frames: Ints, bounds: Ints) -> Ints:
    return np.searchsorted(bounds, frames, side="right") - 1


def covered(starts: Ints, stops: Ints, n_frames: int) -> Bools:
    """Whether each frame lies in any of the spans."""
    opened = np.bincount(starts, minlength=n_frames + 1) - np.bincount(stops, minlength=n_frames + 1)
    return np.cumsum(opened)[:n_frames] > 0


def true_runs(flags: Bools, bounds: Ints) -> tuple[Ints, Ints]:
    """The starts and stops of the runs of True."""
    edges = np.union1d(np.flatnonzero(flags[1:] != flags[:-1]) + 1, bounds)
    chosen = flags[edges[:-1]]
    return edges[:-1][chosen], edges[1:][chosen]


def bridged(starts: Ints, stops: Ints, bounds: Ints, gap: float) -> tuple[Ints, Ints]:
    """The spans, in order, with those less than `gap` apart in one recording made into one."""
    order = np.argsort(starts, kind="stable")
    starts, stops = starts[order], np.maximum.accumulate(stops[order])
    apart = (starts[1:] - stops[:-1] >= gap) | (np.diff(recording_of(starts, bounds)) > 0)
    return starts[np.append(True, apart)], stops[np.append(apart, True)]


def block_means(values: Floats, edges: Ints) -> Floats:
    """The mean of the rows from each edge to the next."""
    if len(edges) == len(values) + 1:
        return values
    return np.add.reduceat(values, edges[:-1]) / np.diff(edges)[:, None]


def block_edges(bounds: Ints, size: int) -> Ints:
    """Edges every `size` frames from each recording's start; its last block may be shorter."""
    if size == 1:
        return np.arange(bounds[-1] + 1)
    return np.concatenate([*map(np.arange, bounds[:-1], bounds[1:], [size] * len(bounds)), bounds[-1:]])
