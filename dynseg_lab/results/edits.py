"""Corrections by hand, as changes to one segmentation at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntFlag
from typing import Any, NamedTuple

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation


class Mark(IntFlag):
    """What was done to a segment."""

    MERGED = 1
    SPLIT = 2
    MOVED = 4
    RELABELLED = 8

    @property
    def words(self) -> str:
        return ", ".join(str(mark.name).lower() for mark in self)


class Edit(NamedTuple):
    """One call of a method of `Result`, and that in words."""

    method: str
    arguments: tuple[Any, ...]
    description: str

    @property
    def code(self) -> str:
        return f"{self.method}({', '.join(map(repr, self.arguments))})"


@dataclass(frozen=True, eq=False)
class Marked:
    """A segmentation, and each segment's `Mark`."""

    segmentation: Segmentation
    marks: Ints

    @classmethod
    def untouched(cls, segmentation: Segmentation) -> "Marked":
        return cls(segmentation, np.zeros(len(segmentation), np.int64))

    def moved(self, frame: int, to: int) -> "Marked":
        """With the boundary at `frame` moved to `to`. A neighbour that is left no frame disappears."""
        part = self.segmentation
        index = int(np.searchsorted(part.stops[:-1], frame))
        if index == len(part) - 1 or part.stops[index] != frame:
            raise InputError(f"{part.name} has no boundary at frame {frame}. Give the start of a segment.")
        if not (first := part.starts[index]) <= to <= (last := part.stops[index + 1]):
            raise InputError(f"The boundary at frame {frame} can move from {first} to {last}; got {to}.")
        stops, marks = part.stops.copy(), self.marks.copy()
        stops[index] = to
        marks[index : index + 2] |= Mark.MOVED
        return self._kept(np.diff(stops, prepend=0) > 0, stops, part.labels, marks)

    def relabelled(self, start: int, stop: int, label: int) -> "Marked":
        """With the frames from `start` to `stop` as one segment of class `label`."""
        part = self.segmentation
        if not 0 <= start < stop <= part.n_frames:
            raise InputError(f"Give a run of frames within 0 to {part.n_frames}; got {start} to {stop}.")
        stops = np.union1d(part.stops, [start, stop])
        was = np.searchsorted(part.stops, stops)
        labels, marks = part.labels[was], self.marks[was]
        marks[stops == start] |= Mark.MOVED * (start not in part.stops)
        marks[np.roll(stops == stop, 1)] |= Mark.MOVED * (stop not in part.stops)
        labels[stops == stop], marks[stops == stop] = label, Mark.RELABELLED
        return self._kept((stops > 0) & ((stops <= start) | (stops >= stop)), stops, labels, marks)

    def changed(self, change: "ClassChange", motion: Recording | None) -> "Marked":
        part, chosen = self.segmentation, change.chosen(self.segmentation, motion)
        labels = np.where(chosen, change.into, part.labels)
        marks = self.marks | chosen * int(Mark.MERGED if change.weights is None else Mark.SPLIT)
        # A boundary goes only if it stood between the two classes that are now one.
        joined = np.append((labels[:-1] == labels[1:]) & (part.labels[:-1] != part.labels[1:]), False)
        firsts = np.flatnonzero(np.append(True, ~joined[:-1]))
        marks[~joined] = np.bitwise_or.reduceat(marks, firsts)
        return self._kept(~joined, part.stops, labels, marks)

    def _kept(self, kept: Bools, stops: Ints, labels: Ints, marks: Ints) -> "Marked":
        return Marked(replace(self.segmentation, stops=stops[kept], labels=labels[kept]), marks[kept])


class ClassChange(NamedTuple):
    """Segments of class `label` go to class `into`, in a way that also applies to new recordings.

    A merge moves them all. A split moves those whose summary, times `weights`, exceeds `threshold`.
    """

    label: int
    into: int
    weights: list[float] | None = None
    threshold: float = 0.0

    def chosen(self, part: Segmentation, motion: Recording | None) -> Bools:
        chosen = part.labels == self.label
        if self.weights is None:
            return chosen
        if motion is None or _STATISTICS * motion.n_channels != len(self.weights):
            return np.zeros_like(chosen)
        chosen[chosen] = _summaries(part, motion, self.label) @ self.weights > self.threshold
        return chosen


_STATISTICS = 3


def split_in_two(parts: Sequence[tuple[Segmentation, Recording]], label: int, into: int) -> ClassChange:
    """The division of a class's segments by 2-means on their summaries. The smaller part goes to `into`."""
    from sklearn.cluster import KMeans

    parts = [(part, motion) for part, motion in parts if label in part.labels]
    if not parts:
        raise InputError(f"Class {label} has no motion to split it by. Relabel its segments instead.")
    parts = [(part, motion) for part, motion in parts if motion.n_channels == parts[0][1].n_channels]
    summaries = np.concatenate([_summaries(part, motion, label) for part, motion in parts])
    lengths = np.concatenate([part.lengths[part.labels == label] for part, _ in parts])
    spread = np.sqrt(np.mean([motion.values.var(axis=0, dtype=float) for _, motion in parts], axis=0))
    # Pixels share a unit, and scaling each by itself would blow up the still ones.
    scale = 1.0 if parts[0][1].image_shape else np.tile(np.where(spread > 0, spread, 1), _STATISTICS)
    if np.allclose((summaries - summaries[0]) / scale, 0):
        raise InputError(f"Class {label} has no two segments that differ. Relabel some frames instead.")
    clusters = KMeans(2, n_init=5, random_state=0).fit(summaries / scale, sample_weight=lengths)
    small, large = clusters.cluster_centers_[np.bincount(clusters.labels_, lengths).argsort(kind="stable")]
    threshold = float((small - large) @ (small + large) / 2)
    return ClassChange(label, into, ((small - large) / scale).tolist(), threshold)


def _summaries(part: Segmentation, motion: Recording, label: int) -> Floats:
    """For each segment of a class: each channel's mean, standard deviation and change from end to end."""
    own = part.labels == label
    pieces = (
        motion.values[start:stop] for start, stop in zip(part.starts[own], part.stops[own], strict=True)
    )
    rows = [np.concatenate([piece.mean(axis=0), piece.std(axis=0), piece[-1] - piece[0]]) for piece in pieces]
    return np.array(rows, float).reshape(-1, _STATISTICS * motion.n_channels)
