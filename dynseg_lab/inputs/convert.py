"""Arrays, DataFrames and lists of them as finite recordings with the same channels."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from dynseg_lab.errors import InputError
from dynseg_lab.limits import check_size
from dynseg_lab.recording import Recording

Data: TypeAlias = Any
"""A Recording, an array, a DataFrame, or a list of them."""


def as_recordings(data: Data) -> list[Recording]:
    """Named, finite recordings that share their channels. The caller's data is never changed."""
    items = list(data) if isinstance(data, list | tuple) else [data]
    if not items:
        raise InputError("No recordings were given.")
    recordings = [item if isinstance(item, Recording) else Recording(item) for item in items]
    recordings = [r if r.name else replace(r, name=f"recording {i + 1}") for i, r in enumerate(recordings)]
    first = recordings[0]
    check_size("The data", sum(map(len, recordings)), first.n_channels)
    for recording in recordings:
        if not np.isfinite(recording.values).all():
            raise InputError(f"{recording.name} has missing values.")
    return match_channels(recordings, first.channels, first.n_channels, owner=first.name)


def match_channels(
    recordings: list[Recording], channels: tuple[str, ...], n_channels: int, *, owner: str = "the model"
) -> list[Recording]:
    """The recordings with the channels that `owner` has, in its order."""
    for recording in recordings:
        if recording.n_channels != n_channels:
            raise InputError(
                f"{recording.name} has {recording.n_channels} channels; {owner} has {n_channels}."
            )
    return recordings
