"""Checking a reader's answer to an exercise."""

import html
import importlib
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dynseg_lab.core.errors import InputError

_LOOKS = {"right": ("✓", "#009e73"), "wrong": ("✗", "#e4502a"), "open": ("✎", "#3f90da")}
_CASES, _LONGEST_SHOWN = 40, 70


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
        >>> check("2.1", ...).state
        'open'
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


def compare(
    answer: Callable[..., Any],
    solution: Callable[..., Any],
    draw: Callable[[np.random.Generator, int], tuple[Any, ...]],
    advice: str,
    slips: Mapping[str, Callable[..., Any]],
    *,
    tolerance: float = 1e-3,
    seen_as: Callable[[np.ndarray], Any] = np.asarray,
) -> None:
    """Try a reader's function on many drawn cases, and raise a `Hint` unless it always gives the solution.

    Args:
        draw: Takes a generator and the case's number, and returns arguments. Early cases should be small.
        advice: The hint for an answer that is none of the `slips`.
        slips: Typical wrong functions, each under the hint that it earns.
        tolerance: Leaves room for a constant typed to three places.
        seen_as: What counts in a result, where several are right.
    """
    if not callable(answer):
        raise Hint("Give the function itself, by its name and without calling it.")
    rng = np.random.default_rng(0)
    cases = [draw(rng, number) for number in range(_CASES)]
    with np.errstate(all="ignore"):
        wanted = [np.asarray(solution(*deepcopy(case))) for case in cases]
        given = [_result(answer, case, _describe(solution, case), advice) for case in cases]

        def agree(result: np.ndarray, other: np.ndarray) -> bool:
            return result.shape == other.shape and is_close(seen_as(result), seen_as(other), tolerance)

        wrong = [k for k in range(_CASES) if not agree(given[k], wanted[k])]
        if not wrong:
            return
        for hint, slip in slips.items():
            if all(
                agree(one, _numbers(slip(*deepcopy(case)))) for one, case in zip(given, cases, strict=True)
            ):
                raise Hint(hint)
    case, result, right = cases[wrong[0]], given[wrong[0]], wanted[wrong[0]]
    if result.ndim != right.ndim:
        expect_shape(result, right.shape)
    outcome = f"you gave {_shown(result)}, not {_shown(right)}"
    if _shown(result) == _shown(right):
        outcome = "your result has the right shape but other values"
    raise Hint(f"With {_describe(solution, case)} {outcome}. {advice}")


def _result(answer: Callable[..., Any], case: tuple[Any, ...], described: str, advice: str) -> np.ndarray:
    try:
        return _numbers(answer(*deepcopy(case)))
    except (Hint, _NotAttempted):
        raise
    except Exception as error:
        problem = f"{type(error).__name__}: {str(error).rstrip('.')}"
        if isinstance(error, ZeroDivisionError):
            problem = "a division by zero"
        raise Hint(f"With {described} your function stops at {problem}. {advice}") from error


def _numbers(result: Any) -> np.ndarray:
    array = np.asarray(list(result) if isinstance(result, Iterator) else result)
    # Python's integers can outgrow NumPy's.
    return np.asarray(float(result)) if isinstance(result, int) else expect_shape(array, array.shape)


def _describe(solution: Callable[..., Any], case: tuple[Any, ...]) -> str:
    names = inspect.signature(solution).parameters
    return ", ".join(f"{name} = {_shown(value)}" for name, value in zip(names, case, strict=True))


def _shown(value: Any) -> str:
    """A value on one line, or its shape if it is long."""
    if not isinstance(value, np.ndarray | list):
        return str(value)
    formats: Any = {"float_kind": "{:.4g}".format, "complex_kind": "{:.3g}".format, "int_kind": str}
    text = " ".join(np.array2string(np.asarray(value), separator=", ", formatter=formats).split())
    return text if len(text) <= _LONGEST_SHOWN else f"an array of shape {np.shape(value)}"


def is_close(answer: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    """Whether `answer` has the shape of `expected` and its values, relative to the largest of them."""
    answer, expected = np.asarray(answer), np.asarray(expected)
    margin = tolerance * (np.abs(np.nan_to_num(expected, posinf=0, neginf=0)).max(initial=0) or 1) + 1e-12
    return answer.shape == expected.shape and np.allclose(answer, expected, 0, margin, equal_nan=True)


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
