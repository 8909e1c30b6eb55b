"""Lesson 04: a divergence by hand, the weighted merge, and classical MDS."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from dynseg_lab.course.checking import compare, exercise


def _one_way(q_i: float, q_j: float) -> float:
    return float(q_i / q_j - 1 - np.log(q_i / q_j)) / 2


@exercise(mistake=_one_way)
def exercise_1(noise_distance: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[float, ...]:
        return tuple((0.1 + rng.lognormal(0, 1.5, 2)).round(1).tolist())

    def distance(q_i: float, q_j: float) -> float:
        return (_one_way(q_i, q_j) + _one_way(q_j, q_i)) / 2

    slips = {
        "That is one direction of the divergence. Equation 9 takes the mean of both.": _one_way,
        "That is KL(j‖i) alone. Equation 9 takes the mean of both directions.": lambda a, b: _one_way(b, a),
        "That is the sum of both directions. Equation 9 takes their mean.": lambda a, b: 2 * distance(a, b),
        "q_i and q_j are variances already. Do not square them.": lambda a, b: distance(a**2, b**2),
    }
    advice = "KL(i‖j) is the mean, on i's frames, of i's log density less j's. Get that, then swap i and j."
    compare(noise_distance, distance, draw, advice, slips)
    return "Right. A system that is 1,000 times too sure of itself is 250 nats away, even with the same F."


@exercise(mistake=lambda dist, sizes: divmod(int(np.where(dist > 0, dist, np.inf).argmin()), len(dist)))
def exercise_2(next_pair: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        half = np.triu(rng.uniform(10, 60, (3 + number // 5,) * 2).round(1), 1)
        return half + half.T, rng.integers(4, 30, len(half)).astype(float)

    def cheapest(cost: Any) -> Any:
        return np.unravel_index(np.argmin(cost + np.diag(np.full(len(cost), np.inf))), cost.shape)

    def pair(dist: Any, sizes: Any) -> Any:
        return cheapest(dist * np.outer(sizes, sizes) / np.add.outer(sizes, sizes))

    slips = {
        "A system is at distance 0 from itself. Rule out the diagonal.": lambda dist, n: (0, 0),
        "Those two are the nearest, whatever their sizes. Multiply by nᵢnⱼ / (nᵢ + nⱼ).": (
            lambda dist, n: cheapest(dist)
        ),
        "Divide the product of the sizes by their sum.": lambda dist, n: cheapest(dist * np.outer(n, n)),
    }
    advice = "The cost is dist[i, j] * nᵢ * nⱼ / (nᵢ + nⱼ). Mind the brackets around the sum."
    compare(next_pair, pair, draw, advice, slips, tolerance=0, seen_as=np.sort)
    return "Right. A sliver is absorbed first, even when two large classes are nearer."


@exercise(mistake=lambda S: np.linalg.eigh(S)[1][:, -2:])
def exercise_3(mds: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        points = rng.normal(size=(4 + number // 4, 2 + number % 2)) * [3, 1.5, 0.3][: 2 + number % 2]
        return (cdist(points, points, "sqeuclidean"),)

    def scaled(S: Any, power: float) -> Any:
        J = np.eye(len(S)) - 1 / len(S)
        values, vectors = np.linalg.eigh(-J @ S @ J / 2)
        return vectors[:, -2:] * values[-2:] ** power

    def distances(points: Any) -> Any:
        return cdist(points.real, points.real)

    slips = {
        "Eigenvectors have length 1. Scale each by the root of its eigenvalue.": lambda S: scaled(S, 0),
        "Scale each eigenvector by the root of its eigenvalue, not by the eigenvalue.": lambda S: scaled(
            S, 1
        ),
        "The map is too large by √2: the factor is −½.": lambda S: scaled(2 * S, 0.5),
        "S holds squared distances already.": lambda S: scaled(S**2, 0.5),
    }
    advice = (
        "Any turn or mirror image of that would do. With J = I − 1/N, decompose −J S J / 2 and keep the two "
        "largest eigenvalues: np.linalg.eigh sorts upward, and np.linalg.eig not at all."
    )
    compare(mds, lambda S: scaled(S, 0.5), draw, advice, slips, seen_as=distances)
    return "Right. Points that came from a plane keep their distances exactly."
