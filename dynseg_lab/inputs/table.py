"""Cells with what is known of their source."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.inputs.gaps import describe_row
from dynseg_lab.inputs.names import tidy
from dynseg_lab.inputs.numbers import to_numbers


@dataclass(frozen=True, eq=False)
class Table:
    """Cells with what is known of their source.

    Attributes:
        cells: Columns are named by strings, or by their positions if there was no header.
        decimal: The decimal mark in cells that are still text.
        lines: The line of the file that each row is on, if it came from one.
        fps: The rate that the source states apart from its columns.
        individuals: The animals or people whose names begin the titles of their columns.
        exported: Whether the layout is an instrument's own, where an empty cell is a lost sample.
        counts_from: The number of the source's first frame, 0 or 1, if these rows may not include it.
    """

    cells: pd.DataFrame
    name: str
    decimal: str = "."
    lines: Ints | None = None
    notes: tuple[str, ...] = ()
    fps: float | None = None
    individuals: tuple[str, ...] = ()
    exported: bool = False
    counts_from: int | None = None

    @property
    def titles(self) -> list[str | int]:
        return list(self.cells.columns)

    def numbers(self, column: int) -> Floats:
        """A column as floats, with NaN for whatever is no number."""
        return to_numbers(self.cells.iloc[:, column], self.decimal)[0]

    def find(self, wanted: str | int) -> int:
        """The position of a column that is given by its title or its position."""
        for spelled in (str, tidy):
            names = [spelled(title) for title in self.cells.columns]
            if not isinstance(wanted, int) and spelled(wanted) in names:
                return names.index(spelled(wanted))
        if str(wanted).isdecimal() and int(wanted) < self.cells.shape[1]:
            return int(wanted)
        raise InputError(f"{self.name} has no column {wanted!r}. Its columns are {listed(self.titles, 30)}.")

    def place(self, row: int) -> str:
        return describe_row(row, self.lines)

    def refuse_cell(self, row: int, column: int, needed: str) -> InputError:
        cell = self.cells.iat[row, column]
        found = "an empty cell" if pd.isna(cell) or not str(cell).strip() else repr(str(cell)[:40])
        return InputError(
            f"{self.name} has {found} in {self.place(row)}, column {self.cells.columns[column]!r}, where "
            f"{needed} is needed. Correct the cell or remove the row."
        )


def listed(names: Iterable[object], most: int = 12) -> str:
    """The first few of `names`, for a message."""
    names = list(names)
    return ", ".join(map(repr, names[:most])) + ", …" * (len(names) > most)


def distinct(titles: Sequence[str]) -> list[str]:
    """The titles, with "(2)", "(3)" and so on after those that repeat."""
    counts: dict[str, int] = {}
    result = []
    for title in titles:
        counts[title] = counts.get(title, 0) + 1
        result.append(f"{title} ({counts[title]})" if title and counts[title] > 1 else title)
    return result


def points_table(points: Floats, names: Sequence[str], axes: Sequence[str]) -> pd.DataFrame:
    """(frames, points, axes) as columns with titles such as "nose x"."""
    titles = distinct([f"{name} {axis}" for name in names for axis in axes])
    return pd.DataFrame(np.reshape(points, (len(points), -1)), columns=titles, dtype=float)
