"""Painting a face from geometry.

Lengths are in half-widths of the resting mouth, from the middle of the closed lips, with y pointing down.
Images are (3, frames, height, width) while being painted, so that a mask applies to all colours at once.
"""

from typing import NamedTuple

import numpy as np

from dynseg_lab.core.arrays import Floats

Colour = tuple[float, float, float]

SKIN: Colour = (0.84, 0.65, 0.53)
SHADOW: Colour = (0.42, 0.25, 0.19)
LIGHT: Colour = (0.98, 0.85, 0.76)
HAIR: Colour = (0.20, 0.14, 0.11)
UPPER_LIP: Colour = (0.66, 0.32, 0.32)
LOWER_LIP: Colour = (0.78, 0.40, 0.40)
LIP_SHADOW: Colour = (0.40, 0.14, 0.16)
CAVITY: Colour = (0.13, 0.04, 0.05)
TONGUE: Colour = (0.60, 0.25, 0.27)
TEETH: Colour = (0.94, 0.91, 0.84)


class MouthShape(NamedTuple):
    """A pose of the mouth. Lengths are in half-widths of the resting mouth.

    Attributes:
        width: From the middle to a corner.
        opening: Between the lips.
        jaw: Between the teeth.
        fullness: Thickness of the lips, 1 at rest.
        rounding: 0 for pointed corners, 1 for a round pout.
    """

    width: float = 1.0
    opening: float = 0.0
    jaw: float = 0.0
    fullness: float = 1.0
    rounding: float = 0.0


def _paint(image: Floats, colour: Colour, cover: Floats) -> None:
    for plane, level in zip(image, colour, strict=True):
        plane += (level - plane) * cover


def _inside(depth: Floats, softness: float) -> Floats:
    """Cover that rises from 0 to 1 across an edge, which keeps movements smaller than a pixel smooth."""
    return np.clip(depth / softness + 0.5, 0, 1)


def _bump(offset: Floats, width: Floats | float) -> Floats:
    return np.exp(-np.minimum((offset / width) ** 2, 30))


def paint_face(x: Floats, y: Floats) -> Floats:
    """A still face without a mouth, at columns `x` (width,) and rows `y` (height, 1)."""
    pixel, side = float(x[1] - x[0]), np.abs(x)
    image = np.empty((3, 1, len(y), len(x)), np.float32)
    image[:] = np.reshape((0.36, 0.55, 0.66), (3, 1, 1, 1))

    def oval(across: Floats, down: Floats, wide: Floats | float, tall: float, blur: float = 0) -> Floats:
        return _inside((1 - np.hypot(across / wide, down / tall)) * np.minimum(wide, tall), pixel + blur)

    _paint(image, (0.72, 0.53, 0.43), _inside(1.6 - side, pixel) * (y > 0))
    _paint(image, SHADOW, 0.5 * oval(x, y - 1.2, 1.7, 1.5, 0.5) * _inside(1.6 - side, pixel))
    _paint(image, HAIR, oval(x, y + 3.9, 3.15, 3.3))
    _paint(image, (0.78, 0.57, 0.47), oval(side - 2.8, y + 2.0, 0.35, 0.8))
    breadth = 2.75 + 0.04 * np.clip(y + 1.5, 0, 4) ** 2
    head = oval(x, y + 2.0, breadth, 4.2) * _inside(y + 5.3 - 0.05 * x**2 - 0.1 * x, pixel * 2)
    _paint(image, SKIN, head)
    _paint(image, SHADOW, 0.4 * head * np.minimum(np.hypot(x / breadth, (y + 2.0) / 4.2), 1) ** 5)
    _paint(image, LIGHT, 0.3 * _bump(side - 1.45, 0.65) * _bump(y + 1.7, 0.6))
    _paint(image, SHADOW, 0.5 * _bump(side - 1.15, 0.8) * _bump(y + 3.0, 0.45))
    _paint(image, HAIR, 0.9 * oval(side - 1.3, y + 3.6 - 0.2 * (side - 1.35) ** 2, 0.8, 0.13, 0.08))
    eye = oval(side - 1.25, y + 2.85, 0.52, 0.2)
    _paint(image, HAIR, oval(side - 1.25, y + 2.9, 0.58, 0.23, 0.04))
    _paint(image, (0.85, 0.82, 0.79), eye)
    _paint(image, (0.25, 0.17, 0.11), eye * oval(side - 1.25, y + 2.88, 0.24, 0.24))
    _paint(image, (0.03, 0.03, 0.03), oval(side - 1.25, y + 2.88, 0.1, 0.1))
    _paint(image, LIGHT, 0.55 * _bump(x, 0.22) * _bump(y + 2.0, 0.9))
    _paint(image, SHADOW, 0.3 * _bump(side - 0.9 - 0.2 * y, 0.16) * _bump(y + 1.6, 0.6))
    _paint(image, SHADOW, 0.55 * _bump(x, 0.65) * _bump(y + 1.05 + 0.3 * x**2, 0.14))
    _paint(image, HAIR, 0.8 * oval(side - 0.34, y + 1.15, 0.19, 0.09, 0.08))
    _paint(image, SHADOW, 0.14 * _bump(x, 0.13) * _bump(y + 0.55, 0.3))
    return image


def paint_mouth(face: Floats, x: Floats, y: Floats, poses: Floats) -> Floats:
    """`face` with a mouth in each of `poses` (frames, the fields of MouthShape)."""
    pixel = float(x[1] - x[0])
    width, opening, jaw, fullness, rounding = poses.astype(np.float32).T[:, :, None, None]
    image = np.repeat(face, len(poses), axis=1)

    # Outlines: one height per frame and column. The jaw does most of the opening.
    outer = np.maximum(1 - (x / width) ** 2, 0) ** (0.9 - 0.4 * rounding)
    inner = np.maximum(1 - (x / (width * (0.9 - 0.42 * rounding))) ** 2, 0) ** (0.7 - 0.15 * rounding)
    corner = 0.2 * opening + 0.12 * jaw - 0.25 * (width - 1) * (1 - rounding)
    seam = corner * (1 - outer) + 0.03 * _bump(x, 0.25)
    gap_top, gap_bottom = (
        corner - (corner + 0.24 * opening) * inner,
        corner + (0.76 * opening - corner) * inner,
    )
    gap_top, gap_bottom = gap_top + 0.03 * _bump(x, 0.25), gap_bottom + 0.03 * _bump(x, 0.25)
    bow = 0.07 * fullness * _bump(x, 0.14 * width)
    top = seam - (0.24 * opening + 0.31 * fullness) * outer + bow
    bottom = seam + (0.76 * opening + 0.37 * fullness) * outer ** np.float32(0.85)
    between_corners = _inside(width - np.abs(x), pixel)

    _paint(image, SHADOW, 0.36 * _bump(x, 0.7 * width) * _bump(y - bottom - 0.07, 0.16))
    _paint(image, SHADOW, 0.3 * _bump(np.abs(x) - width, 0.17) * _bump(y - corner, 0.17))
    _paint(image, LIGHT, 0.3 * outer * _bump(y - top + 0.05, 0.08))

    middle = (gap_top + gap_bottom) / 2
    below = _inside(y - middle, pixel)
    lips = _inside(np.minimum(y - top, bottom - y), 1.3 * pixel) * between_corners
    _paint(image, UPPER_LIP, lips)
    _paint(image, LOWER_LIP, lips * below)
    gloss = _bump(x + 0.08, 0.42 * width) * _bump(y - 0.55 * gap_bottom - 0.45 * bottom, 0.08 * fullness)
    _paint(image, LIGHT, 0.42 * gloss * lips)
    depth = np.minimum(y - gap_top, gap_bottom - y)
    _paint(image, LIP_SHADOW, 0.85 * lips * _bump(np.minimum(depth, 0), 0.075))

    within = np.empty_like(image)
    within[:] = np.reshape(CAVITY, (3, 1, 1, 1))
    _paint(within, TONGUE, 0.85 * _bump(x, 0.55) * _inside(y - 0.1 - 0.5 * jaw - 0.3 * x**2, 0.2))
    bite = 0.09 - 0.1 * rounding - 0.06 * x**2
    teeth = _inside(bite - y, pixel) + 0.8 * _inside(y - bite - jaw, pixel)
    gaps = 1 - 0.22 * np.cos(np.pi * x / 0.24) ** 8
    _paint(within, TEETH, teeth * gaps * _bump(x, 0.95 * width) * (1 - 0.55 * rounding))
    hole = np.minimum(_inside(depth, pixel), (gap_bottom - gap_top) / pixel)
    return image + (within - image) * hole
