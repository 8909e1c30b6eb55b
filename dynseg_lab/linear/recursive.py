"""Equation 5 one step at a time (Greville's recursion), for the forward merge."""

from typing import NamedTuple

import numpy as np

from dynseg_lab.core.arrays import Floats, floats, kernel
from dynseg_lab.linear.identification import Prior


class RunningSystem(NamedTuple):
    """A system that is updated in place, followed by the parts of its `Prior`.

    Attributes:
        inverse: (X₀X₀ᵀ + δ²I)⁻¹.
        scatter: The summed outer products of the errors, and the δ penalty.
        root: Q's Cholesky factor.
        mean_before, mean_after: Of X₀ and X₁; they stay 0 without an offset.
        gain, error: Of the latest step.
    """

    F: Floats
    Q: Floats
    inverse: Floats
    scatter: Floats
    root: Floats
    mean_before: Floats
    mean_after: Floats
    gain: Floats
    error: Floats
    prior_F: Floats
    prior_noise: Floats
    noise_frames: float
    delta: float
    offset: bool

    @classmethod
    def under(cls, prior: Prior) -> "RunningSystem":
        n = len(prior.F)
        F, Q, inverse, scatter, root = np.zeros((5, n, n))
        before, after, gain, error = np.zeros((4, n))
        given = (
            floats(prior.F),
            floats(prior.noise),
            float(prior.noise_frames),
            float(prior.delta),
            prior.offset,
        )
        return cls(F, Q, inverse, scatter, root, before, after, gain, error, *given)


@kernel
def forget(s: RunningSystem) -> None:
    """Go back to the prior."""
    for i in range(len(s.F)):
        s.mean_before[i] = s.mean_after[i] = 0.0
        for j in range(len(s.F)):
            s.F[i, j], s.inverse[i, j], s.scatter[i, j] = s.prior_F[i, j], (i == j) / s.delta**2, 0.0


@kernel
def add_step(s: RunningSystem, x: Floats, t: int, n_steps: int) -> None:
    """Add the step into frame t to a system of `n_steps`, by a rank-one update."""
    n, leverage = len(s.F), 1.0
    weight = n_steps / (n_steps + 1) if s.offset else 1.0
    for i in range(n):
        gain, error = 0.0, x[t, i] - s.mean_after[i]
        for j in range(n):
            gain += s.inverse[i, j] * (x[t - 1, j] - s.mean_before[j])
            error -= s.F[i, j] * (x[t - 1, j] - s.mean_before[j])
        s.gain[i], s.error[i] = gain, error
        leverage += weight * gain * (x[t - 1, i] - s.mean_before[i])
    weight /= leverage
    for i in range(n):
        for j in range(n):
            s.F[i, j] += weight * s.error[i] * s.gain[j]
            s.inverse[i, j] -= weight * (s.gain[i] * s.gain[j])
            s.scatter[i, j] += weight * (s.error[i] * s.error[j])
        if s.offset:
            s.mean_before[i] += (x[t - 1, i] - s.mean_before[i]) / (n_steps + 1)
            s.mean_after[i] += (x[t, i] - s.mean_after[i]) / (n_steps + 1)


@kernel
def estimate_noise(s: RunningSystem, n_steps: int) -> None:
    """Q from the scatter less the δ penalty, and its factor, entry by entry."""
    n = len(s.F)
    for i in range(n):
        for j in range(i + 1):
            total = s.scatter[i, j] + s.noise_frames * s.prior_noise[i, j]
            for k in range(n):
                total -= s.delta**2 * (s.F[i, k] - s.prior_F[i, k]) * (s.F[j, k] - s.prior_F[j, k])
            rest = s.Q[i, j] = s.Q[j, i] = total / (n_steps + s.noise_frames)
            for k in range(j):
                rest -= s.root[i, k] * s.root[j, k]
            s.root[i, j] = rest / s.root[j, j] if j < i else np.sqrt(max(rest, 1e-14 * s.Q[i, i]))


@kernel
def log_density(s: RunningSystem, x: Floats, t: int, prediction: Floats) -> float:
    """One factor of equation 6: log N(xₜ | F xₜ₋₁ + g, Q). The mean is written into `prediction`."""
    total = 0.0
    for i in range(len(s.F)):
        expected = s.mean_after[i]
        for j in range(len(s.F)):
            expected += s.F[i, j] * (x[t - 1, j] - s.mean_before[j])
        prediction[i], white = expected, x[t, i] - expected
        for j in range(i):
            white -= s.root[i, j] * s.error[j]
        s.error[i] = white / s.root[i, i]
        total -= 0.5 * s.error[i] ** 2 + np.log(np.sqrt(2 * np.pi) * s.root[i, i])
    return total
