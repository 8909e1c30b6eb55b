"""Boxes, and where the crop lies around a mouth."""

from typing import NamedTuple

CROP_SHAPE = (32, 48, 3)


class Box(NamedTuple):
    """A rectangle in upright pixels: its left and top edges, and its size."""

    x: int
    y: int
    width: int
    height: int
