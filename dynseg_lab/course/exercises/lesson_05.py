"""Lesson 05: the hazard of a duration law, long-run shares, and instability by switching."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dynseg_lab.course.checking import Hint, exercise, expect_shape, is_close

_FORK = np.array([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.25, 0.75, 0.0]])
_FORK_VISITS = np.array([1, 4, 4]) / 9


@exercise(mistake=lambda law: law / law.cumsum())
def exercise_1(hazard: Callable[..., Any]) -> str:
    for law in (np.array([0.1, 0.2, 0.4, 0.3]), np.array([0.5, 0.25, 0.125, 0.0625, 0.0625])):
        answer = expect_shape(hazard(law.copy()), law.shape)
        if is_close(answer, [p / law[k:].sum() for k, p in enumerate(law)]):
            continue
        if is_close(answer, law / law.cumsum()):
            raise Hint("You divided by the chance of at most k frames. The condition is at least k.")
        raise Hint(
            "Divide law[k] by the sum of law[k:], itself included. The last hazard must come out as 1."
        )
    return "Right. A geometric law's hazard is flat: it never grows tired. A real movement's rises."


@exercise(mistake=lambda A, mean_lengths: mean_lengths / mean_lengths.sum())
def exercise_2(time_shares: Callable[..., Any]) -> str:
    lengths = np.array([30.0, 12.0, 8.0])
    answer = expect_shape(time_shares(_FORK.copy(), lengths.copy()), (3,))
    frames = _FORK_VISITS * lengths
    if is_close(answer, frames / frames.sum(), 0.01):
        return "Right. Here the rest gets a ninth of the visits, but over a quarter of the time."
    if is_close(answer, _FORK_VISITS, 0.01):
        raise Hint("Those are the shares of the visits. A long class takes more frames per visit.")
    if is_close(answer, lengths / lengths.sum(), 0.01):
        raise Hint(
            "That holds for a ring. With a fork, classes are not visited equally often: solve π A = π."
        )
    raise Hint(
        "Find π with π A = π (an eigenvector of A.T), multiply by the lengths, and scale to a sum of 1."
    )


@exercise(mistake=[np.diag([0.9, 0.5]), np.diag([0.5, 0.9])])
def exercise_3(matrices: Any) -> str:
    first, second = expect_shape(matrices, (2, 2, 2), "the two matrices together")
    *own, both = (np.abs(np.linalg.eigvals(F)).max() for F in (first, second, second @ first))
    if max(own) >= 1:
        raise Hint(f"One of them has max |λ| = {max(own):.2f}, so it is not stable by itself.")
    if both <= 1:
        raise Hint(
            f"A turn of each multiplies by F2 @ F1, whose max |λ| is only {both:.2f}. A triangular "
            "matrix has its eigenvalues on the diagonal, however large its other entry."
        )
    return f"Right. Each is stable, yet every round multiplies the state by {both:.2f}."
