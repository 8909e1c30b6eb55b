"""Lesson 06: a GP's variance, counting segmentations, and one step of backward sampling."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from dynseg_lab.course.checking import compare, exercise


@exercise(mistake=lambda n, amplitude, noise: amplitude**2 * noise / (n * amplitude**2 + noise))
def exercise_1(next_variance: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        return (3 + 7 * number) % 12, round(rng.uniform(0.3, 3), 1), round(rng.uniform(0.05, 0.9), 2)

    def variance(n: int, amplitude: float, noise: float) -> float:
        return 1 / (1 / amplitude**2 + n / noise) + noise

    slips = {
        "That is the variance of the curve itself. A new observation has its own noise on top.": (
            lambda n, a, noise: variance(n, a, noise) - noise
        ),
        "The prior's variance is the amplitude squared.": lambda n, a, noise: variance(n, a**0.5, noise),
        "That is a standard deviation. Give the variance.": lambda *case: variance(*case) ** 0.5,
    }
    advice = (
        "Precisions add: the prior brings 1 / amplitude², and the observations n / noise. Written so, it "
        "also holds before the first observation."
    )
    compare(next_variance, variance, draw, advice, slips)
    return "Right. With more data the curve becomes certain, but the next observation never does."


@exercise(mistake=lambda T, C, shortest, longest: _count(T, 1, shortest, longest))
def exercise_2(count: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[int, ...]:
        shortest = int(rng.integers(1, 4))
        return 4 + number // 2, int(rng.integers(2, 5)), shortest, shortest + int(rng.integers(1, 5))

    slips = {
        "You have counted the ways to cut. Each segment can also take any of C classes.": (
            lambda T, C, shortest, longest: _count(T, 1, shortest, longest)
        ),
        "Nearly: `longest` is itself an allowed length, and range() stops short of its end.": (
            lambda T, C, shortest, longest: _count(T, C, shortest, longest - 1)
        ),
    }
    advice = "Let ways[0] = 1, and get ways[t] by asking how long the last segment is."
    compare(count, _count, draw, advice, slips, tolerance=1e-6)
    return "Right. That was the forward pass, with every score set to 1."


@exercise(mistake=lambda log_ends, log_transition, following: softmax(log_ends))
def exercise_3(previous_class: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        size = 3 + number // 10
        ends = (rng.normal(size=size) - rng.uniform(900, 3000)).round(1)
        return ends, np.log(rng.dirichlet(np.full(size, 2.0), size)), int(rng.integers(size))

    def chances(log_ends: Any, log_transition: Any, following: int) -> Any:
        return softmax(log_ends + log_transition[:, following])

    slips = {
        "The logs are −1000 or so, where np.exp gives 0. Subtract the largest of them first.": (
            lambda ends, *_: np.full(len(ends), np.nan)
        ),
        "That uses the past alone. The class that follows is known by now, and is evidence too.": (
            lambda ends, *_: softmax(ends)
        ),
        "You took a row of the transitions. We need the column: from each class, into `following`.": (
            lambda ends, transition, following: chances(ends, transition.T, following)
        ),
    }
    advice = (
        "Add the log of the transition into `following` to each entry, subtract the largest, and only then "
        "take np.exp and normalise."
    )
    compare(previous_class, chances, draw, advice, slips)
    return "Right. Leave that transition out and the draws still look plausible, but come from the wrong law."


def _count(T: int, C: int, shortest: int, longest: int) -> int:
    ways = [1]
    for t in range(1, T + 1):
        ways.append(C * sum(ways[t - length] for length in range(shortest, min(longest, t) + 1)))
    return ways[T]
