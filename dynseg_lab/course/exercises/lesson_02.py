"""Lesson 02: half-life, fixed point, and equation 5 by SVD."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dynseg_lab.course.checking import compare, exercise


def _radius(F: Any) -> float:
    return float(np.abs(np.linalg.eigvals(F)).max())


def _stable(rng: np.random.Generator, number: int) -> Any:
    """Real and complex eigenvalues of either sign, in any order."""
    F = rng.normal(size=(2 + number // 10,) * 2)
    return (F * rng.uniform(0.4, 0.93) / _radius(F)).round(2)


@exercise(mistake=lambda F: np.log(0.5) / np.log(np.linalg.eigvals(F).real.max()))
def exercise_1(half_life: Callable[..., Any]) -> str:
    def frames(radius: Any) -> Any:
        return np.log(0.5) / np.log(radius)

    slips = {
        "That is the first eigenvalue, and they come in no order. Take the largest in size.": (
            lambda F: frames(abs(np.linalg.eigvals(F)[0]))
        ),
        "Right for positive eigenvalues, but not for complex or negative ones. Take np.abs first.": (
            lambda F: frames(np.linalg.eigvals(F).real.max())
        ),
        "That is the fastest part. The slowest has the largest |λ|.": (
            lambda F: frames(np.abs(np.linalg.eigvals(F)).min())
        ),
        "Only the sign is wrong: both logarithms are negative.": lambda F: -frames(_radius(F)),
    }
    advice = "With r = max |λ|, for which t is r ** t equal to 0.5?"
    compare(
        half_life, lambda F: frames(_radius(F)), lambda *at: (_stable(*at),), advice, slips, tolerance=5e-3
    )
    return "Right. A radius of 0.9 halves in 6.6 frames, about a tenth of a second at 60 fps."


@exercise(mistake=lambda F, g: g / (1 - np.diag(F)))
def exercise_2(destination: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        F = _stable(rng, number)
        return F, rng.normal(size=len(F)).round(1)

    def rest(F: Any, g: Any) -> Any:
        return np.linalg.solve(np.eye(len(F)) - F, g)

    slips = {
        "Only the sign is wrong. Bring F x to the left of x = F x + g.": lambda F, g: -rest(F, g),
        "That solves x = x F + g. F acts from the left.": lambda F, g: rest(F.T, g),
    }
    advice = "x is not at rest unless F @ x + g gives it back. Collect the x terms, and use np.linalg.solve."
    compare(destination, rest, draw, advice, slips)
    return "Right. The start has no say in it: a stable system forgets where it came from."


@exercise(mistake=lambda U, s, Vt, X1, delta: X1 @ Vt.T @ np.diag(s / (s**2 + delta)) @ U.T)
def exercise_3(ridge: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        before, after = rng.normal(size=(2, rng.integers(2, 6), rng.integers(3, 9)))
        return *np.linalg.svd(before, full_matrices=False), after, round(rng.uniform(0.2, 3), 1)

    def fit(U: Any, s: Any, Vt: Any, X1: Any, delta: float) -> Any:
        return X1 @ Vt.T * (s / (s**2 + delta**2)) @ U.T

    slips = {
        "Nearly: equation 5 has δ², so that δ is in the same units as s.": (
            lambda U, s, Vt, X1, delta: fit(U, s, Vt, X1, np.sqrt(delta))
        ),
        "That is the free fit, with gains 1 / s. Where does δ come in?": lambda U, s, Vt, X1, delta: fit(
            U, s, Vt, X1, 0
        ),
    }
    advice = "Start from X1 @ Vt.T @ np.diag(1 / s) @ U.T, and change the gains as in section 3."
    compare(ridge, fit, draw, advice, slips)
    return "Right. After one SVD, each further δ costs only a few matrix products."
