"""A video as a recording of registered lip crops."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from numbers import Real
from typing import TypeAlias

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.video.bridging import assemble
from dynseg_lab.video.decode import Frame, Source, iter_frames, source_name
from dynseg_lab.video.face import RIGID, FaceTemplate, FaceTracker, detect_faces, grey, is_small
from dynseg_lab.video.geometry import CROP_SHAPE, Box, Pose, Window
from dynseg_lab.video.mouth import CROP, PORTRAIT, mouth_pose, white_balance

Region: TypeAlias = Sequence[float] | str | None
"""(x, y, width, height) in upright pixels, "frame" for the whole picture, or None to find the mouth."""

Watch: TypeAlias = Callable[[float], None]

_STUDIED_FRAMES, _STUDY_STEP = 75, 3
_REPLAY_BYTES = 40_000_000
_WHOLE, _TOO_SHORT_TO_TELL = 0.8, 10


@dataclass(frozen=True, eq=False)
class _Speaker:
    """What the first seconds of a face show: its pose when first seen, its look, and where its mouth is."""

    pose: Pose
    template: FaceTemplate
    mouth: Pose
    gains: Floats

    @property
    def box(self) -> Box:
        pose = self.pose.after(self.mouth)
        size = CROP.size * abs(pose.axis)
        corner = pose.at(CROP.corner + CROP.size / 2) - size / 2
        return Box(*(round(value) for value in (corner.real, corner.imag, size.real, size.imag)))


def locate_mouth(source: Source) -> Box:
    """The box around the mouth, with room for it to open, in the first frame that shows a face.

    Args:
        source: A video file, a folder of images, or RGB bytes (one image or a stack).
    """
    return _require(_find_speaker(iter_frames(source)), source).box


def read_video(
    source: Source, *, box: Region = None, fps: float | None = None, watch: Watch | None = None
) -> Recording:
    """The lips in `source`, 48×32 pixels a frame. Frames without a face for over a second are NaN.

    Args:
        source: A video file, a folder of images, or (frames, height, width, 3) bytes.
        box: Where to crop instead of finding the mouth. A box on a face follows the face; any other is fixed.
        fps: The true rate, if the source has none or a wrong one.
        watch: Called with the share read so far at each decoded frame. It may raise to stop the reading.
    """
    _check_region(box)
    shares: deque[float] = deque(maxlen=1)

    def decode() -> Iterator[Frame]:
        for frame in iter_frames(source):
            shares.append(frame.share)
            if watch is not None:
                watch(frame.share)
            yield frame

    frames, speaker = _replayable(decode), None
    if box is None:
        speaker = _require(_find_speaker(frames()), source)
    elif not isinstance(box, str):
        _check_overlap(box, next((frame for frame in frames() if not frame.damaged), None))
        speaker = _find_speaker(islice(frames(), _STUDIED_FRAMES), around=_window(box))
    crops = _fixed_crops(frames(), box) if speaker is None else _tracked_crops(frames(), speaker, box)
    recording = assemble(crops, source_name(source), fps)
    notes = list(recording.notes)
    if speaker is not None and box is None:
        notes.insert(0, f"Mouth found at x, y, width, height = {', '.join(map(str, speaker.box))}.")
    if shares[-1] < _WHOLE and len(recording) > _TOO_SHORT_TO_TELL:
        notes.append(
            f"The pictures end about {shares[-1]:.0%} of the way through the file; it may be damaged."
        )
    return replace(recording, notes=tuple(notes))


def _replayable(decode: Callable[[], Iterator[Frame]]) -> Callable[[], Iterator[Frame]]:
    """A way to go through the frames again and again, which decodes a short clip only once."""
    kept: list[Frame] = []
    for frame in decode():
        kept.append(frame)
        if len(kept) * frame.pixels.nbytes > _REPLAY_BYTES:
            return decode
    return lambda: iter(kept)


def _require(speaker: _Speaker | None, source: Source) -> _Speaker:
    if speaker is None:
        raise InputError(
            f"No face was found in {source_name(source)}. Give the mouth as box=(x, y, width, height), "
            'or use the whole picture with box="frame" (on the command line: --box X,Y,W,H or --box frame).'
        )
    return speaker


def _find_speaker(frames: Iterator[Frame], around: Window | None = None) -> _Speaker | None:
    """The largest face (or the one `around` a box) that can be followed. Tries grow rarer as they fail."""
    next_try, tries, frame = 0, 0, None
    for index, frame in enumerate(frames):
        if index >= next_try and not frame.damaged:
            next_try, tries = index + 1 + index // 5, tries + 1
            thorough = tries % 12 == 0
            if around is not None:
                thorough = tries == 1 and is_small(2 * around.size.real, frame)
            if (face := _choose_face(frame, around, thorough)) and (speaker := _study(frame, face, frames)):
                return speaker
    if frame and tries < 12 and around is None and (face := _choose_face(frame, None, thorough=True)):
        return _study(frame, face, frames)
    return None


def _choose_face(frame: Frame, around: Window | None, thorough: bool) -> Pose | None:
    for face in detect_faces(frame, thorough=thorough):
        if around is None or abs(face.inverse().at(around.corner + around.size / 2) - 0.25j) < 0.25:
            return face
    return None


def _study(first: Frame, pose: Pose, later: Iterator[Frame]) -> _Speaker | None:
    tracker = FaceTracker(FaceTemplate(grey(first.cut(pose, RIGID))[None]), pose)
    patches, portraits = [], []
    sample = chain([first], islice(later, _STUDY_STEP - 1, _STUDIED_FRAMES - 1, _STUDY_STEP))
    for frame in sample:
        if tracker.track(frame):
            patches.append(grey(frame.cut(tracker.pose, RIGID)))
            portraits.append(frame.cut(tracker.pose, PORTRAIT))
        elif len(patches) < 2:
            return None  # A chance likeness, which lasted a frame or two.
    portrait = np.mean(portraits, axis=0)
    return _Speaker(pose, FaceTemplate(np.array(patches)), mouth_pose(portrait), white_balance(portrait))


def _tracked_crops(
    frames: Iterable[Frame], speaker: _Speaker, box: Region
) -> Iterator[tuple[float | None, Floats | None]]:
    tracker = FaceTracker(speaker.template, speaker.pose)
    inner, window = (speaker.mouth, CROP) if box is None else (speaker.pose.inverse(), _window(box))
    for frame in frames:
        found = tracker.track(frame)
        yield frame.time, frame.cut(tracker.pose.after(inner), window) * speaker.gains if found else None


def _fixed_crops(frames: Iterable[Frame], box: Region) -> Iterator[tuple[float | None, Floats | None]]:
    for frame in frames:
        region = (0, 0, frame.size.real, frame.size.imag) if isinstance(box, str) else box
        yield frame.time, None if frame.damaged else frame.cut(Pose(), _window(region))


def _window(box: Region) -> Window:
    x, y, width, height = np.asarray(box, float)
    return Window(complex(x, y), complex(width, height), *CROP_SHAPE[:2])


def _check_region(box: Region) -> None:
    if box is None or (isinstance(box, str) and box == "frame"):
        return
    values = list(box) if isinstance(box, Iterable) else []
    numbers = [float(value) for value in values if isinstance(value, Real)]
    if not len(values) == len(numbers) == 4 or not np.isfinite(numbers).all() or min(numbers[2:]) < 2:
        raise InputError(
            f'box must be "frame", or (x, y, width, height) at least 2 pixels each way; got {box!r}.'
        )


def _check_overlap(box: Sequence[float], frame: Frame | None) -> None:
    x, y, width, height = box
    if frame and not (0 < x + width / 2 < frame.size.real and 0 < y + height / 2 < frame.size.imag):
        raise InputError(
            f"The box {tuple(box)} lies outside the picture, which is {frame.size.real:g} wide and "
            f"{frame.size.imag:g} high when upright. Give x, y, width and height in its pixels."
        )
