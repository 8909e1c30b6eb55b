"""Recordings with nothing to find, and good recordings spoilt as sensors and loggers spoil them."""

import numpy as np
from scipy.signal import lfilter

PROCESSES = ("white noise", "heavy tails", "AR system", "steady cycle", "random walk")
FAULTS = (
    "angles modulo 360",
    "0.3% of cells jump by 8 deviations",
    "a 0/1 marker on 1% of frames",
    "a rising counter",
    "one cell of −9999",
    "noise of 5%",
    "a channel of noise",
)


def one_process(kind: str, seed: int) -> np.ndarray:
    """500 to 4,000 frames of 1 to 8 channels."""
    rng = np.random.default_rng(seed)
    n_frames, n = int(500 * 8 ** rng.random()), int(rng.choice([1, 2, 3, 5, 8]))
    noise = rng.normal(size=(n_frames, n))
    match kind:
        case "heavy tails":
            return rng.standard_t(rng.choice([2, 3, 5]), noise.shape)
        case "AR system":
            radius, angle = rng.uniform(0.7, 0.98), rng.uniform(0, 1)
            return lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], noise, axis=0) @ rng.normal(
                size=(n, n)
            )
        case "steady cycle":
            phase = 2 * np.pi * np.arange(n_frames)[:, None] / rng.uniform(12, 90) + rng.uniform(0, 7, n)
            return (
                np.sin(phase) + rng.uniform(0, 0.6) * np.sin(2 * phase + 1) + rng.uniform(0.01, 0.2) * noise
            )
        case "random walk":
            return noise.cumsum(axis=0)
    return noise


def spoilt(arrays: list[np.ndarray], fault: str, seed: int = 0) -> list[np.ndarray]:
    """The recordings with one of `FAULTS`."""
    rng, x = np.random.default_rng(seed), np.vstack(arrays)
    spread, signs = x.std(axis=0), rng.choice([-1, 1], x.shape)
    cell = np.arange(x.size).reshape(x.shape) == rng.integers(x.size)
    variants = (
        x % 360,
        x + 8 * spread * signs * (rng.random(x.shape) < 0.003),
        np.column_stack([x, rng.random(len(x)) < 0.01]),
        np.column_stack([x, np.concatenate([np.arange(len(one)) for one in arrays])]),
        np.where(cell, -9999, x),
        x + 0.05 * spread * rng.normal(size=x.shape),
        np.column_stack([x, rng.normal(size=len(x))]),
    )
    return np.split(variants[FAULTS.index(fault)], np.cumsum(list(map(len, arrays)))[:-1])
