"""Lesson 08: the median duration, the error of one class, and the start of a plateau."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dynseg_lab import metrics
from dynseg_lab.course.checking import Hint, exercise, expect_shape, is_close


@exercise(mistake=lambda stops, fps: np.median(np.diff(stops)) / fps)
def exercise_1(median_seconds: Callable[..., Any]) -> str:
    for lengths, fps in (([90, 10, 20, 30, 45], 25.0), ([2, 9, 40], 60.0)):
        answer = expect_shape(median_seconds(np.cumsum(lengths), fps), ())
        if is_close(answer, np.median(lengths[1:]) / fps):
            raise Hint("The first segment is missing: it runs from 0 to stops[0]. See np.diff's prepend.")
        if is_close(answer, np.median(lengths)) or is_close(answer, np.median(lengths) * fps):
            raise Hint("That is not in seconds yet. At 25 frames per second, 30 frames last 1.2 s.")
        if not is_close(answer, np.median(lengths) / fps):
            raise Hint(
                f"The stops {np.cumsum(lengths).tolist()} mean the lengths {lengths}. Take their median."
            )
    return "Right. Unlike the mean, the median ignores one long pause."


@exercise(mistake=lambda truth: 1 - 1 / len(np.unique(truth)))
def exercise_2(lazy_error: Callable[..., Any]) -> str:
    for sizes in ([20, 70, 10], [5, 10, 10, 15]):
        truth = np.repeat(np.arange(len(sizes)), sizes)
        answer = expect_shape(lazy_error(truth.copy()), ())
        expected = metrics.frame_error(truth, np.zeros_like(truth))
        if is_close(answer, 1 - expected):
            raise Hint("That is the share of frames that it gets right.")
        if not is_close(answer, expected):
            raise Hint(
                f"The true classes have {sizes} frames, and you gave {answer:.2f}. The one found class "
                "is paired with whichever of them is best for it."
            )
    return "Right. If 70% of a recording is rest, an error of 0.3 is no achievement at all."


@exercise(mistake=lambda counts, scores, margin: counts[scores.argmax()])
def exercise_3(plateau: Callable[..., Any]) -> str:
    counts, scores = np.array([3, 5, 7, 9, 11]), np.array([-9.0, -4.0, -2.2, -2.0, -2.1])
    for margin, expected in ((0.5, 7), (2.5, 5), (0.05, 9)):
        answer = expect_shape(plateau(counts.copy(), scores.copy(), margin), ())
        if answer == counts.tolist().index(expected):
            raise Hint("That is a position in the list. Return the count at that position.")
        if answer != expected:
            raise Hint(
                f"For counts {counts.tolist()}, scores {scores.tolist()} and a margin of {margin}, you "
                f"gave {answer}. Take the smallest count that scores at least {scores.max() - margin:g}."
            )
    return "Right. On a plateau the highest point is luck; the simplest model that gets there is not."
