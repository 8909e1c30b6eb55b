"""Choosing among the sheets, sections or arrays of one file."""

from collections.abc import Mapping

from dynseg_lab.core.errors import InputError
from dynseg_lab.inputs.table import listed

_OBVIOUS = 10  # times as large as any other


def choose_part(sizes: Mapping[str, int], wanted: str | None, name: str, kind: str) -> str:
    """The `wanted` one, or else the only one of any size. `kind` is what they are, such as "sheet"."""
    if wanted is not None:
        if chosen := [part for part in sizes if part.lower() == str(wanted).lower()]:
            return wanted if wanted in sizes else chosen[0]
        raise InputError(f"{name} has no {kind} {wanted!r}, only {listed(sizes)}. Choose one with part=.")
    if not any(sizes.values()):
        raise InputError(f"{name} has no {kind} of numbers.")
    large = [part for part, size in sizes.items() if _OBVIOUS * size > max(sizes.values())]
    if len(large) > 1:
        raise InputError(f"{name} has several {kind}s: {listed(large)}. Choose one with part=.")
    return large[0]


def part_note(sizes: Mapping[str, int], chosen: str, kind: str) -> tuple[str, ...]:
    """A note on the choice, if there was one to make."""
    others = [part for part, size in sizes.items() if size and part != chosen]
    return (f"Read the {kind} {chosen!r}; part= chooses {listed(others)}.",) if others else ()
