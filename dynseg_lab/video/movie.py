"""Writing movies. The encoders come with PyAV and Pillow, so no ffmpeg need be installed."""

import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice, starmap
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from PIL import Image

from dynseg_lab.core.arrays import Pixels
from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError, check_choice, check_count, check_number

_FASTEST_GIF = 50  # Browsers slow down a GIF whose frames last under 20 ms.
_BT709 = 1  # FFmpeg's number for that standard's matrix, primaries and transfer curve alike
_CONVERSION: dict[str, Any] = {
    "interpolation": "BICUBIC",
    "dst_colorspace": "ITU709",
    "dst_color_range": "MPEG",
}


def write_movie(
    path: str | os.PathLike[str], images: Iterable[Pixels], fps: float, *, scale: int = 1
) -> None:
    """Write (height, width, 3) byte images as an MP4 or GIF. An earlier file survives any failure.

    Args:
        images: An array or any iterable; it is streamed.
        scale: Enlarge smoothly by this factor.
    """
    suffix = Path(path).suffix.lower()
    check_choice("A movie's file ending", suffix, (".mp4", ".gif"))
    check_number("fps", fps, least=1e-3, most=10_000)
    check_count("scale", scale)
    frames = _checked(images)
    first = next(frames, None)
    if first is None:
        raise InputError("A movie needs at least one image.")
    with replacing(path) as draft:
        (_write_gif if suffix == ".gif" else _write_mp4)(draft, chain([first], frames), fps, scale)


def _checked(images: Iterable[Pixels]) -> Iterator[Pixels]:
    for image in map(np.asarray, images):
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            raise InputError(
                f"Images must be uint8 of shape (height, width, 3); got {image.dtype} {image.shape}."
            )
        yield image


def _write_mp4(path: Path, images: Iterable[Pixels], fps: float, scale: int) -> None:
    with av.open(str(path.absolute()), "w", options={"movflags": "+faststart"}) as movie:
        rate = Fraction(fps).limit_denominator(1001)
        stream = movie.add_stream("h264", rate, {"crf": "18", "preset": "superfast"})
        codec, convert = stream.codec_context, VideoReformatter()
        codec.thread_type = "AUTO"
        # Untagged, a player guesses the colours from the picture's size.
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        for index, image in enumerate(images):
            if index == 0:  # H.264 needs even sides.
                codec.height, codec.width = (side * scale + side * scale % 2 for side in image.shape[:2])
            if scale == 1:  # Stretching by a pixel would blur.
                image = np.pad(image, ((0, image.shape[0] % 2), (0, image.shape[1] % 2), (0, 0)), mode="edge")
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame = convert.reformat(frame, codec.width, codec.height, "yuv420p", **_CONVERSION)
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode())


def _write_gif(path: Path, images: Iterable[Pixels], fps: float, scale: int) -> None:
    step = int(np.ceil(fps / _FASTEST_GIF))

    def timed(index: int, image: Pixels) -> Image.Image:
        picture = Image.fromarray(image)
        if scale > 1:  # Choosing colours is the slow part, and enlarging adds hardly any.
            large = picture.resize((picture.width * scale, picture.height * scale), Image.Resampling.BICUBIC)
            picture = large.quantize(palette=picture.quantize(), dither=Image.Dither.NONE)
        # A GIF counts hundredths of a second. Rounding the times, not the delays, keeps the true speed.
        picture.info["duration"] = 10 * (
            round((index + 1) * step / fps * 100) - round(index * step / fps * 100)
        )
        return picture

    pictures = starmap(timed, enumerate(islice(images, None, None, step)))
    next(pictures).save(path, save_all=True, append_images=pictures, loop=0)
