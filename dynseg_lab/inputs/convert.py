"""Arrays, DataFrames and lists of them as finite recordings with the same channels and rate."""

import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from dynseg_lab.core.agents import Agent, Interaction
from dynseg_lab.core.errors import InputError, check_count, check_number
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording, with_shared_truth
from dynseg_lab.inputs.body import centre_if_wandering, centred_like, is_centred
from dynseg_lab.inputs.clock import clock_at
from dynseg_lab.inputs.gaps import check_complete, mend

Data: TypeAlias = Any
"""A Recording, an array, a DataFrame, or a list of them."""

NO_RATE = 1.0
_RATE_TOLERANCE = 0.05
_LARGEST_VALUE = 1e100  # Sums of squares must not overflow.


def as_recordings(data: Data) -> list[Recording]:
    """Named, finite recordings that share their channels and rate. The caller's data is never changed.

    Pose tracks that wander come back body-centred.
    """
    recordings = _convert(data)
    first = recordings[0]
    check_size("The data", sum(map(len, recordings)), first.n_channels)
    for recording in recordings:
        check_complete(recording)
        if not recording.image_shape and (size := np.abs(recording.values).max()) > _LARGEST_VALUE:
            raise InputError(
                f"{recording.name} holds a value of {size:g}; the limit is {_LARGEST_VALUE:g}. If it stands "
                "for a missing value, replace it with NaN; otherwise use larger units."
            )
    recordings = centre_if_wandering(recordings)
    named = next((recording for recording in recordings if recording.channels), recordings[0])
    timed = next((recording for recording in recordings if recording.has_rate), first)
    _check_rates(recordings, timed.fps, timed.name)
    return match_channels(recordings, named.channels, named.n_channels, owner=named.name)


def as_items(data: Data) -> list[Any]:
    """Whatever any model takes, as a list: interactions or agents as they are, and all else as recordings."""
    items = list(data) if isinstance(data, list | tuple) else [data]
    return (
        items
        if items and all(isinstance(item, Interaction | Agent) for item in items)
        else as_recordings(data)
    )


def agents_of(item: Recording | Agent | Interaction) -> dict[str, Agent]:
    """The agents of an item, under the names that its segmentations have: "" if there is only one."""
    if isinstance(item, Interaction):
        return {agent.name: agent for agent in item.agents}
    return {"": item if isinstance(item, Agent) else Agent(item.name, item)}


def match_channels(
    recordings: list[Recording],
    channels: tuple[str, ...],
    n_channels: int,
    *,
    fps: float | None = None,
    owner: str = "the model",
) -> list[Recording]:
    """The recordings with the channels that `owner` has, in its order. Another rate than `fps` is refused.

    Channels are matched by name where both sides have names, and by position otherwise.
    """
    if fps is not None and fps != NO_RATE:
        _check_rates(recordings, fps, owner)
    return [_matched(recording, tuple(channels), n_channels, owner) for recording in recordings]


def mend_gaps(data: Data, max_gap: int) -> list[Recording]:
    """Fill gaps (NaN, infinity) of up to `max_gap` frames linearly, and split recordings at longer ones.

    A piece is named like ``walk.csv[120:400]`` and knows its ``start_time``. ``notes`` says what was done.
    """
    check_count("max_gap", max_gap, least=0)
    return [piece for recording in _convert(data) for piece in mend(recording, max_gap)]


def resample(data: Data, fps: float) -> list[Recording]:
    """A list of the recordings at `fps` frames per second, interpolated linearly. Models take it as it is."""
    check_number("fps", fps, least=1e-9)
    return [_at_rate(recording, fps) for recording in _convert(data)]


def same_rate(fps: float, other: float) -> bool:
    """Whether a frame means the same at both rates. A source without a rate agrees with any."""
    return NO_RATE in (fps, other) or abs(fps / other - 1) <= _RATE_TOLERANCE


def runs_at(recording: Recording, fps: float) -> bool:
    """Like `same_rate`, but both rates may be a stated one frame per second."""
    return not recording.has_rate or abs(recording.fps / fps - 1) <= _RATE_TOLERANCE


def _at_rate(recording: Recording, fps: float) -> Recording:
    if recording.fps == fps:
        return recording
    clock = clock_at(fps, recording.times, recording.name, recording.n_channels)
    truth = None if recording.truth is None else clock.labels(np.asarray(recording.truth))
    notes = (*recording.notes, f"Resampled from {recording.fps:g} to {fps:g} fps.")
    return replace(recording, values=clock.values(recording.values), fps=fps, truth=truth, notes=notes)


def _convert(data: Data) -> list[Recording]:
    items = _flattened(data) if isinstance(data, list | tuple) else [data]
    if not items:
        raise InputError("No recordings were given.")
    rows = isinstance(items[0], list | tuple) and len(items[0]) and isinstance(items[0][0], Real)
    if isinstance(items[0], Real) or rows:  # One recording, written as plain lists.
        items = [items]
    return with_shared_truth([_as_recording(item, f"recording {n}") for n, item in enumerate(items, 1)])


def _flattened(items: Sequence[Any]) -> list[Any]:
    """`resample`, `mend_gaps` and `read_recordings` give lists, which may stand in a list of recordings."""

    def holds_recordings(item: Any) -> bool:
        return isinstance(item, list | tuple) and bool(item) and isinstance(item[0], Recording)

    return [one for item in items for one in (item if holds_recordings(item) else [item])]


def _as_recording(item: Any, name: str) -> Recording:
    if isinstance(item, Recording):
        return item if item.name else replace(item, name=name)
    if isinstance(item, str | os.PathLike):
        raise InputError(
            f"Got the path {os.fspath(item)!r} in place of data. Read it with dl.read_recording."
        )
    if hasattr(item, "iloc"):
        from dynseg_lab.inputs.columns import frame_as_table, table_as_recording

        return table_as_recording(frame_as_table(item.to_frame() if item.ndim == 1 else item, name))
    try:
        values = np.ma.filled(item.astype(float), np.nan) if np.ma.isMaskedArray(item) else np.asarray(item)
    except ValueError as error:
        raise InputError(f"The rows of {name} differ in length. Give a (frames, channels) array.") from error
    if values.ndim == 0:
        raise InputError(f"Expected a Recording, an array or a DataFrame; got a {type(item).__name__}.")
    return Recording(values, name=name)


def _check_rates(recordings: list[Recording], fps: float, owner: str) -> None:
    for recording in recordings:
        if not runs_at(recording, fps):
            raise InputError(
                f"{recording.name} has {recording.fps:g} frames per second; {owner} has {fps:g}. "
                f"A model counts frames, so it needs one rate: use dl.resample(data, {fps:g})."
            )


def _matched(recording: Recording, channels: tuple[str, ...], n_channels: int, owner: str) -> Recording:
    recording = centred_like(recording, channels)
    own = recording.channels
    if own and channels and own != channels:
        if set(own) != set(channels) and is_centred(own) != is_centred(channels):
            centred, other = (recording.name, owner) if is_centred(own) else (owner, recording.name)
            raise InputError(
                f"The channels of {centred} are body-centred, and those of {other} are not. Read all files "
                'with the same pose=, "body" or "arena".'
            )
        if sorted(own) != sorted(channels) or len(set(own)) < len(own):
            raise InputError(
                f"{recording.name} has the {len(own)} channels {_some(own, channels)}; {owner} has the "
                f"{len(channels)} channels {_some(channels, own)}. They must be the same: rename "
                "them, or choose the shared ones with columns= (--columns on the command line)."
            )
        order = [own.index(channel) for channel in channels]
        return replace(recording, values=recording.values[:, order], channels=channels)
    if recording.n_channels != n_channels:
        content = "lip images" if recording.image_shape else f"{recording.n_channels} channels"
        raise InputError(
            f"{recording.name} has {content}; {owner} has {n_channels} channels. They must be the same: give "
            "recordings of one kind, each shaped (frames, channels), and choose the shared columns."
        )
    return replace(recording, channels=channels) if channels and not own else recording


def _some(names: tuple[str, ...], others: tuple[str, ...]) -> str:
    """A few of `names`, first those that `others` lacks."""
    shown = sorted(names, key=lambda name: name in others)[:8]
    return ", ".join(map(repr, shown)) + ", …" * (len(names) > 8)
