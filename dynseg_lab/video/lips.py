"""A video as a recording of registered lip crops."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Real
from typing import TypeAlias

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.recording import Recording
from dynseg_lab.video.bridging import assemble
from dynseg_lab.video.decode import Frame, Source, iter_frames, source_name
from dynseg_lab.video.finder import MouthFinder
from dynseg_lab.video.geometry import CROP_SHAPE, Box, Pose, Window
from dynseg_lab.video.mouth import CROP
from dynseg_lab.video.shots import shots

Region: TypeAlias = Sequence[float] | str | None
"""(x, y, width, height) in upright pixels, "frame" for the whole picture, or None to find the mouth."""

Watch: TypeAlias = Callable[[float], None]
Replay: TypeAlias = Callable[[], Iterator[Frame]]
Crops: TypeAlias = Iterator[tuple[float | None, Floats | None]]

_REPLAY_BYTES = 40_000_000
_WHOLE, _TOO_SHORT_TO_TELL = 0.8, 10


def locate_mouth(source: Source, *, face: int | None = None) -> Box:
    """The box around the mouth, with room for it to open, in the first frame that shows a face.

    Args:
        source: A video file, a folder of images, or RGB bytes (one image or a stack).
        face: Which of several faces, counting from 1 at the left. By default the one that talks.
    """
    check_count("face", face, optional=True)
    finder = MouthFinder(iter_frames(source), face)
    for shot in shots(iter_frames(source)):
        if speaker := finder.choose(shot):
            return speaker.box
    raise finder.refusal(source_name(source))


def locate_mouths(source: Source) -> list[Box]:
    """Such a box for each face in the first shot that has any, from left to right."""
    finder = MouthFinder(iter_frames(source))
    speakers = next(filter(None, map(finder.speakers, shots(iter_frames(source)))), [])
    return [speaker.box for speaker in speakers]


def read_video(
    source: Source,
    *,
    box: Region = None,
    face: int | None = None,
    fps: float | None = None,
    watch: Watch | None = None,
) -> Recording:
    """The lips in `source`, 48×32 pixels a frame. Frames without a face for over a second are NaN.

    Args:
        source: A video file, a folder of images, or (frames, height, width, 3) bytes.
        box: Where to crop instead of finding the mouth. A box on a face follows the face; any other is fixed.
        face: Without a box, which of several faces, from 1 at the left. By default the one that talks.
        fps: The true rate, if the source has none or a wrong one.
        watch: Called with the share read so far at each decoded frame. It may raise to stop the reading.
    """
    _check_region(box)
    check_count("face", face, optional=True)
    shares: deque[float] = deque(maxlen=1)

    def decode() -> Iterator[Frame]:
        for frame in iter_frames(source):
            shares.append(frame.share)
            if watch is not None:
                watch(frame.share)
            yield frame

    frames, name = _replayable(decode), source_name(source)
    if isinstance(box, str):
        recording = assemble(_fixed_crops(frames(), box), name, fps)
    else:
        if box is not None:
            _check_overlap(box, next((frame for frame in frames() if not frame.damaged), None))
        finder = MouthFinder(frames(), face if box is None else None)
        crops = _mouth_crops(frames, finder, name) if box is None else _box_crops(frames, finder, box)
        recording = assemble(crops, name, fps)
        recording = replace(recording, notes=(*finder.notes(), *recording.notes))
    if shares[-1] < _WHOLE and len(recording) > _TOO_SHORT_TO_TELL:
        note = f"The pictures end about {shares[-1]:.0%} of the way through the file; it may be damaged."
        return replace(recording, notes=(*recording.notes, note))
    return recording


def _replayable(decode: Replay) -> Replay:
    """A way to go through the frames again and again, which decodes a short clip only once."""
    kept: list[Frame] = []
    for frame in decode():
        kept.append(frame)
        if len(kept) * frame.pixels.nbytes > _REPLAY_BYTES:
            return decode
    return lambda: iter(kept)


def _mouth_crops(frames: Replay, finder: MouthFinder, name: str) -> Crops:
    yield from finder.crops(frames(), frames(), Pose(), CROP)
    if not finder.has_found:
        raise finder.refusal(name)


def _box_crops(frames: Replay, finder: MouthFinder, box: Sequence[float]) -> Crops:
    speaker = finder.choose_at(frames(), _window(box))
    if speaker is None:
        return _fixed_crops(frames(), box)
    return finder.crops(frames(), frames(), speaker.pose.after(speaker.mouth).inverse(), _window(box))


def _fixed_crops(frames: Iterable[Frame], box: Region) -> Crops:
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
    if frame and not frame.holds(complex(x + width / 2, y + height / 2)):
        raise InputError(
            f"The box {tuple(box)} lies outside the picture, which is {frame.size.real:g} wide and "
            f"{frame.size.imag:g} high when upright. Give x, y, width and height in its pixels."
        )
