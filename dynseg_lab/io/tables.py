"""Recordings from text tables and NumPy files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np
import pandas as pd

from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import MAX_VALUES, check_file, check_size
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs.columns import Table, table_as_recording
from dynseg_lab.inputs.numbers import to_seconds
from dynseg_lab.io.delimited import read_delimited

Columns = Sequence[str | int] | None


def read_table(
    path: str | os.PathLike[str], *, columns: Columns = None, fps: float | None = None
) -> Recording:
    """A CSV, TSV, whitespace or NPY table, with missing values as NaN. See `read_recording`."""
    return read_table_with_lines(Path(path), columns, fps)[0]


def read_table_with_lines(path: Path, columns: Columns, fps: float | None) -> tuple[Recording, Ints | None]:
    """The recording and, where its frames are the file's rows, the line that each is on."""
    table = _read_npy(path) if path.suffix.lower() == ".npy" else _name_clock(read_delimited(path))
    recording = table_as_recording(table, columns, fps)
    return recording, table.lines if len(recording) == len(table.cells) else None


def _name_clock(table: Table) -> Table:
    """An unnamed first column that rises in even steps counts time or rows, and is no measurement."""
    cells = table.cells
    if cells.columns[0] not in (0, "") or cells.shape[1] < 2 or len(cells) < 5:
        return table
    steps = np.diff(to_seconds(cells.iloc[:, 0], table.decimal))
    if not (steps > 0).all() or np.mean(np.abs(steps / np.median(steps) - 1) < 0.35) < 0.95:
        return table
    title = "index" if np.median(steps) == 1 or (cells.columns[0] == "" and not (steps % 1).any()) else "time"
    if title == "time" and "time" in map(str.lower, map(str, cells.columns)):
        return table
    notes = (*table.notes, f"The first column has no name and rises evenly, so it is read as {title!r}.")
    return replace(table, cells=cells.set_axis([title, *cells.columns[1:]], axis=1), notes=notes)


def _read_npy(path: Path) -> Table:
    check_file(path, 8 * MAX_VALUES + 4096)
    try:
        with path.open("rb") as file:  # The header alone, so that size is judged before anything is mapped.
            first_version = np.lib.format.read_magic(file) == (1, 0)
            read = (
                np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
            )
            shape = read(file)[0] or (0,)
        check_size(path.name, shape[0], int(np.prod(shape[1:])))
        array = np.load(path, allow_pickle=False)
    except InputError:
        raise
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(
            f"{path.name} is not a whole NPY file of numbers. Write it with numpy.save."
        ) from error
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{path.name} must have the shape (frames, channels); got {array.shape}.")
    notes = (f"The shape {array.shape} was flattened to one row per frame.",) if array.ndim > 2 else ()
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    cells = pd.DataFrame(array.ravel() if array.dtype.names else array.reshape(len(array), -1), copy=False)
    return Table(cells, path.name, notes=notes)
