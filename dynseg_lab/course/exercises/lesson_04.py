"""Lesson 04: a divergence by hand, the weighted merge, and classical MDS."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from dynseg_lab.course.checking import Hint, exercise, expect_shape, is_close


def _one_way(q_i: float, q_j: float) -> float:
    return float(q_i / q_j - 1 - np.log(q_i / q_j)) / 2


@exercise(mistake=_one_way)
def exercise_1(noise_distance: Callable[..., Any]) -> str:
    for q_i, q_j in ((1.0, 4.0), (3.0, 0.1), (2.0, 2.0)):
        answer = expect_shape(noise_distance(q_i, q_j), ())
        there, back = _one_way(q_i, q_j), _one_way(q_j, q_i)
        if is_close(answer, (there + back) / 2):
            continue
        if is_close(answer, there) or is_close(answer, back):
            raise Hint("That is one direction of the divergence. Equation 9 takes the mean of both.")
        if is_close(answer, there + back):
            raise Hint("That is the sum of both directions. Equation 9 takes their mean.")
        raise Hint(
            f"For variances {q_i:g} and {q_j:g}, KL(i‖j) is {there:.3f}. Get that first, then swap i and j."
        )
    return "Right. A system that is 1,000 times too sure of itself is 250 nats away, even with the same F."


@exercise(mistake=lambda dist, sizes: divmod(int(np.where(dist > 0, dist, np.inf).argmin()), len(dist)))
def exercise_2(next_pair: Callable[..., Any]) -> str:
    dist = np.array([[0.0, 10, 60, 90], [10, 0, 40, 70], [60, 40, 0, 100], [90, 70, 100, 0]])
    sizes = np.array([80.0, 60, 5, 4])
    for order in (np.arange(4), np.array([2, 0, 3, 1])):
        answer = expect_shape(next_pair(dist[np.ix_(order, order)], sizes[order]), (2,), "the pair")
        pair = sorted(order[answer.astype(int)])
        if pair[0] == pair[1]:
            raise Hint("A system is at distance 0 from itself. Rule out the diagonal.")
        if pair == [0, 1]:
            raise Hint("Those two are the nearest, but both are large. Multiply by nᵢnⱼ / (nᵢ + nⱼ).")
        if pair != [1, 2]:
            raise Hint("Check the weights: the product of the two sizes, divided by their sum.")
    return "Right. The sliver is absorbed first, though the two large classes are four times nearer."


@exercise(mistake=lambda S: np.linalg.eigh(S)[1][:, -2:])
def exercise_3(mds: Callable[..., Any]) -> str:
    points = np.random.default_rng(0).normal(size=(6, 2)) * [3, 1]
    squares = cdist(points, points, "sqeuclidean")
    answer = expect_shape(mds(squares.copy()), (6, 2), "the points").real
    if not np.isfinite(answer).all():
        raise Hint(
            "Some points are NaN. Check the sign of the −½, and that you kept the largest eigenvalues."
        )
    if is_close(cdist(answer, answer, "sqeuclidean"), squares, 1e-5):
        return "Right. These six points came from a plane, so their distances are kept exactly."
    if is_close(answer.T @ answer, np.eye(2), 1e-5):
        raise Hint(
            "Eigenvectors have length 1. Scale each by the root of its eigenvalue, and centre S first."
        )
    raise Hint(
        "The distances are not kept. With J = I − 1/N, decompose −J S J / 2. np.linalg.eigh sorts upward."
    )
