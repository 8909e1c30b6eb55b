"""Plain names for the classes of a hybrid system, from what they do."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import concatenated

# In standard deviations of the opening: the change over a run that counts as a movement.
_MOVES = 0.4


def lip_names(recordings: list[Recording], found: list[Segmentation]) -> list[str]:
    """Opens, closes, held open or rest. Classes that do the same are numbered."""
    opening = [(x - np.quantile(x, 0.1)) / (x.std() or 1.0) for x in map(mouth_opening, recordings)]
    pairs = zip(opening, found, strict=True)
    changes = np.concatenate([x[one.stops - 1] - x[(one.starts - 1).clip(0)] for x, one in pairs])
    segments = concatenated(found)
    change, level = _means(changes, segments.labels), _means(np.concatenate(opening), segments.frame_labels)
    still = np.where(level > min(level.min(), _MOVES) + _MOVES, "held open", "rest")
    return _told_apart(np.select([change > _MOVES, change < -_MOVES], ["opens", "closes"], still).tolist())


def mouth_opening(recording: Recording) -> Floats:
    """For each frame, how open the mouth is, in no unit.

    Optical flow says when the lower half of the crop moves away from the upper. The change of image that
    goes with that is the direction along which each frame is then measured.
    """
    assert recording.image_shape is not None
    height, width, _ = recording.image_shape
    middle = slice(width // 4, width - width // 4)
    images = recording.values.reshape(-1, height, width, 3)[:, :, middle].mean(axis=2)
    if min(images.shape[:2]) < 2:
        return np.zeros(len(images))
    images = gaussian_filter1d(images, height / 16, axis=1)
    changes, slopes = np.diff(images, axis=0), np.gradient(images[1:] + images[:-1], axis=1)
    parting = -np.einsum("tyc,tyc,y->t", changes, slopes, np.linspace(-1, 1, height))
    return np.tensordot(images, np.tensordot(parting, changes, 1), 2)


def _means(values: Floats, labels: Ints) -> Floats:
    return np.bincount(labels, values) / np.bincount(labels)


def _told_apart(names: list[str]) -> list[str]:
    return [
        f"{name} {names[: i + 1].count(name)}" if names.count(name) > 1 else name
        for i, name in enumerate(names)
    ]
