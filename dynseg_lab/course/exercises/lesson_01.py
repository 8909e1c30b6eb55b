"""Lesson 01: projecting, counting components, and cutting at bursts of speed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dynseg_lab.course.checking import Hint, exercise, expect_shape, is_close


@exercise(mistake=lambda y, mean, U: mean + U @ y @ U)
def exercise_1(there_and_back: Callable[..., Any]) -> str:
    rng = np.random.default_rng(0)
    (y, mean), U = rng.random((2, 12)), np.linalg.qr(rng.normal(size=(12, 3)))[0].T
    answer = expect_shape(there_and_back(y.copy(), mean.copy(), U.copy()), (12,), "the rebuilt frame")
    change = U @ (y - mean) @ U
    if is_close(answer, change):
        raise Hint("That is the change from the mean. Add the mean back to get a picture.")
    if is_close(answer, mean + U @ y @ U) or is_close(answer, U @ y @ U):
        raise Hint("The eigen-lips describe differences from the mean, so subtract it before you project.")
    if not is_close(answer, mean + change):
        raise Hint("First the features, x = U @ (y - mean). Then mix the rows of U with x as the weights.")
    return "Right. Doing it twice changes nothing more: it is a projection."


@exercise(mistake=lambda s, share: np.searchsorted(np.cumsum(s) / s.sum(), share) + 1)
def exercise_2(components_needed: Callable[..., Any]) -> str:
    s = np.array([6.0, 4.0, 2.0, 1.5, 1.0, 0.5])
    answers = [expect_shape(components_needed(s.copy(), share), ()).item() for share in (0.5, 0.9, 0.99)]
    if answers == [2, 4, 6] or answers == [2, 5, 6]:
        raise Hint("You added up the singular values. Variance goes with their squares.")
    if answers == [0, 2, 4]:
        raise Hint("One short each time: that is the last component's index, and indices start at 0.")
    if answers != [1, 3, 5]:
        raise Hint(
            f"For s = {s.tolist()} and a share of 0.9 the answer is 3. Try np.cumsum(s**2) / np.sum(s**2)."
        )
    return "Right. Now compare 0.9 with 0.99 on the clip."


@exercise(mistake=lambda speed, threshold: np.flatnonzero(speed > threshold))
def exercise_3(bursts: Callable[..., Any]) -> str:
    speed = np.array([0.1, 0.2, 3.0, 2.0, 0.5, 0.1, 1.5, 0.4, 0.2, 4.0])
    answers = [np.ravel(bursts(speed.copy(), threshold)).tolist() for threshold in (1.0, 2.5)]
    if answers[0] == [2, 3, 6, 9]:
        raise Hint("Those are all the fast frames. Keep only the first of each run.")
    if answers[0] == [1, 5, 8]:
        raise Hint("One too early: comparing neighbours drops the first entry, so add 1 to the indices.")
    if answers != [[2, 6, 9], [2, 9]]:
        raise Hint(f"For {speed.tolist()}, thresholds of 1 and 2.5 should give [2, 6, 9] and [2, 9].")
    return "Right. Try len(bursts(speed, threshold)) on the clip for thresholds from 0.05 to 2."
