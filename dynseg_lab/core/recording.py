"""A multichannel time series on a regular clock."""

from dataclasses import dataclass, field, replace

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, Pixels
from dynseg_lab.core.errors import InputError, check_number
from dynseg_lab.core.limits import check_size

UNLABELLED = -1
"""In `Recording.truth`, a frame without a label. Every score leaves such frames out."""


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Frames of one movement. Frame i is at time i / fps.

    Attributes:
        values: (frames, channels). For video, each row is a flattened RGB image from 0 to 1.
        fps: Frames per second; 1 when the source gives no rate, so that times count frames.
        channels: One name per column, or empty if they have none.
        name: Usually the file's name.
        image_shape: (height, width, 3) when the rows are images.
        truth: A true label per frame, if known, or `UNLABELLED`. It is for scoring, and no model reads it.
        truth_names: The source's own text for each label in `truth`; empty if the numbers are its own.
        notes: What the reader did to the source, such as columns dropped or frames bridged.
        start_time: The time of frame 0 on the source's own clock, in seconds.
        has_rate: Whether times are seconds, and not a count of frames. True at every rate but 1, where
            it says whether the source stated that rate.
        bodies: For a pose track, the individuals whose names begin their channels' names, or ("",) for a
            single body. If they wander, models see the channels body-centred.
        gap_cause: Why frames are missing, if the source says, as in "has a jump in its clock".
    """

    values: Floats
    fps: float = 1.0
    channels: tuple[str, ...] = field(default=(), kw_only=True)
    name: str = field(default="", kw_only=True)
    image_shape: tuple[int, int, int] | None = field(default=None, kw_only=True)
    truth: Ints | None = field(default=None, kw_only=True)
    truth_names: tuple[str, ...] = field(default=(), kw_only=True)
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    start_time: float = field(default=0.0, kw_only=True)
    has_rate: bool = field(default=False, kw_only=True)
    bodies: tuple[str, ...] = field(default=(), kw_only=True)
    gap_cause: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        values = np.asarray(self.values)
        title = self.name or "The recording"
        if values.dtype.kind not in "fiub":
            raise InputError(f"{title} must hold real numbers; got values of type {values.dtype}.")
        if values.ndim not in (1, 2) or values.size == 0:
            raise InputError(f"{title} must have the shape (frames, channels); got {values.shape}.")
        values = values.reshape(len(values), -1)
        check_size(title, *values.shape)
        check_number("fps", self.fps, least=1e-9)
        if self.channels and len(self.channels) != values.shape[1]:
            raise InputError(f"{title} has {values.shape[1]} channels but {len(self.channels)} names.")
        if self.truth is not None and len(self.truth) != len(values):
            raise InputError(f"{title} has {len(values)} frames but {len(self.truth)} true labels.")
        # Images are large and have 8 bits of information per value.
        precision = np.float64 if self.image_shape is None else np.float32
        object.__setattr__(self, "values", values.astype(precision, copy=False))
        object.__setattr__(self, "fps", float(self.fps))
        object.__setattr__(self, "has_rate", bool(self.has_rate or self.fps != 1))
        object.__setattr__(self, "channels", tuple(self.channels))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, frames: slice) -> "Recording":
        """A run of frames, as in ``clip[10:40]``."""
        truth = None if self.truth is None else self.truth[frames]
        first, _, step = frames.indices(len(self))
        fps, start_time = self.fps / abs(step) if self.has_rate else 1.0, self.start_time + first / self.fps
        return replace(self, values=self.values[frames], fps=fps, truth=truth, start_time=start_time)

    def __repr__(self) -> str:
        content = f"{self.n_channels} channels"
        if self.image_shape:
            content = f"{self.image_shape[1]}×{self.image_shape[0]} images"
        return f"Recording({self.name!r}, {len(self)} frames, {content}, {self.fps:g} fps)"

    @property
    def n_channels(self) -> int:
        return int(self.values.shape[1])

    @property
    def duration(self) -> float:
        """Length in seconds."""
        return len(self) / self.fps

    @property
    def times(self) -> Floats:
        """The time of each frame, in seconds."""
        return np.arange(len(self)) / self.fps

    def truth_name(self, label: int) -> str:
        """A label of `truth` as the source wrote it, or "unlabelled"."""
        if label == UNLABELLED:
            return "unlabelled"
        return self.truth_names[label] if self.truth_names else str(label)

    @property
    def images(self) -> Pixels:
        """The frames as (frames, height, width, 3) bytes."""
        if self.image_shape is None:
            raise InputError(f"{self.name or 'This recording'} holds channels, not images.")
        return to_pixels(self.values, self.image_shape)


def with_shared_truth(recordings: list[Recording]) -> list[Recording]:
    """The recordings with one number for each label that was text. Each file counts its own from 0."""
    if len({recording.truth_names for recording in recordings if recording.truth is not None}) < 2:
        return recordings
    numbers: dict[str, int] = {}

    def renumbered(one: Recording) -> Ints:
        own, positions = np.unique(np.asarray(one.truth), return_inverse=True)
        shared = [
            UNLABELLED if label == UNLABELLED else numbers.setdefault(one.truth_name(label), len(numbers))
            for label in own
        ]
        return np.array(shared)[positions]

    truths = [None if one.truth is None else renumbered(one) for one in recordings]
    return [
        one if truth is None else replace(one, truth=truth, truth_names=tuple(numbers))
        for one, truth in zip(recordings, truths, strict=True)
    ]


def to_pixels(values: Floats, image_shape: tuple[int, int, int]) -> Pixels:
    """Rows from 0 to 1 as byte images. The scale is fixed, so a diverging system saturates."""
    return (np.clip(values, 0, 1) * 255 + 0.5).astype(np.uint8).reshape(*values.shape[:-1], *image_shape)
