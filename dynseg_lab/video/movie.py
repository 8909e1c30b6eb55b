"""Writing movies. The encoders come with PyAV and Pillow, so no ffmpeg need be installed."""

import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice, starmap
from pathlib import Path

import av
import numpy as np
from PIL import Image

from dynseg_lab.arrays import Pixels
from dynseg_lab.atomic import replacing
from dynseg_lab.errors import InputError, check_choice, check_count, check_number

_FASTEST_GIF = 50  # Browsers slow down a GIF whose frames last under 20 ms.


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
    frames = _enlarged(images, scale)
    first = next(frames, None)
    if first is None:
        raise InputError("A movie needs at least one image.")
    with replacing(path) as draft:
        (_write_gif if suffix == ".gif" else _write_mp4)(draft, chain([first], frames), fps)


def _enlarged(images: Iterable[Pixels], scale: int) -> Iterator[Pixels]:
    for image in map(np.asarray, images):
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            raise InputError(
                f"Images must be uint8 of shape (height, width, 3); got {image.dtype} {image.shape}."
            )
        size = (image.shape[1] * scale, image.shape[0] * scale)
        yield (
            image if scale == 1 else np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
        )


def _write_mp4(path: Path, images: Iterable[Pixels], fps: float) -> None:
    with av.open(str(path.absolute()), "w", options={"movflags": "+faststart"}) as movie:
        rate = Fraction(fps).limit_denominator(1001)
        stream = movie.add_stream("h264", rate, {"crf": "18", "preset": "veryfast"})
        for index, image in enumerate(images):
            # H.264 needs even sides.
            even = np.pad(image, ((0, image.shape[0] % 2), (0, image.shape[1] % 2), (0, 0)), mode="edge")
            if index == 0:
                stream.height, stream.width = even.shape[:2]
            movie.mux(stream.encode(av.VideoFrame.from_ndarray(even, format="rgb24")))
        movie.mux(stream.encode())


def _write_gif(path: Path, images: Iterable[Pixels], fps: float) -> None:
    step = int(np.ceil(fps / _FASTEST_GIF))

    def timed(index: int, image: Pixels) -> Image.Image:
        picture = Image.fromarray(image)
        # A GIF counts hundredths of a second. Rounding the times, not the delays, keeps the true speed.
        picture.info["duration"] = 10 * (
            round((index + 1) * step / fps * 100) - round(index * step / fps * 100)
        )
        return picture

    pictures = starmap(timed, enumerate(islice(images, None, None, step)))
    next(pictures).save(path, save_all=True, append_images=pictures, loop=0)
