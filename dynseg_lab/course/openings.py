"""The few short mouth openings from which lesson 02 identifies one system."""

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs import Data, as_recordings


def find_openings(data: Data, count: int = 4, length: int = 5) -> list[Recording]:
    """Up to `count` runs of `length` frames in which the mouth opens most, the widest first.

    For channels, which show no mouth, they are the runs that leave the usual pose fastest.
    """
    check_count("count", count)
    check_count("length", length, least=2)
    recordings = as_recordings(data)
    if max(map(len, recordings)) < length:
        longest = max(map(len, recordings))
        raise InputError(
            f"The longest recording has {longest} frames. Ask for fewer than {length} frames each."
        )
    gains = []
    for recording in recordings:
        openness = _openness(recording)
        before = openness[: max(len(recording) - length + 1, 0)]
        # Starting closed counts as much as ending open.
        gains.append(openness[length - 1 :] - before - (before - openness.min()))
    found = []
    for _ in range(count):
        number = int(np.argmax([gain.max(initial=-np.inf) for gain in gains]))
        start = int(gains[number].argmax())
        if gains[number][start] == -np.inf:
            break
        found.append((number, start))
        reach = max(length, round(recordings[number].fps / 4))
        gains[number][max(start - reach + 1, 0) : start + reach] = -np.inf
    return [recordings[number][start : start + length] for number, start in found]


def _openness(recording: Recording) -> Floats:
    if recording.image_shape is None:
        return np.linalg.norm(recording.values - np.median(recording.values, axis=0), axis=1)
    height, width, _ = recording.image_shape
    images = recording.values.reshape(len(recording), height, width, 3)
    # Teeth and the dark between them give the middle of the picture its contrast.
    return images[:, height // 4 : -(height // 4) or None, width // 3 : -(width // 3) or None, 1].std(
        axis=(1, 2)
    )
