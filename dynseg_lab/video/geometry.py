"""Boxes, poses, and cutting a patch out of a frame at any position, size and angle.

Points are complex numbers x + iy, with y pointing down and pixel (0, 0) covering 0 to 1 in both.
"""

from typing import NamedTuple

import numpy as np

from dynseg_lab.core.arrays import Floats, Pixels, kernel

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

    def towards(self, other: "Pose", share: float) -> "Pose":
        return Pose(*(own + share * (theirs - own) for own, theirs in zip(self, other, strict=True)))

    def distance(self, other: "Pose") -> float:
        """About how far a point near the origin lies from its place in `other`, in this pose's unit."""
        return (abs(other.origin - self.origin) + 0.3 * abs(other.axis - self.axis)) / abs(self.axis)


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
    step = max(abs(across), abs(down))
    n = min(int(min(step, 1.5 + step / 2) + 0.75), 12) or 1  # A bilinear sample spans two pixels.
    flat, stride = pixels.reshape(-1), 3 * pixels.shape[1]
    across, down = across / n, down / n
    first = corner + (across + down) / 2 - (0.5 + 0.5j)
    for row in range(patch.shape[0]):
        for column in range(patch.shape[1]):
            red = green = blue = 0.0
            for v in range(row * n, row * n + n):
                for u in range(column * n, column * n + n):
                    x = min(max(first.real + across.real * u + down.real * v, 0.0), last_column)
                    y = min(max(first.imag + across.imag * u + down.imag * v, 0.0), last_row)
                    left, top = int(x), int(y)
                    right, low = x - left, y - top
                    # Unsigned offsets spare the test for a negative index.
                    a = np.uintp(top * stride + 3 * left)
                    b = a + np.uintp(3 * (left < last_column))
                    below = np.uintp(stride * (top < last_row))
                    for at, weight in (
                        (a, (1 - right) * (1 - low)),
                        (b, right * (1 - low)),
                        (a + below, (1 - right) * low),
                        (b + below, right * low),
                    ):
                        red += weight * flat[at]
                        green += weight * flat[at + np.uintp(1)]
                        blue += weight * flat[at + np.uintp(2)]
            patch[row, column, 0] = red / (255 * n * n)
            patch[row, column, 1] = green / (255 * n * n)
            patch[row, column, 2] = blue / (255 * n * n)
