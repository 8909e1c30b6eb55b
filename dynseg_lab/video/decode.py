"""The frames of a video file or a folder of images, one at a time, with true times and rotation."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageOps

from dynseg_lab.core.arrays import Floats, Pixels
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import MAX_PIXELS, MAX_VIDEO_FRAMES, check_limit
from dynseg_lab.video.geometry import Pose, Window, cut

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
# Before version 19, PyAV refuses a file whose tags are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture as it is stored.

    Attributes:
        pixels: (height, width, 3) bytes, C-ordered.
        time: In seconds since the file's first sound or picture; None if the source has no clock.
        turns: Anticlockwise quarter turns that bring it upright.
        damaged: Whether the decoder reported a fault in it.
        share: How far through its source it is, from 0 to 1.
    """

    pixels: Pixels
    time: float | None = None
    turns: int = 0
    damaged: bool = False
    share: float = 1.0

    @property
    def upright(self) -> Pixels:
        return np.rot90(self.pixels, self.turns)

    @property
    def size(self) -> complex:
        """Upright width + i·height."""
        height, width, _ = self.upright.shape
        return complex(width, height)

    def holds(self, point: complex) -> bool:
        """Whether `point` lies in the upright picture."""
        return 0 < point.real < self.size.real and 0 < point.imag < self.size.imag

    def cut(self, pose: Pose, window: Window) -> Floats:
        """A patch of the upright picture. Turning the pose is far cheaper than turning the pixels."""
        height, width, _ = self.pixels.shape
        corner = (0, width, complex(width, height), 1j * height)[self.turns]
        return cut(self.pixels, Pose(corner, 1j**self.turns).after(pose), window)


Source = str | os.PathLike[str] | Pixels
"""A video file, a folder of images, or RGB bytes: (frames, height, width, 3) or one image."""


def source_name(source: Source) -> str:
    return "the images" if isinstance(source, np.ndarray) else Path(source).absolute().name


def iter_frames(source: Source) -> Iterator[Frame]:
    """Stream the frames of `source`; only one is in memory at a time."""
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.ndim not in (3, 4) or source.shape[-1] != 3:
            raise InputError(
                f"Images must be uint8, (frames, height, width, 3); got {source.dtype} {source.shape}."
            )
        return (Frame(_packed(image)) for image in source.reshape(-1, *source.shape[-3:]))
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    return _folder_frames(path) if path.is_dir() else _video_frames(path)


def read_frames(source: Source, n_frames: int = 1) -> Pixels:
    """The first `n_frames` whole frames, upright, as (frames, height, width, 3) bytes."""
    return np.stack([frame.upright for frame in islice(iter_frames(source), n_frames)])


def _packed(image: np.ndarray) -> Pixels:
    return np.require(image, np.uint8, ["C", "W"])


def _video_frames(path: Path) -> Iterator[Frame]:
    try:
        # Playlists name other files and addresses; a recording is one local file.
        local = {"protocol_whitelist": "file"}
        with av.open(str(path.absolute()), container_options=local, **_ANY_TAGS) as container:
            if not container.streams.video:
                raise InputError(f"{path.name} holds no video.")
            yield from _decode(container, path.name)
    except av.FFmpegError as error:
        raise InputError(
            f"{path.name} cannot be read as a video ({error.strerror}). It may be cut short; if it is a "
            "table, give it the ending .csv."
        ) from error


def _decode(container: "av.container.InputContainer", name: str) -> Iterator[Frame]:
    stream = container.streams.video[0]
    if (codec := stream.codec_context) is None:
        raise InputError(f"{name} uses a video codec that cannot be decoded. Convert it to H.264.")
    check_limit(name, codec.width * codec.height, MAX_PIXELS, "pixels per frame")
    expected = stream.frames
    # A browser's recording claims 1000 fps.
    if not expected and container.duration and stream.average_rate and stream.average_rate <= 240:
        expected = int(container.duration / av.time_base * stream.average_rate)
    check_limit(name, expected, MAX_VIDEO_FRAMES, "frames")
    if codec.width * codec.height > 500_000:
        codec.thread_type = "AUTO"
    stretch = float(stream.sample_aspect_ratio or 1)
    step = 1 / float(stream.guessed_rate or 25)
    zero = (container.start_time or 0) / av.time_base
    to_rgb, count, position, rotation = VideoReformatter(), 0, 0, None
    for packet in container.demux(stream):
        position = max(position, (packet.pos or 0) + packet.size)
        try:
            pictures = packet.decode()
        except av.InvalidDataError:
            continue  # The hole that this leaves in the times is bridged later.
        for picture in pictures:
            rgb = to_rgb.reformat(picture, round(picture.width * stretch), picture.height, "rgb24")
            time = count * step if picture.time is None else picture.time - zero
            count += 1
            check_limit(name, count, MAX_VIDEO_FRAMES, "frames or more")
            if (
                picture.rotation != rotation
            ):  # In older PyAV, a picture whose side data is read stays in memory.
                rotation, (turns, mirrored) = picture.rotation, _orientation(picture)
            pixels = rgb.to_ndarray()[:, :: -1 if mirrored else 1]
            share = count / expected if expected else position / (container.size or 1)
            yield Frame(_packed(pixels), time, turns, picture.is_corrupt, min(share, 1))
    if not count:
        raise InputError(f"{name} has no frame that can be decoded. It may be cut short or damaged.")


def _orientation(picture: av.VideoFrame) -> tuple[int, bool]:
    """The anticlockwise quarter turns that a player shows it with, and whether it is mirrored first."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    mirrored = a * d < b * c
    right = complex(a, b) * (-1 if mirrored else 1)
    return round(-np.angle(right) / (np.pi / 2)) % 4, mirrored


def _folder_frames(folder: Path) -> Iterator[Frame]:
    files = [f for f in folder.iterdir() if f.suffix.lower() in IMAGE_SUFFIXES and not f.name.startswith(".")]
    if not files:
        raise InputError(f"The folder {folder} holds no images. Name the files in it that you want to read.")
    check_limit(folder.name, len(files), MAX_VIDEO_FRAMES, "frames")
    for count, file in enumerate(sorted(files, key=_counting_order), 1):
        try:
            with Image.open(file) as image:
                check_limit(file.name, image.width * image.height, MAX_PIXELS, "pixels per frame")
                upright = ImageOps.exif_transpose(image)
                if upright.mode.startswith("I;16"):
                    upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
                frame = Frame(_packed(np.asarray(upright.convert("RGB"))), share=count / len(files))
        except Image.DecompressionBombError as error:
            raise InputError(f"{file.name} is past the limit of {MAX_PIXELS:,} pixels per frame.") from error
        except OSError:
            frame = Frame(np.zeros((1, 1, 3), np.uint8), damaged=True)
        yield frame


def _counting_order(file: Path) -> list[str | int]:
    """frame2 comes before frame10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", file.name.lower()))]
