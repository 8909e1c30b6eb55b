"""Checking a reader's answer to an exercise."""

import html
import importlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dynseg_lab.core.errors import InputError

_LOOKS = {"right": ("✓", "#009e73"), "wrong": ("✗", "#e4502a"), "open": ("✎", "#3f90da")}


class Hint(Exception):
    """Raised by a check to say what is wrong with an answer, and where to look."""


class _NotAttempted(Exception):
    pass


@dataclass(frozen=True)
class Verdict:
    """The outcome of `check`, which a notebook shows as a coloured note."""

    state: Literal["right", "wrong", "open"]
    message: str

    def __repr__(self) -> str:
        return f"{_LOOKS[self.state][0]} {self.message}"

    def _repr_html_(self) -> str:
        color = _LOOKS[self.state][1]
        style = f"border-left: 4px solid {color}; background: {color}18; padding: 6px 10px"
        return f'<div data-verdict="{self.state}" style="{style}">{html.escape(repr(self))}</div>'


@dataclass(frozen=True)
class Exercise:
    """`verify` raises a `Hint` or returns what was learned. `mistake` is a typical wrong answer."""

    verify: Callable[[Any], str]
    mistake: Any


def exercise(*, mistake: Any) -> Callable[[Callable[[Any], str]], Exercise]:
    """Make ``exercise_K`` in ``exercises/lesson_NN.py`` the check of exercise ``"N.K"``."""
    return lambda verify: Exercise(verify, mistake)


def find_exercise(number: str) -> Exercise:
    """The exercise numbered like ``"2.1"``."""
    try:
        lesson, index = map(int, re.findall(r"\d+", str(number)))
        module = importlib.import_module(f"dynseg_lab.course.exercises.lesson_{lesson:02}")
        return getattr(module, f"exercise_{index}")
    except (ValueError, ModuleNotFoundError, AttributeError) as error:
        raise InputError(f'There is no exercise {number!r}. They are numbered like "2.1".') from error


def check(number: str, answer: Any) -> Verdict:
    """Check an answer. A wrong or missing one gives a hint, never an exception, so Run All goes on.

    Example:
        >>> check("2.1", my_function)
    """
    verify = find_exercise(number).verify
    try:
        return Verdict("right", verify(_watched(answer) if callable(answer) else _attempted(answer)))
    except _NotAttempted:
        return Verdict("open", f"Exercise {number} is waiting: replace the ... and run the cell again.")
    except Hint as hint:
        return Verdict("wrong", str(hint))
    except Exception as error:
        return Verdict("wrong", f"Trying your answer raised {type(error).__name__}: {error}")


def is_close(answer: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    """Whether `answer` has the shape of `expected` and its values, relative to the largest of them."""
    answer, expected = np.asarray(answer), np.asarray(expected)
    margin = tolerance * (np.abs(expected).max(initial=0) or 1)
    return answer.shape == expected.shape and bool((np.abs(answer - expected) <= margin).all())


def expect_shape(answer: Any, shape: tuple[int, ...], what: str = "the result") -> np.ndarray:
    """`answer` as an array of numbers of this shape, or a `Hint`."""
    array = np.asarray(answer)
    if array.dtype.kind not in "fiubc":
        raise Hint(f"Expected numbers for {what}; got {type(answer).__name__}.")
    if array.shape != shape:
        wanted = f"have the shape {shape}" if shape else "be a single number"
        raise Hint(f"Expected {what} to {wanted}; its shape is {array.shape}.")
    return array


def _attempted(answer: Any) -> Any:
    parts = (
        answer.values() if isinstance(answer, dict) else answer if isinstance(answer, list | tuple) else ()
    )
    if answer is ... or any(part is ... for part in parts):
        raise _NotAttempted
    if answer is None:
        raise Hint("The answer is None. If it is a function, does it end with `return`?")
    return answer


def _watched(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **options: _attempted(function(*arguments, **options))
