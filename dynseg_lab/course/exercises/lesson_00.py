"""Lesson 00: the frame error, and reading a segmentation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.course.checking import Hint, compare, exercise, expect_shape, is_close


@exercise(mistake=0.9)
def exercise_1(error: Any) -> str:
    answer = expect_shape(error, (), "the error")
    if is_close(answer, 0.9):
        raise Hint("You compared the numbers as they stand. First rename the found classes in the best way.")
    if is_close(answer, 0.8):
        raise Hint("That is the share of frames that agree. The error is the rest.")
    if answer > 1:
        raise Hint("Give a share between 0 and 1: the number of wrong frames over the number of frames.")
    if not is_close(answer, 0.2):
        raise Hint("Found class 2 mostly covers true class 0. Pair the other two likewise, then count.")
    return "Right. The names were all wrong, but only two frames were."


@exercise(mistake=lambda segmentation, label: segmentation.lengths[segmentation.labels == label].mean())
def exercise_2(mean_seconds: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Segmentation, int]:
        labels = np.resize(rng.permutation(3), 8 + number)
        lengths = rng.integers(2, 60, len(labels))
        return Segmentation(lengths.cumsum(), labels, rng.choice([25, 30, 60])), int(rng.integers(3))

    def seconds(segmentation: Segmentation, label: int) -> Any:
        return segmentation.lengths[segmentation.labels == label] / segmentation.fps

    slips = {
        "That is in frames. Divide by segmentation.fps.": lambda s, c: seconds(s, c).mean() * s.fps,
        "That is the class's total time. Take the mean over its segments.": lambda s, c: seconds(s, c).sum(),
        "That is the median. The average is the mean.": lambda s, c: np.median(seconds(s, c)),
        "That is the mean over all classes. Use `label`.": lambda s, c: s.lengths.mean() / s.fps,
    }
    advice = "The class's lengths are segmentation.lengths[segmentation.labels == label], and rates differ."
    compare(
        mean_seconds, lambda segmentation, label: seconds(segmentation, label).mean(), draw, advice, slips
    )
    return "Right. Try [mean_seconds(found, label) for label in range(5)]."
