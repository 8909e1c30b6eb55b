"""Boxes, poses, and cutting a patch out of a frame at any position, size and angle.

Points are complex numbers x + iy, with y pointing down and pixel (0, 0) covering 0 to 1 in both.
"""

from typing import NamedTuple

import numpy as np

from dynseg_lab.arrays import Floats, Pixels, kernel

CROP_SHAPE = (32, 48, 3)


class Box(NamedTuple):
    """A rectangle in upright pixels: its left and top edges, and its size."""

    x: int
    y: int
    width: int
    height: int


class Pose(NamedTuple):
    """The map z → origin + axis·z: a shift, a turn and a change of size."""

    origin: complex = 0j
    axis: complex = 1 + 0j

    def at(self, point: complex) -> complex:
        return self.origin + self.axis * point

    def after(self, inner: "Pose") -> "Pose":
        return Pose(self.at(inner.origin), self.axis * inner.axis)

    def inverse(self) -> "Pose":
        return Pose(-self.origin / self.axis, 1 / self.axis)


class Window(NamedTuple):
    """A rectangle in a pose's own coordinates, and the pixels that it is sampled to."""

    corner: complex
    size: complex
    rows: int
    columns: int

    @property
    def points(self) -> np.ndarray:
        """The centre of each pixel, (rows, columns)."""
        x = (np.arange(self.columns) + 0.5) * self.size.real / self.columns
        y = (np.arange(self.rows) + 0.5) * self.size.imag / self.rows
        return self.corner + x + 1j * y[:, None]


def cut(pixels: Pixels, pose: Pose, window: Window) -> Floats:
    """`window` of an RGB image as (rows, columns, 3) from 0 to 1. Beyond the border, the border repeats."""
    across = complex(pose.axis * window.size.real / window.columns)
    down = complex(pose.axis * 1j * window.size.imag / window.rows)
    patch = np.empty((window.rows, window.columns, 3), np.float32)
    _average_areas(pixels, complex(pose.at(window.corner)), across, down, patch)
    return patch


@kernel
def _average_areas(pixels: Pixels, corner: complex, across: complex, down: complex, patch: Floats) -> None:
    """Each output pixel is the mean of a grid of bilinear samples, so shrinking does not alias."""
    last_row, last_column = pixels.shape[0] - 1, pixels.shape[1] - 1
    n = min(int(max(abs(across), abs(down)) + 0.75), 12) or 1
    for row in range(patch.shape[0]):
        for column in range(patch.shape[1]):
            red = green = blue = 0.0
            for i in range(n):
                for j in range(n):
                    u, v = column + (j + 0.5) / n, row + (i + 0.5) / n
                    x = min(max(corner.real + across.real * u + down.real * v - 0.5, 0.0), last_column)
                    y = min(max(corner.imag + across.imag * u + down.imag * v - 0.5, 0.0), last_row)
                    left, top = int(x), int(y)
                    for r, tall in ((top, 1 - y + top), (min(top + 1, last_row), y - top)):
                        for c, wide in ((left, 1 - x + left), (min(left + 1, last_column), x - left)):
                            red += tall * wide * pixels[r, c, 0]
                            green += tall * wide * pixels[r, c, 1]
                            blue += tall * wide * pixels[r, c, 2]
            patch[row, column, 0] = red / (255 * n * n)
            patch[row, column, 1] = green / (255 * n * n)
            patch[row, column, 2] = blue / (255 * n * n)
