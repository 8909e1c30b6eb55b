"""Lesson 08: the median duration, the error of one class, and the start of a plateau."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dynseg_lab import metrics
from dynseg_lab.course.checking import compare, exercise


@exercise(mistake=lambda stops, fps: np.median(np.diff(stops)) / fps)
def exercise_1(median_seconds: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        return rng.integers(2, 90, 3 + number // 3).cumsum(), float(rng.choice([10, 25, 30, 60]))

    def median(stops: Any, fps: float) -> Any:
        return np.median(np.diff(stops, prepend=0)) / fps

    slips = {
        "The first segment is missing: it runs from 0 to stops[0]. See np.diff's prepend.": (
            lambda stops, fps: np.median(np.diff(stops)) / fps
        ),
        "That is in frames. At 25 frames per second, 30 frames last 1.2 s.": lambda stops, _: median(
            stops, 1
        ),
        "Seconds are frames divided by the rate.": lambda stops, fps: median(stops, 1 / fps),
        "That is the mean. Take the median.": lambda stops, fps: stops[-1] / len(stops) / fps,
    }
    compare(median_seconds, median, draw, "Turn the stops into lengths, and take their median.", slips)
    return "Right. Unlike the mean, the median ignores one long pause."


@exercise(mistake=lambda truth: 1 - 1 / len(np.unique(truth)))
def exercise_2(lazy_error: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        size = rng.integers(2, 6)
        return (rng.choice(size, 10 + 3 * number, p=rng.dirichlet(np.full(size, 2.0))),)

    def error(truth: Any) -> float:
        return metrics.frame_error(truth, np.zeros_like(truth))

    slips = {
        "That is the share of frames that it gets right.": lambda truth: 1 - error(truth),
        "That holds only if all classes are equally common.": lambda truth: 1 - 1 / len(np.unique(truth)),
        "The one class need not be paired with class 0.": lambda truth: np.mean(truth != 0),
    }
    advice = "The one found class is paired with whichever true class is best for it."
    compare(lazy_error, error, draw, advice, slips)
    return "Right. If 70% of a recording is rest, an error of 0.3 is no achievement at all."


@exercise(mistake=lambda counts, scores, margin: counts[scores.argmax()])
def exercise_3(plateau: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        counts = 1 + rng.integers(1, 4, 4 + number // 6).cumsum()
        scores = (rng.normal(0, 0.6, len(counts)) - 9 / counts + rng.normal(0, 4)).round(1)
        return counts, scores, float(rng.choice([0.05, 0.35, 0.75, 1.55]))

    def smallest(counts: Any, scores: Any, margin: float) -> Any:
        return counts[scores >= scores.max() - margin].min()

    slips = {
        "That is a position in the list. Return the count at that position.": (
            lambda counts, *rest: smallest(np.arange(len(counts)), *rest)
        ),
        "That is the best count. Use the margin.": lambda counts, scores, _: smallest(counts, scores, 0),
    }
    advice = "Take the smallest count that scores at least scores.max() - margin."
    compare(plateau, smallest, draw, advice, slips, tolerance=0)
    return "Right. On a plateau the highest point is luck; the simplest model that gets there is not."
