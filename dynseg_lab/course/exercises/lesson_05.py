"""Lesson 05: the hazard of a duration law, long-run shares, and instability by switching."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dynseg_lab.course.checking import Hint, compare, exercise, expect_shape

# A rotation has |λ| = 1, which comes out a little above or below, the more so if it is typed to three places.
_ROUNDING = 1e-3


@exercise(mistake=lambda law: law / law.cumsum())
def exercise_1(hazard: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        return (rng.dirichlet(np.full(3 + number // 4, 3.0)),)

    def at_least(law: Any) -> Any:
        return law[::-1].cumsum()[::-1]

    slips = {
        "You divided by the chance of at most k frames. The condition is at least k.": (
            lambda law: law / law.cumsum()
        ),
        "The sum from the far end has to be turned round again.": lambda law: law / law[::-1].cumsum(),
    }
    advice = "Divide law[k] by the sum of law[k:], itself included. The last hazard must come out as 1."
    compare(hazard, lambda law: law / at_least(law), draw, advice, slips)
    return "Right. A geometric law's hazard is flat: it never grows tired. A real movement's rises."


@exercise(mistake=lambda A, mean_lengths: mean_lengths / mean_lengths.sum())
def exercise_2(time_shares: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        size = 3 + number // 10
        A = rng.uniform(0.3, 1, (size, size)) ** 3 * (1 - np.eye(size))
        return A / A.sum(axis=1, keepdims=True), rng.integers(4, 40, size).astype(float)

    def shares(A: Any, mean_lengths: Any) -> Any:
        frames = np.linalg.matrix_power(A, 4096)[0] * mean_lengths
        return frames / frames.sum()

    slips = {
        "Those are the shares of the visits. A long class takes more frames per visit.": (
            lambda A, lengths: shares(A, 1)
        ),
        "That holds for a ring. With a fork, classes are not visited equally often: solve π A = π.": (
            lambda A, lengths: lengths / lengths.sum()
        ),
    }
    advice = "Find π with π A = π (the eigenvector of A.T for λ = 1), multiply by the lengths, and normalise."
    compare(time_shares, shares, draw, advice, slips, tolerance=0.02)
    return "Right. A class that is seldom visited can still take most of the time."


@exercise(mistake=[np.diag([0.9, 0.5]), np.diag([0.5, 0.9])])
def exercise_3(matrices: Any) -> str:
    first, second = expect_shape(matrices, (2, 2, 2), "the two matrices together")
    if not np.isfinite([first, second]).all():
        raise Hint("The matrices must hold finite numbers.")
    *own, both = (np.abs(np.linalg.eigvals(F)).max() for F in (first, second, second @ first))
    if max(own) > 1 - _ROUNDING:
        raise Hint(f"One of them has max |λ| = {max(own):.2f}, so it does not settle by itself.")
    if both < 1 + _ROUNDING:
        raise Hint(
            f"A turn of each multiplies by F2 @ F1, whose max |λ| is only {both:.2f}. A triangular "
            "matrix has its eigenvalues on the diagonal, however large its other entry."
        )
    return f"Right. Each is stable, yet every round multiplies the state by {both:.2f}."
