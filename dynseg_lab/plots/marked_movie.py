"""A video with the class of each frame marked on it."""

import os
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from dynseg_lab.core.arrays import Pixels
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.results import ClassNames, class_name
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.plots import theme
from dynseg_lab.plots.lettering import text_mask
from dynseg_lab.video.decode import Source, iter_frames
from dynseg_lab.video.movie import write_movie

_WIDTHS = (384, 960)
_CAPTION, _STRIP, _MARGIN, _LETTERS = 36, 14, 10, 20


def write_marked_movie(
    path: str | os.PathLike[str],
    recording: Recording,
    segmentation: Segmentation,
    class_names: ClassNames = None,
    *,
    source: Source | None = None,
    progress: ProgressCallback | None = None,
) -> None:
    """Write an MP4 or GIF of `recording` above a caption in the class's colour and a moving timeline.

    Args:
        source: The file that `recording` was read from, to show whole frames in place of the lip crops.
        progress: Called for each frame. It may raise to stop, and an earlier file then survives.
    """
    if segmentation.n_frames != len(recording):
        raise InputError(
            f"The segmentation has {segmentation.n_frames} frames; {recording.name} has {len(recording)}."
        )
    images = recording.images if source is None else _whole_frames(source, recording)
    write_movie(path, _marked(images, segmentation, class_names, recording.has_rate, progress), recording.fps)


def _whole_frames(source: Source, recording: Recording) -> Iterator[Pixels]:
    """The picture that was showing at each of the recording's frames."""
    frames = iter_frames(source)
    shown, upcoming, count = next(frames), next(frames, None), 1
    for time in recording.times + recording.start_time + 0.5 / recording.fps:
        while upcoming and (count / recording.fps if upcoming.time is None else upcoming.time) < time:
            shown, upcoming, count = upcoming, next(frames, None), count + 1
        yield shown.upright


def _marked(
    images: Iterable[Pixels],
    segmentation: Segmentation,
    names: ClassNames,
    has_rate: bool,
    progress: ProgressCallback | None,
) -> Iterator[Pixels]:
    def clock(frame: int) -> str:
        return f"{frame / segmentation.fps:.2f} s" if has_rate else f"frame {frame}"

    labels, font, canvas = segmentation.frame_labels, ImageFont.load_default(_LETTERS), None
    for index, (image, label) in enumerate(zip(images, labels, strict=True)):
        if progress is not None:
            progress(Progress("Marking the video", index, len(labels)))
        if canvas is None:
            width = int(np.clip(image.shape[1], *_WIDTHS))
            height = round(image.shape[0] * width / image.shape[1])
            canvas = Image.new("RGB", (width, height + _CAPTION + _STRIP))
            colors = theme.class_colors(labels[np.arange(width) * len(labels) // width])
            strip = Image.fromarray(np.array([[ImageColor.getrgb(c) for c in colors]] * _STRIP, np.uint8))
            room = width - 3 * _MARGIN - round(font.getlength(clock(len(labels))))
            captions = {c: text_mask(_caption(c, names), room, _CAPTION, _LETTERS) for c in set(labels)}
        canvas.paste(Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC))
        draw, color, foot = ImageDraw.Draw(canvas), theme.class_color(label), height + _CAPTION
        draw.rectangle((0, height, width, foot), color)
        draw.line((0, foot - 1, width, foot - 1), "white", 2)
        ink = theme.text_color_on(color)
        draw.bitmap((_MARGIN, height), captions[label], ink)
        draw.text((width - _MARGIN, height + _CAPTION / 2), clock(index), ink, font, anchor="rm")
        canvas.paste(strip, (0, foot))
        playhead = (index + 0.5) / len(labels) * width
        draw.line((playhead, foot, playhead, foot + _STRIP), "black", 3)
        yield np.asarray(canvas)


def _caption(label: int, names: ClassNames) -> str:
    name = class_name(label, names)
    return f"class {label}" if name == str(label) else f"{label}: {name}"
