"""Splitting a video at its scene cuts."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from dynseg_lab.video.decode import Frame

# A cut changes the picture by this share of its brightness, and by several times what the frames before did.
_LEAST_CHANGE, _SUDDEN = 0.08, 3.0
_BLANK = 2.0


def shots(frames: Iterable[Frame]) -> Iterator[Iterator[Frame]]:
    """The frames of each shot in turn. Nothing is read ahead, and a shot may be left unfinished."""
    return ((frame for _, frame in shot) for _, shot in groupby(_numbered(frames), key=lambda pair: pair[0]))


def _numbered(frames: Iterable[Frame]) -> Iterator[tuple[int, Frame]]:
    shot, before, usual = 0, None, None
    for frame in frames:
        rows, columns = ((np.arange(24) * 2 + 1) * side // 48 for side in frame.pixels.shape[:2])
        sample = frame.pixels[rows[:, None], columns].astype(np.float32)
        if not frame.damaged and sample[..., 1].std() > _BLANK:  # A dropout does not end a shot.
            if before is not None:
                change = float(np.abs(sample - before).mean() / (before.mean() + 10))
                usual = change if usual is None else usual
                shot += change > max(_LEAST_CHANGE, _SUDDEN * usual)
                usual += 0.4 * (change - usual)
            before = sample
        yield shot, frame
