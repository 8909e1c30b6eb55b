"""Lesson 02: half-life, fixed point, and equation 5 by SVD."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dynseg_lab.course.checking import Hint, exercise, expect_shape, is_close

_SLOW_AND_FAST = np.array([[0.9, 1.0], [0.0, 0.5]])
_SPIRAL = np.array([[0.3, -0.8], [0.8, 0.3]])


@exercise(mistake=lambda F: np.log(0.5) / np.log(np.linalg.eigvals(F).real.max()))
def exercise_1(half_life: Callable[..., Any]) -> str:
    for F in (_SLOW_AND_FAST, _SPIRAL, -_SLOW_AND_FAST):
        answer = expect_shape(half_life(F.copy()), ())
        radius = np.abs(np.linalg.eigvals(F)).max()
        if is_close(answer, np.log(0.5) / np.log(radius)):
            continue
        if F is not _SLOW_AND_FAST:
            raise Hint(
                "Right for positive eigenvalues, but not for complex or negative ones. Take np.abs first."
            )
        raise Hint(
            f"With eigenvalues 0.9 and 0.5 you gave {answer:.3g}. For which t is 0.9 ** t equal to 0.5?"
        )
    return "Right. A radius of 0.9 halves in 6.6 frames, about a tenth of a second at 60 fps."


@exercise(mistake=lambda F, g: g / (1 - np.diag(F)))
def exercise_2(destination: Callable[..., Any]) -> str:
    g = np.array([1.0, -2.0])
    for F in (_SLOW_AND_FAST, _SPIRAL):
        answer = expect_shape(destination(F.copy(), g.copy()), (2,))
        if is_close(F @ answer - g, answer):
            raise Hint("Only the sign is wrong. Bring F x to the left of x = F x + g.")
        if not is_close(F @ answer + g, answer):
            raise Hint(
                "F @ x + g moves your x, so it is not at rest. Collect the x terms, then use np.linalg.solve."
            )
    return "Right. The start has no say in it: a stable system forgets where it came from."


@exercise(mistake=lambda U, s, Vt, X1, delta: X1 @ Vt.T @ np.diag(s / (s**2 + delta)) @ U.T)
def exercise_3(ridge: Callable[..., Any]) -> str:
    before, after = np.random.default_rng(0).normal(size=(2, 3, 7))
    delta = 0.7

    def with_penalty(penalty: float) -> np.ndarray:
        return after @ before.T @ np.linalg.inv(before @ before.T + penalty * np.eye(3))

    answer = expect_shape(
        ridge(*np.linalg.svd(before, full_matrices=False), after.copy(), delta), (3, 3), "F"
    )
    if is_close(answer, with_penalty(delta)):
        raise Hint("Nearly: equation 5 has δ², so that δ is in the same units as s.")
    if is_close(answer, with_penalty(0)):
        raise Hint("That is the free fit, with gains 1 / s. Where does δ come in?")
    if not is_close(answer, with_penalty(delta**2)):
        raise Hint("Start from X1 @ Vt.T @ np.diag(1 / s) @ U.T, and change the gains as in section 3.")
    return "Right. After one SVD, each further δ costs only a few matrix products."
