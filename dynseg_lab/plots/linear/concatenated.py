"""Several recordings laid end to end, so that one player and one time axis can show them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, Pixels
from dynseg_lab.core.recording import Recording, to_pixels
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features import Projection
from dynseg_lab.plots import theme
from dynseg_lab.plots.timeline import Timeline

_PALE = "#e0e0e0"
LEFT_MARGIN = 68
"""Pixels left of the frame in figures that are stacked over one time axis."""


@dataclass(frozen=True, eq=False)
class Concatenated:
    """The first `most` frames of some recordings, with their features.

    Attributes:
        sequences: The features of each whole recording.
        truth_names: Names for the true labels, if they are known.
    """

    recordings: list[Recording]
    projection: Projection
    sequences: list[Floats]
    most: int
    truth_names: Sequence[str] = field(default=())

    def __len__(self) -> int:
        return min(int(self.edges[-1]), self.most)

    @property
    def fps(self) -> float:
        return self.recordings[0].fps

    @property
    def is_video(self) -> bool:
        return self.projection.image_shape is not None

    @cached_property
    def edges(self) -> Ints:
        """The frame where each recording starts, then the total."""
        return np.cumsum([0, *map(len, self.recordings)])

    @cached_property
    def features(self) -> Floats:
        return self.join(self.sequences)

    @cached_property
    def images(self) -> Pixels:
        assert self.projection.image_shape is not None
        return to_pixels(self.join([one.values for one in self.recordings]), self.projection.image_shape)

    @cached_property
    def truth(self) -> Segmentation | None:
        """The true segments, if every recording has them."""
        labels = [one.truth for one in self.recordings if one.truth is not None]
        if len(labels) < len(self.recordings):
            return None
        return self.join_segments([Segmentation.from_frame_labels(one) for one in labels])

    @property
    def note(self) -> str:
        """A sentence for the status line if some frames are not shown."""
        return f" The first {self.most:,} frames are shown." if self.edges[-1] > self.most else ""

    def join(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        """One array per recording, with a row per frame, as one array for them all."""
        rooms = np.maximum(self.most - self.edges, 0)
        return np.concatenate([part[:room] for part, room in zip(parts, rooms, strict=False)])

    def join_segments(self, segmentations: Sequence[Segmentation]) -> Segmentation:
        """One segmentation per recording as one for them all."""
        stops = np.concatenate([one.lengths for one in segmentations]).cumsum()
        count = np.searchsorted(stops, len(self)) + 1
        labels = np.concatenate([one.labels for one in segmentations])
        return Segmentation(np.minimum(stops[:count], len(self)), labels[:count])


class ConcatenatedTimeline(Timeline):
    """A compact timeline in frames, with the true segments in grey on top and a line at each join."""

    def __init__(self, name: str, *, row_height: int = 20, **options: Any) -> None:
        super().__init__(seconds=False, name=name, min_border_left=LEFT_MARGIN, **options)
        self.figure.name = f"{name} figure"
        self._row_height = row_height
        self._joins = theme.source("x")
        self.figure.vspan(x="x", source=self._joins, line_color=theme.INK, line_width=1.5)
        self.first_row = self.first_bar = 0

    def show_concatenated(self, concatenated: Concatenated, rows: Mapping[str, Segmentation]) -> None:
        """Draw `rows` under the truth of `concatenated`, and mark its joins."""
        self.show_under(concatenated.truth, concatenated.truth_names, rows)
        self._joins.data = {"x": concatenated.edges[1:-1][concatenated.edges[1:-1] < len(concatenated)]}

    def show_under(
        self, truth: Segmentation | None, names: Sequence[str], rows: Mapping[str, Segmentation]
    ) -> None:
        """Draw `rows`. They begin at `first_row` of the figure and at `first_bar` of the source."""
        grey_names = {}
        self.first_row = self.first_bar = 0
        if truth is not None:
            # Negative labels are grey, which leaves the colours to the classes that were found.
            known, ranks = np.unique(truth.labels, return_inverse=True)
            given = dict(enumerate(names))
            grey_names = {
                -1 - rank: given.get(label, str(label)) for rank, label in enumerate(known.tolist())
            }
            rows = {"true": Segmentation(truth.stops, -1 - ranks), **rows}
            self.first_row, self.first_bar = 1, len(truth)
        self.show(rows, grey_names)
        # The first true class, usually rest or silence, is paler.
        self.bars.data["color"] = np.where(self.bars.data["label"] == -1, _PALE, self.bars.data["color"])
        plot = self.figure
        plot.frame_height = self._row_height * len(rows)
        plot.height = plot.frame_height + (66 if plot.title.text else 44)
