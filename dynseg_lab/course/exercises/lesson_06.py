"""Lesson 06: a GP's variance, counting segmentations, and one step of backward sampling."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from dynseg_lab import semimarkov
from dynseg_lab.course.checking import Hint, exercise, expect_shape, is_close
from dynseg_lab.interaction.gp import gp_posterior


@exercise(mistake=lambda n, amplitude, noise: amplitude**2 * noise / (n * amplitude**2 + noise))
def exercise_1(next_variance: Callable[..., Any]) -> str:
    for n, amplitude, noise in ((3, 1.0, 0.5), (8, 2.0, 0.1), (0, 0.5, 0.2)):
        answer = expect_shape(next_variance(n, amplitude, noise), ())
        posterior = gp_posterior(np.zeros(n), np.zeros(n), [0], amplitude=amplitude, noise=noise)
        if is_close(answer, posterior.spread[0] ** 2):
            raise Hint(
                "That is the variance of the curve itself. A new observation has its own noise on top."
            )
        if not is_close(answer, posterior.observation_spread[0] ** 2):
            raise Hint(
                f"With n = {n}, a = {amplitude:g} and noise = {noise:g} you gave {answer:.3g}. "
                "Precisions add: the prior brings 1 / a², and each observation 1 / noise."
            )
    return "Right. With more data the curve becomes certain, but the next observation never does."


@exercise(mistake=lambda T, C, shortest, longest: _count(T, 1, shortest, longest))
def exercise_2(count: Callable[..., Any]) -> str:
    for T, C, shortest, longest in ((4, 2, 2, 3), (11, 3, 2, 4), (30, 4, 6, 12)):
        answer = expect_shape(np.asarray(count(T, C, shortest, longest)) * 1.0, ())
        if is_close(answer, _count(T, C, shortest, longest)):
            continue
        if is_close(answer, _count(T, 1, shortest, longest)):
            raise Hint("You have counted the ways to cut. Each segment can also take any of C classes.")
        if is_close(answer, _count(T, C, shortest, longest - 1)):
            raise Hint("Nearly: `longest` is itself an allowed length, and range() stops short of its end.")
        raise Hint(
            f"For T = {T}, C = {C} and lengths {shortest} to {longest} you gave {answer:g}. "
            "Let ways[0] = 1, and get ways[t] by asking how long the last segment is."
        )
    return "Right. That was the forward pass, with every score set to 1."


@exercise(mistake=lambda log_ends, log_transition, following: softmax(log_ends))
def exercise_3(previous_class: Callable[..., Any]) -> str:
    ends = np.array([-1001.0, -1000.0, -1002.5])
    transition = np.log([[0.1, 0.2, 0.7], [0.6, 0.3, 0.1], [0.25, 0.25, 0.5]])
    with np.errstate(all="ignore"):
        answer = expect_shape(previous_class(ends.copy(), transition.copy(), 2), (3,))
    if not np.isfinite(answer).all() or not answer.any():
        raise Hint("The logs are near −1000, so np.exp gives 0. Subtract the largest of them first.")
    if is_close(answer, softmax(ends)):
        raise Hint("That uses the past alone. The class that follows is known by now, and is evidence too.")
    if is_close(answer, softmax(ends + transition[2])):
        raise Hint(
            "You took a row of the transitions. We need the column: from each class, into `following`."
        )
    if not is_close(answer, softmax(ends + transition[:, 2])):
        raise Hint("Add the log of the transition into `following` to each entry, then make them sum to 1.")
    return "Right. Leave that transition out and the draws still look plausible, but come from the wrong law."


def _count(T: int, C: int, shortest: int, longest: int) -> float:
    lengths = np.where(np.arange(1, longest + 1) >= shortest, 0.0, -np.inf)
    scores = semimarkov.Scores(np.zeros(C), np.zeros((C, C)), np.tile(lengths, (C, 1)), end=np.zeros((T, C)))
    return float(np.exp(semimarkov.forward(scores).log_likelihood))
