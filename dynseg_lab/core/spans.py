"""Recordings laid end to end, so that one array and one `Segmentation` serve them all.

`bounds` holds their edges, from 0 to the total length. No segment crosses one.
"""

from collections.abc import Sequence, Sized
from itertools import pairwise

import numpy as np

from dynseg_lab.core.arrays import Bools, Ints
from dynseg_lab.core.segmentation import Segmentation


def bounds_of(sequences: Sequence[Sized]) -> Ints:
    return np.cumsum([0, *map(len, sequences)])


def recording_of(frames: Ints, bounds: Ints) -> Ints:
    """Which recording each frame lies in."""
    return np.searchsorted(bounds, frames, side="right") - 1


def block_edges(bounds: Ints, size: int) -> Ints:
    """Edges every `size` frames from each recording's start; its last block may be shorter."""
    return np.concatenate([*(np.arange(start, stop, size) for start, stop in pairwise(bounds)), bounds[-1:]])


def is_last(segments: Segmentation, bounds: Ints) -> Bools:
    """Whether each segment ends its recording."""
    return bounds[np.searchsorted(bounds, segments.stops)] == segments.stops


def runs(segments: Segmentation, bounds: Ints, label: int | None = None) -> Segmentation:
    """One segment for each run of a class; with `label`, of that class alone."""
    labels = segments.labels
    keep = is_last(segments, bounds)
    keep[:-1] |= labels[1:] != labels[:-1]
    if label is not None:
        keep |= labels != label
    return Segmentation(segments.stops[keep], labels[keep])


def runs_of_labels(frame_labels: Ints, bounds: Ints) -> Segmentation:
    return runs(Segmentation(np.arange(1, len(frame_labels) + 1), frame_labels), bounds)


def split_longer(segments: Segmentation, longest: int) -> Segmentation:
    """Each segment as the fewest equal parts of at most `longest` frames."""
    lengths = segments.lengths
    parts = -(-lengths // longest)
    parent = np.repeat(np.arange(len(parts)), parts)
    remaining = np.cumsum(parts)[parent] - 1 - np.arange(len(parent))
    stops = (segments.stops[parent] - remaining * lengths[parent] // parts[parent]).astype(np.int64)
    return Segmentation(stops, segments.labels[parent])


def compacted(segments: Segmentation) -> Segmentation:
    """The classes numbered without gaps."""
    return Segmentation(segments.stops, np.unique(segments.labels, return_inverse=True)[1])


def divided(segments: Segmentation, bounds: Ints) -> list[Segmentation]:
    """One segmentation for each recording."""
    firsts = np.searchsorted(segments.stops, bounds, side="right")
    return [
        Segmentation(segments.stops[first:stop] - start, segments.labels[first:stop])
        for (first, stop), start in zip(pairwise(firsts), bounds, strict=False)
    ]


def concatenated(parts: Sequence[Segmentation]) -> Segmentation:
    """The reverse of `divided`."""
    offsets = np.cumsum([0, *(part.n_frames for part in parts)])
    stops = [part.stops + offset for part, offset in zip(parts, offsets, strict=False)]
    return Segmentation(np.concatenate(stops), np.concatenate([part.labels for part in parts]))


def covered(starts: Ints, stops: Ints, n_frames: int) -> Bools:
    """Whether each frame lies in any of the spans."""
    opened = np.bincount(starts, minlength=n_frames + 1) - np.bincount(stops, minlength=n_frames + 1)
    return np.cumsum(opened)[:n_frames] > 0
