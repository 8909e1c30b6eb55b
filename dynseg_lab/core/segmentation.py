"""A recording cut into labelled segments."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """Half-open segments [start, stop) that tile a recording, each with a class.

    Attributes:
        stops: The frame after each segment's last. Each segment starts where the one before stops.
        labels: The class of each segment.
        fps: The recording's rate.
        name: The recording's name.
    """

    stops: Ints
    labels: Ints
    fps: float = 1.0
    name: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "stops", np.asarray(self.stops, dtype=np.int64))
        object.__setattr__(self, "labels", np.asarray(self.labels, dtype=np.int64))
        if len(self.stops) != len(self.labels) or len(self.stops) == 0 or (self.lengths <= 0).any():
            raise InputError("A segmentation needs rising, positive stops and one label for each.")

    @classmethod
    def from_frame_labels(cls, frame_labels: ArrayLike, fps: float = 1.0, name: str = "") -> "Segmentation":
        """One segment per run of equal labels."""
        labels = np.asarray(frame_labels)
        stops = np.append(np.flatnonzero(np.diff(labels)) + 1, len(labels))
        return cls(stops, labels[stops - 1], fps, name)

    def __len__(self) -> int:
        return len(self.stops)

    def __repr__(self) -> str:
        counts = f"{len(self)} segments, {len(np.unique(self.labels))} classes, {self.n_frames} frames"
        return f"Segmentation({self.name!r}, {counts})"

    @property
    def starts(self) -> Ints:
        return np.concatenate(([0], self.stops[:-1]))

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    @property
    def n_frames(self) -> int:
        return int(self.stops[-1])

    @property
    def frame_labels(self) -> Ints:
        """The class of each frame."""
        return np.repeat(self.labels, self.lengths)

    def relabelled(self, new_labels: Ints) -> "Segmentation":
        """The same segments with class c renamed to ``new_labels[c]``."""
        return replace(self, labels=new_labels[self.labels])

    def to_frame(self) -> "pd.DataFrame":
        """One row per segment, in frames and in seconds."""
        import pandas as pd

        seconds = {"start_seconds": self.starts / self.fps, "stop_seconds": self.stops / self.fps}
        return pd.DataFrame({"start": self.starts, "stop": self.stops, "label": self.labels} | seconds)


def order_of_appearance(label_sequences: Iterable[Ints]) -> Ints:
    """The classes that occur, in the order in which they first do."""
    classes, first = np.unique(np.concatenate(list(label_sequences)), return_index=True)
    return classes[np.argsort(first)]
