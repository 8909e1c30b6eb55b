"""Recordings from files of numbers, whatever their format."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs.columns import Columns, table_as_recording
from dynseg_lab.inputs.individuals import one_row_per_frame
from dynseg_lab.inputs.numbers import to_seconds
from dynseg_lab.inputs.table import Table
from dynseg_lab.io import arrays, mocap
from dynseg_lab.io.delimited import read_delimited
from dynseg_lab.io.formats import HDF5_SUFFIXES


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: Columns = None,
    fps: float | None = None,
    part: str | None = None,
) -> Recording:
    """A file of numbers, with missing values as NaN. See `read_recording`."""
    return table_as_recording(open_table(Path(path), part), columns, fps)


def open_table(path: Path, part: str | None = None, labels: str | int | None = None) -> Table:
    """The cells of a file. In a file of several arrays, the one named `labels` becomes a column."""
    match path.suffix.lower():
        case ".npy":
            return arrays.read_npy(path)
        case ".npz":
            return arrays.read_npz(path, part, labels)
        case ".mat":
            return arrays.read_mat(path, part, labels)
        case suffix if suffix in HDF5_SUFFIXES:
            return arrays.read_hdf5(path, part, labels)
        case ".c3d":
            return mocap.read_c3d(path, part)
        case ".bvh":
            return mocap.read_bvh(path)
    return _name_clock(read_delimited(path, part=part))


def column_titles(path: Path, part: str | None = None) -> list[str | int]:
    """What ``columns=`` can choose from in a file; nothing if it cannot be opened."""
    with suppress(InputError, OSError):
        return one_row_per_frame(open_table(path, part)).titles
    return []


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
