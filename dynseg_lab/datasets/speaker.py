"""A synthetic speaker: lips rendered from geometry, with the true class of every frame."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, Pixels
from dynseg_lab.core.errors import InputError, check_count, check_number
from dynseg_lab.core.limits import check_limit
from dynseg_lab.core.recording import Recording
from dynseg_lab.datasets.portrait import MouthShape, paint_face, paint_mouth
from dynseg_lab.video.geometry import CROP_SHAPE, Box


class Movement(NamedTuple):
    """A move to `target` that starts fast and settles, and how long it usually lasts."""

    name: str
    target: MouthShape
    seconds: float = 0.35


MOVEMENTS = {
    "rest": Movement("closed at rest", MouthShape(), 0.4),
    "a": Movement("opening to /a/", MouthShape(0.98, 0.72, 0.62, 0.88, 0.15), 0.34),
    "i": Movement("spreading to /i/", MouthShape(1.25, 0.36, 0.06, 0.76, 0.0), 0.39),
    "u": Movement("pursing to /u/", MouthShape(0.66, 0.22, 0.3, 1.25, 1.0)),
    "e": Movement("opening to /e/", MouthShape(1.14, 0.5, 0.3, 0.84, 0.0)),
    "o": Movement("rounding to /o/", MouthShape(0.74, 0.58, 0.7, 1.05, 0.85)),
    "tsu": Movement("pursing to /tsu/", MouthShape(0.7, 0.2, 0.08, 1.22, 0.85), 0.36),
    "m": Movement("closing", MouthShape(1.04, 0.0, 0.0, 0.66, 0.0), 0.27),
}
Utterance: TypeAlias = str | Sequence[str | MouthShape | Movement]

_WORDS = {"matsui": "a tsu i m rest", "mamamama": "a m a m a m a m rest"}
_MOST_FRAMES = 20_000
_SETTLING_SECONDS = 0.07
_TARGET_SPREAD = np.array([0.06, 0.15, 0.15, 0.06, 0.0])  # at jitter = 1, as a share of each target
_FRAME_SHAPE, _MOUTH_BOX = (240, 240), Box(84, 153, 72, 48)
_CROP_WIDTH, _CROP_TOP = 3.3, -0.8  # in half-widths of the resting mouth


@dataclass(frozen=True, eq=False)
class SyntheticVideo:
    """Whole frames of the synthetic speaker.

    Attributes:
        images: (frames, 240, 240, 3) bytes.
        box: The region that `synthetic_speaker` shows.
        truth, class_names: The class of each frame, and the name of each class.
    """

    images: Pixels
    fps: float
    box: Box
    truth: Ints
    class_names: tuple[str, ...]


def synthetic_speaker(
    utterance: Utterance = "matsui",
    repeats: int = 3,
    *,
    fps: float = 60.0,
    jitter: float = 0.12,
    noise: float = 0.01,
    random_state: int | None = 0,
) -> Recording:
    """Lip crops of a rendered speaker, with the true class of each frame in ``.truth``.

    The mouth starts at rest. The defaults give the paper's 341 frames for every seed.

    Args:
        utterance: "matsui", "mamamama", keys of `MOVEMENTS` ("a i u e o rest"), or a list of keys,
            `MouthShape` targets and `Movement` records.
        repeats: How many times it is said.
        jitter: Relative spread of the movements' durations. Targets vary a little with it.
        noise: Standard deviation of the camera's noise, where white is 1.
    """
    check_number("noise", noise, least=0)
    rng = np.random.default_rng(random_state)
    poses, truth = _articulate(utterance, repeats, fps, jitter, rng)
    height, width, _ = CROP_SHAPE
    x, y = _grid(Box(0, 0, width, height), height, width)
    planes = paint_mouth(paint_face(x, y), x, y, poses)
    planes += np.float32(noise) * rng.standard_normal(planes.shape, dtype=np.float32)
    values = np.moveaxis(planes.clip(0, 1), 0, -1).reshape(len(poses), -1)
    name = f"synthetic /{utterance}/" if isinstance(utterance, str) else "synthetic speaker"
    return Recording(values, fps, name=name, image_shape=CROP_SHAPE, truth=truth)


def synthetic_video(
    utterance: Utterance = "matsui",
    repeats: int = 3,
    *,
    fps: float = 60.0,
    jitter: float = 0.12,
    random_state: int | None = 0,
) -> SyntheticVideo:
    """The movements that `synthetic_speaker` makes with the same arguments, as noiseless whole frames."""
    rng = np.random.default_rng(random_state)
    poses, truth = _articulate(utterance, repeats, fps, jitter, rng)
    box = _MOUTH_BOX
    x, y = _grid(box, *_FRAME_SHAPE)
    face = paint_face(x, y)
    rows, columns = slice(box.y, box.y + box.height + 8), slice(box.x - 2, box.x + box.width + 2)
    images = np.repeat(_as_bytes(face), len(poses), axis=0)
    images[:, rows, columns] = _as_bytes(paint_mouth(face[..., rows, columns], x[columns], y[rows], poses))
    return SyntheticVideo(images, float(fps), box, truth, speaker_classes(utterance))


def speaker_classes(utterance: Utterance = "matsui") -> tuple[str, ...]:
    """The name of each true class of `utterance`, in the order of their labels."""
    return tuple(movement.name for movement in dict.fromkeys([MOVEMENTS["rest"], *_movements(utterance)]))


def _movements(utterance: Utterance) -> list[Movement]:
    if isinstance(utterance, str):
        keys = re.findall(r"[^\s,/]+", utterance)
        utterance = [part for key in keys for part in _WORDS.get(key, key).split()]
    movements = []
    for step in utterance:
        if isinstance(step, MouthShape):
            step = Movement("moving to " + ", ".join(f"{value:g}" for value in step), step)
        movement = MOVEMENTS.get(step) if isinstance(step, str) else step
        if not isinstance(movement, Movement):
            known = ", ".join([*_WORDS, *MOVEMENTS])
            raise InputError(f"The speaker cannot say {step!r}. Give a MouthShape or any of: {known}.")
        check_number("A mouth's width", movement.target.width, least=0.1)
        check_number("A mouth's fullness", movement.target.fullness, least=0.1)
        movements.append(movement)
    if not movements:
        raise InputError("The utterance is empty. Give at least one mouth shape, such as 'a'.")
    return movements


def _articulate(
    utterance: Utterance, repeats: int, fps: float, jitter: float, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """The pose and the class of each frame."""
    check_count("repeats", repeats)
    check_number("fps", fps, least=5)
    check_number("jitter", jitter, least=0, most=1)
    rest, said = MOVEMENTS["rest"], _movements(utterance)
    n_frames = round(fps * (rest.seconds + repeats * sum(movement.seconds for movement in said)))
    check_limit("The utterance", n_frames, _MOST_FRAMES, "frames")
    script = [rest, *said * repeats]
    classes = list(dict.fromkeys(script))
    lengths = np.array([movement.seconds for movement in script]) * rng.lognormal(0, jitter, len(script))
    stops = np.round(np.cumsum(lengths) / lengths.sum() * n_frames).astype(int)
    pose, paths, truth = np.array(rest.target), [], []
    for movement, length in zip(script, np.diff(stops, prepend=0), strict=True):
        target = movement.target * (1 + jitter * _TARGET_SPREAD * rng.standard_normal(len(pose)))
        remaining = np.exp(-np.arange(length + 1) / (fps * _SETTLING_SECONDS))
        path = target + remaining[:, None] * (pose - target)
        pose = path[-1]
        paths.append(path[1:])
        truth += [classes.index(movement)] * length
    return np.concatenate(paths), np.array(truth)


def _grid(box: Box, height: int, width: int) -> tuple[Floats, Floats]:
    """Face coordinates of the columns and rows of a frame in which `box` is the crop."""
    pixel = _CROP_WIDTH / box.width
    x = (np.arange(width, dtype=np.float32) + 0.5 - box.x) * pixel - _CROP_WIDTH / 2
    y = (np.arange(height, dtype=np.float32) + 0.5 - box.y) * pixel + _CROP_TOP
    return x, y[:, None]


def _as_bytes(planes: Floats) -> Pixels:
    return np.moveaxis((planes.clip(0, 1) * 255 + 0.5).astype(np.uint8), 0, -1)
