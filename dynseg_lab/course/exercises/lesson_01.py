"""Lesson 01: projecting, counting components, and cutting at bursts of speed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dynseg_lab.course.checking import compare, exercise


@exercise(mistake=lambda y, mean, U: mean + U @ y @ U)
def exercise_1(there_and_back: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        size = 12 + number
        return *rng.random((2, size)), np.linalg.qr(rng.normal(size=(size, rng.integers(1, 7))))[0].T

    slips = {
        "That is the change from the mean. Add the mean back to get a picture.": (
            lambda y, mean, U: U @ (y - mean) @ U
        ),
        "The eigen-lips describe differences from the mean, so subtract it before you project.": (
            lambda y, mean, U: mean + U @ y @ U
        ),
        "Subtract the mean before you project, and add it back afterwards.": lambda y, mean, U: U @ y @ U,
        "Those are the features. Now mix the rows of U with them.": lambda y, mean, U: U @ (y - mean),
    }
    advice = "First the features, x = U @ (y - mean). Then mix the rows of U with x as the weights."
    compare(there_and_back, lambda y, mean, U: mean + U @ (y - mean) @ U, draw, advice, slips)
    return "Right. Doing it twice changes nothing more: it is a projection."


@exercise(mistake=lambda s, share: np.searchsorted(np.cumsum(s) / s.sum(), share) + 1)
def exercise_2(components_needed: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        s = np.sort(rng.lognormal(1, 0.8, 4 + number // 2).round(2))[::-1]
        return s, float(rng.choice([0.5, 0.7, 0.8, 0.9, 0.95, 0.99]))

    def needed(s: Any, share: float) -> int:
        return int(np.searchsorted(np.cumsum(s**2) / np.sum(s**2), share)) + 1

    slips = {
        "You added up the singular values. Variance goes with their squares.": (
            lambda s, share: needed(np.sqrt(s), share)
        ),
        "One short each time: that is the last component's index, and indices start at 0.": (
            lambda s, share: needed(s, share) - 1
        ),
    }
    compare(components_needed, needed, draw, "Try np.cumsum(s**2) / np.sum(s**2).", slips)
    return "Right. Now compare 0.9 with 0.99 on the clip."


@exercise(mistake=lambda speed, threshold: np.flatnonzero(speed > threshold))
def exercise_3(bursts: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        # Frame 0 has no frame before it, so it is never fast.
        speed = np.append(0.1, rng.exponential(1.5, 7 + number).round(1))
        return speed, float(rng.choice([0.55, 1.05, 1.75, 2.55]))

    def rises(speed: Any, threshold: float) -> Any:
        return np.flatnonzero((speed[1:] > threshold) & (speed[:-1] <= threshold)) + 1

    slips = {
        "Those are all the fast frames. Keep only the first of each run.": (
            lambda speed, threshold: np.flatnonzero(speed > threshold)
        ),
        "One too early: comparing neighbours drops the first entry, so add 1 to the indices.": (
            lambda speed, threshold: rises(speed, threshold) - 1
        ),
        "That asks how much the speed grows. Ask whether the speed itself has crossed the threshold.": (
            lambda speed, threshold: np.flatnonzero(np.diff(speed) > threshold) + 1
        ),
    }
    advice = "Mark the fast frames, and keep those whose predecessor is not fast."
    compare(lambda *case: np.ravel(bursts(*case)), rises, draw, advice, slips, tolerance=0)
    return "Right. Try len(bursts(speed, threshold)) on the clip for thresholds from 0.05 to 2."
