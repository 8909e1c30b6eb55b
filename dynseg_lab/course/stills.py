"""A few whole frames of a video, small enough to draw, and the mouth in them."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from PIL import Image

from dynseg_lab.core.arrays import Pixels
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import to_pixels
from dynseg_lab.video import CROP_SHAPE, Box, iter_frames, locate_mouth
from dynseg_lab.video.decode import Source
from dynseg_lab.video.geometry import Pose, Window, cut

_COUNT, _STEP, _LONGEST_SIDE = 16, 4, 400


@dataclass(frozen=True, eq=False)
class Stills:
    """Every fourth frame from the start of a video.

    Attributes:
        images: (frames, height, width, 3) bytes, upright and perhaps shrunk.
        width, height: Of the video itself. Boxes are in its pixels.
        mouth: Where ``locate_mouth`` finds the mouth; None if it finds no face.
    """

    images: Pixels
    width: int
    height: int
    mouth: Box | None

    def crop(self, still: int, box: Box) -> Pixels:
        """What the models would see of `box`."""
        window = Window(complex(box.x, box.y), complex(box.width, box.height), *CROP_SHAPE[:2])
        shrink = Pose(axis=complex(self.images.shape[2] / self.width))
        return to_pixels(cut(self.images[still], shrink, window).ravel(), CROP_SHAPE)


def take_stills(video: Source, *, faceless: bool = False) -> Stills:
    """The stills of a video file, a folder of images or a stack of RGB bytes.

    Args:
        faceless: It is known to show no face, which saves a long search.
    """
    images: list[Pixels] = []
    for frame in islice(iter_frames(video), 0, _COUNT * _STEP, _STEP):
        image = Image.fromarray(frame.upright)
        if not images:
            width, height = image.size
        shrink = min(1, _LONGEST_SIDE / max(width, height))
        images.append(np.asarray(image.resize((round(width * shrink), round(height * shrink)))))
    if not images:
        raise InputError("The video has no frames.")
    try:
        mouth = None if faceless else locate_mouth(video)
    except InputError:
        mouth = None
    return Stills(np.stack(images), width, height, mouth)
