"""Equation 5 for every δ from one decomposition, and the search for a δ that is stable."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats

_REFINEMENTS = 6


def largest_stable_radius(n_steps: Floats | float) -> Floats:
    """Under 1 by a margin that shrinks with the data: a few steps cannot tell slow decay from growth."""
    return 1 - 1 / np.clip(n_steps, 50, 1e6)


@dataclass(frozen=True, eq=False)
class Ridge:
    """F(δ) = X₁X₀ᵀ(X₀X₀ᵀ + δ²I)⁻¹, with X₀X₀ᵀ = axes · diag(power) · axesᵀ and cross = X₁X₀ᵀ · axes.

    Axes that X₀ does not span are left out, which makes δ = 0 the minimum-norm solution of equation 4.
    """

    axes: Floats
    power: Floats
    cross: Floats

    @classmethod
    def from_steps(cls, before: Floats, after: Floats) -> "Ridge":
        """From (steps, n) states before and after each step, by SVD."""
        left, singular, axes = np.linalg.svd(before, full_matrices=False)
        keep = singular > singular[0] * max(before.shape) * 1e-15
        return cls(axes[keep].T, singular[keep] ** 2, (after.T @ left * singular)[:, keep])

    @classmethod
    def from_products(cls, scatter: Floats, cross: Floats) -> "Ridge":
        """From X₀X₀ᵀ and X₁X₀ᵀ of unit-free states."""
        power, axes = np.linalg.eigh(scatter)
        keep = power > max(power[-1] * 1e-11, 1e-11)
        return cls(axes[:, keep], power[keep], cross @ axes[:, keep])

    def matrix(self, delta: float) -> Floats:
        return self.cross / (self.power + delta**2) @ self.axes.T

    def radius(self, delta: float) -> float:
        return float(np.abs(np.linalg.eigvals(self.matrix(delta))).max())

    def stable_delta(self, n_steps: float, least: float = 0.0) -> float:
        """The smallest δ ≥ `least` that the search finds stable, so the fit is changed as little as possible.

        max |λ| is not monotone in δ, so every answer is checked.
        """
        limit = largest_stable_radius(n_steps)
        if self.radius(least) <= limit:
            return least
        low, high = least, max(2 * least, float(np.sqrt(self.power.min() * (1 - limit))))
        # F shrinks as 1/δ², so this ends.
        while self.radius(high) > limit:
            low, high = high, 2 * high
        for _ in range(_REFINEMENTS):
            middle = (low + high) / 2
            low, high = (middle, high) if self.radius(middle) > limit else (low, middle)
        return high


@dataclass(frozen=True, eq=False)
class StepPairs:
    """X₀ᵀ and X₁ᵀ, less their means if there is an offset."""

    before: Floats
    after: Floats
    before_mean: Floats
    after_mean: Floats
    firsts: Floats
    ridge: Ridge

    @classmethod
    def of(cls, sequences: list[Floats], offset: bool) -> "StepPairs":
        before, before_mean = _centred(np.vstack([x[:-1] for x in sequences]), offset)
        after, after_mean = _centred(np.vstack([x[1:] for x in sequences]), offset)
        firsts = np.array([x[0] for x in sequences])
        return cls(before, after, before_mean, after_mean, firsts, Ridge.from_steps(before, after))

    def offset(self, F: Floats) -> Floats:
        return self.after_mean - F @ self.before_mean

    def noise(self) -> Floats:
        """The free fit's residual covariance; where the fit is exact, the size of the steps stands in."""
        residuals = self.after - self.before @ self.ridge.matrix(0).T
        scatter = residuals.T @ residuals
        spare = max(len(residuals) - len(self.ridge.power) - 1, 0)
        diagonal = (np.diag(scatter) + 1e-3 * mean_squares(self.after - self.before)) / (spare + 1e-3)
        return (scatter + np.diag(diagonal)) / (spare + 1)


def _centred(states: Floats, centre: bool) -> tuple[Floats, Floats]:
    if not centre:
        return states, np.zeros(states.shape[1])
    # Taking the first frame off first leaves a constant channel at exactly zero.
    shifted = states - states[0]
    return shifted - shifted.mean(axis=0), states[0] + shifted.mean(axis=0)


def mean_squares(values: Floats) -> Floats:
    """Mean squares; a channel that never moves borrows a sliver of the others'."""
    squares = np.mean(values**2, axis=0)
    return np.where(squares > 0, squares, 1e-6 * (squares.max() or 1.0))
