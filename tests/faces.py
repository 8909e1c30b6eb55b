"""Awkward videos made from plain ones, each with the place where the mouth must be found."""

from unittest.mock import patch

import numpy as np
from PIL import Image

import dynseg_lab as dl
from dynseg_lab.datasets import portrait, speaker

SKINS = [(0.96, 0.84, 0.76), (0.84, 0.65, 0.53), (0.66, 0.47, 0.33), (0.45, 0.3, 0.2), (0.27, 0.18, 0.13)]


def drawn(skin, moustache):
    """The synthetic speaker in another skin. Lips darken less than skin does."""
    shade = np.divide(skin, portrait.SKIN)
    colours = {name: np.multiply(getattr(portrait, name), shade) for name in ("SKIN", "SHADOW", "LIGHT")}
    for name in ("UPPER_LIP", "LOWER_LIP", "LIP_SHADOW"):
        colours[name] = np.multiply(getattr(portrait, name), min(shade.mean(), 1) ** 0.85)
    colours["HAIR"] = np.multiply(portrait.HAIR, min(shade.mean(), 1))

    def paint(x, y):
        face = portrait.paint_face(x, y)
        cover = np.clip(6 * (1 - np.hypot(x / 1.3, (y + 0.62 - 0.22 * x**2) / 0.27)), 0, 1) * moustache
        return face + (np.reshape(colours["HAIR"], (3, 1, 1, 1)) - face) * cover

    with patch.multiple(portrait, **colours), patch.object(speaker, "paint_face", paint):
        return dl.datasets.synthetic_video("a m", 1, fps=15)


def warped(images, centre, *, degrees=0.0, zoom=1.0, to=None, size=None):
    """`images` turned and zoomed about `centre` (x + iy), which goes `to`. Any may change by frame."""
    size = size or images.shape[2:0:-1]
    moves = np.broadcast_arrays(degrees, zoom, centre if to is None else to, np.zeros(len(images)))
    frames = []
    for image, angle, scale, target, _ in zip(images, *moves, strict=True):
        back = np.exp(1j * np.radians(angle)) / scale
        shift = centre - back * target
        matrix = (back.real, -back.imag, shift.real, back.imag, back.real, shift.imag)
        frames.append(Image.fromarray(image).transform(size, Image.AFFINE, matrix, Image.BICUBIC))
    return np.stack(frames)


def middle(box):
    """Where the closed lips are in a box that the finder gives."""
    x, y, width, height = box
    return complex(x + width / 2, y + 0.44 * height)
