"""The one exception for a user's mistake, and checks of single arguments."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """Input that cannot be used. The message says what was received and what to change."""


def check_count(name: str, value: object, *, least: int = 1, optional: bool = False) -> None:
    """Refuse anything but a whole number of at least `least` (or None, if `optional`)."""
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")


def check_number(
    name: str, value: object, *, least: float = -math.inf, most: float = math.inf, optional: bool = False
) -> None:
    """Refuse anything but a finite number from `least` to `most` (or None, if `optional`)."""
    if value is None and optional:
        return
    if not isinstance(value, Real) or not math.isfinite(value) or not least <= float(value) <= most:
        bounds = [f"at {word} {x:g}" for word, x in (("least", least), ("most", most)) if math.isfinite(x)]
        raise InputError(f"{name} must be {', '.join(['a finite number', *bounds])}; got {value!r}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not among `choices`."""
    if value not in tuple(choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
