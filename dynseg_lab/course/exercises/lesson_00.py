"""Lesson 00: the frame error, and reading a segmentation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.course.checking import Hint, exercise, expect_shape, is_close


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
    example = Segmentation(np.array([10, 15, 45, 60]), np.array([0, 1, 0, 1]), 25)
    answers = [expect_shape(mean_seconds(example, label), ()) for label in (0, 1)]
    if is_close(answers, [20, 10]):
        raise Hint("That is in frames. Divide by segmentation.fps.")
    if is_close(answers, [1.6, 0.8]):
        raise Hint("That is the class's total time. Take the mean over its segments.")
    if not is_close(answers, [0.8, 0.4]):
        raise Hint("Pick the class's segments with segmentation.lengths[segmentation.labels == label].")
    return "Right. Try [mean_seconds(found, label) for label in range(5)]."
