"""A 2×2 matrix built from the eigenvalues that the reader chooses."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Plane:
    """F = axes · B · axes⁻¹, where B scales and turns (a complex pair) or is diagonal (two real eigenvalues).

    Attributes:
        modulus, angle: Of λ₁; the angle is in degrees, from 0 to 180.
        second: λ₂, if λ₁ is real.
    """

    axes: Floats
    modulus: float
    angle: float
    second: float

    @classmethod
    def of(cls, F: ArrayLike | None) -> "Plane":
        """The parts of `F`; None gives a gentle inward spiral."""
        if F is None:
            return cls(np.array([[1.0, 0.3], [0.0, 1.0]]), 0.92, 20.0, 0.6)
        matrix = np.asarray(F)
        if matrix.shape != (2, 2) or matrix.dtype.kind not in "fiu" or not np.isfinite(matrix).all():
            raise InputError(f"F must be a 2×2 matrix of finite numbers; got the shape {matrix.shape}.")
        values, vectors = np.linalg.eig(matrix)
        # Of a complex pair, NumPy lists the upper one first.
        axes = np.column_stack([vectors[:, 0].real, -vectors[:, 0].imag]) if values[0].imag else vectors.real
        if np.linalg.cond(axes) > 1e7:
            raise InputError("F has only one eigenvector. Change an entry slightly to part its eigenvalues.")
        return cls(axes, float(abs(values[0])), float(np.angle(values[0], deg=True)), float(values[1].real))

    def matrix(self, modulus: float, angle: float, second: float) -> Floats:
        """The matrix with these axes and the given eigenvalues."""
        first = modulus * np.exp(1j * np.radians(angle))
        block = np.diag([first.real, second])
        if 0 < angle < 180:
            block = np.array([[first.real, -first.imag], [first.imag, first.real]])
        return self.axes @ block @ np.linalg.inv(self.axes)


def describe_motion(F: Floats) -> str:
    """What xₜ = F xₜ₋₁ does in the long run, in a sentence."""
    largest = max(np.linalg.eigvals(F), key=abs)
    radius, angle = round(float(abs(largest)), 6), abs(np.angle(largest))
    fate = "neither settles nor grows"
    if radius < 0.5:
        fate = "more than halves in every frame"
    elif radius != 1:
        fate = f"{'halves' if radius < 1 else 'doubles'} every {abs(np.log(2) / np.log(radius)):.1f} frames"
    turning = f", and comes round once in {2 * np.pi / angle:.1f} frames" if angle > 1e-6 and radius else ""
    return f"max |λ| = {radius:.2f}: the state {fate}{turning}."
