"""The slides of a notebook, from the ``slides`` entry in the metadata of its cells.

docs/lecturers.md describes the entry.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

from dynseg_lab.core.errors import InputError
from dynseg_lab.course.lessons import is_exercise

# What a slide can quote from its Markdown cell, so that it is written only once.
_PARTS = {
    "equation": r"\$\$(?s:.+?)\$\$",
    "table": r"(?:^\|.*\n?)+",
    "predict": r"(?:^>.*\n?)+",
    "list": r"^(?:-|\d+\.) .*\n?(?:(?:-|\d+\.| ) .*\n?)*",
}
_QUOTATION = re.compile(r"^@(\w+)(?: (\d+))?$", re.MULTILINE)


@dataclass(frozen=True)
class Slide:
    """One screen. All its texts are Markdown.

    Attributes:
        cell: The index of the cell that it belongs to.
        show: ``"figure"`` for the last output of that cell, ``"output"`` for all, or nothing.
        answer: What the next key press reveals.
        notes: For the lecturer only.
    """

    cell: int
    title: str = ""
    text: str = ""
    show: str = ""
    answer: str = ""
    notes: str = ""


def slides_of(notebook: Any) -> list[Slide]:
    """The deck. A cell that says nothing about slides is shown as it is, unless it is an exercise."""
    slides = []
    for index, cell in enumerate(notebook.cells):
        try:
            slides += [_slide(index, cell, entry) for entry in _entries(cell)]
        except InputError as error:
            start = cell.source.strip().partition("\n")[0][:40]
            raise InputError(f"In the slides of cell {index + 1} (“{start}”): {error}") from None
    return slides


def _entries(cell: Any) -> Iterator[Any]:
    if "slides" in cell.metadata:
        entries = cell.metadata.slides
        yield from entries if isinstance(entries, list) else [entries]
    elif not is_exercise(cell) and cell.metadata.get("slideshow", {}).get("slide_type") != "skip":
        if cell.cell_type == "markdown":
            sections = re.split(r"\n\n(?=## |### |> \*\*Predict)", cell.source)
            yield from ({"text": section} for section in sections if section.strip())
        elif cell.cell_type == "code" and cell.source.strip():
            yield {"show": "output"}


def _slide(index: int, cell: Any, entry: Any) -> Slide:
    keys = [field.name for field in fields(Slide)][1:]
    if not isinstance(entry, dict) or not all(key in keys and isinstance(entry[key], str) for key in entry):
        raise InputError(f"each slide is an object with texts under {', '.join(keys)}; got {entry!r}.")
    if "show" in entry and (cell.cell_type != "code" or entry["show"] not in ("figure", "output")):
        raise InputError('"show" is "figure" or "output", and belongs in a code cell.')

    def quote(match: re.Match[str]) -> str:
        name, number = match[1], int(match[2] or 1)
        if name == "code" and cell.cell_type == "code":
            return f"```python\n{cell.source}\n```"
        if name not in _PARTS:
            return match[0]
        found = re.findall(_PARTS[name], cell.source, re.MULTILINE)
        if not 1 <= number <= len(found):
            raise InputError(f"{match[0]} quotes something that is not in the cell.")
        return f"\n{found[number - 1]}\n"

    return Slide(index, **{key: _QUOTATION.sub(quote, text) for key, text in entry.items()})
