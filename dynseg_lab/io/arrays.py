"""Tables from files of arrays: NPY, NPZ, MAT and HDF5."""

import math
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import MAX_VALUES, check_file, check_limit, check_size
from dynseg_lab.inputs.names import names_a_role, plain_name
from dynseg_lab.inputs.table import Table
from dynseg_lab.io.formats import library_for, refusing
from dynseg_lab.io.parts import choose_part, part_note

MAX_ARRAY_BYTES = 8 * MAX_VALUES + 4096

_RATE_NAMES = {"fps", "fs", "rate", "srate", "frame rate", "framerate", "sample rate", "sampling rate"}
_TITLE_NAMES = {"channels", "columns", "names", "channel names", "column names"}


def read_npy(path: Path) -> Table:
    check_file(path, MAX_ARRAY_BYTES)
    with refusing(path, "NPY file of numbers", "Write it with numpy.save"):
        with path.open("rb") as file:
            _check_shape(path.name, _npy_header(file)[0])
        return _array_table(np.load(path, allow_pickle=False), path.name)


def read_npz(path: Path, part: str | None, labels: str | int | None) -> Table:
    check_file(path, MAX_ARRAY_BYTES)
    with refusing(path, "NPZ file of numbers", "Write it with numpy.savez"):
        with zipfile.ZipFile(path) as archive:
            headers = {n[:-4]: _npy_header(archive.open(n)) for n in archive.namelist() if n.endswith(".npy")}
        with np.load(path, allow_pickle=False) as arrays:
            return _obvious_table(headers, arrays.__getitem__, path.name, part, labels)


def read_mat(path: Path, part: str | None, labels: str | int | None) -> Table:
    from scipy.io import loadmat, whosmat

    check_file(path, MAX_ARRAY_BYTES)
    with path.open("rb") as file:
        if file.read(10) == b"MATLAB 7.3":
            return read_hdf5(path, part, labels)
    with refusing(path, "MAT file", "Save it again from MATLAB"):
        check_limit(path.name, sum(math.prod(shape) for _, shape, _ in whosmat(path)), MAX_VALUES, "values")
        arrays = dict(_fields(loadmat(path, simplify_cells=True), ""))
        headers = {key: (array.shape, array.dtype) for key, array in arrays.items()}
        return _obvious_table(headers, arrays.__getitem__, path.name, part, labels)


def read_hdf5(path: Path, part: str | None, labels: str | int | None) -> Table:
    from dynseg_lab.io.pose_hdf5 import pose_table

    check_file(path, MAX_ARRAY_BYTES)
    h5py = library_for(path, "an HDF5 file", "h5py")
    with refusing(path, "HDF5 file", "Export it as CSV"), h5py.File(path, "r") as file:
        datasets: dict[str, Any] = {}
        file.visititems(lambda key, item: datasets.update({key: item} if hasattr(item, "dtype") else {}))
        # A data set can point at other files of this computer.
        datasets = {key: one for key, one in datasets.items() if one.shape is not None and _is_inside(one)}
        load = partial(_load_dataset, datasets, path.name)
        if table := pose_table(datasets, load, path.name, part):
            return table
        headers = {key: (one.shape, one.dtype) for key, one in datasets.items() if "#" not in key}
        return _obvious_table(headers, load, path.name, part, labels)


def _is_inside(dataset: Any) -> bool:
    return not dataset.external and not dataset.is_virtual


def _load_dataset(datasets: Mapping[str, Any], name: str, key: str) -> np.ndarray:
    check_limit(f"{key} in {name}", datasets[key].nbytes, MAX_ARRAY_BYTES, "bytes")
    return np.asarray(datasets[key][()])


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """The header alone, so that size is judged before any memory is taken."""
    first_version = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _check_shape(name: str, shape: tuple[int, ...]) -> None:
    check_size(name, shape[0] if shape else 0, math.prod(shape[1:]))


def _fields(struct: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, np.ndarray]]:
    """The arrays of MATLAB's variables, with those in structs named as there: trial(2).angles."""
    for key, value in struct.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif isinstance(value, list) or (getattr(value, "dtype", None) == "O" and np.ndim(value) == 1):
            if all(isinstance(cell, str) for cell in value):
                yield prefix + key, np.array(value, str)
            else:
                yield from _fields({f"{key}({number})": cell for number, cell in enumerate(value, 1)}, prefix)
        elif not key.startswith("__"):
            yield prefix + key, np.asarray(value)


def _obvious_table(
    headers: Mapping[str, tuple[tuple[int, ...], np.dtype]],
    load: Callable[[str], np.ndarray],
    name: str,
    part: str | None,
    labels: str | int | None,
) -> Table:
    """The one array of movement, with the times, labels, rate and channel names that stand beside it."""
    shapes = {key: tuple(n for n in shape if n != 1) for key, (shape, _) in headers.items()}
    short = {key: key.replace("/", ".").rpartition(".")[2] for key in headers}
    extras = [key for key in headers if len(shapes[key]) == 1 and _goes_beside(short[key], labels)]
    numeric = [key for key, (_, dtype) in headers.items() if dtype.kind in "fiu" and shapes[key]]
    numeric = [key for key in numeric if key not in extras]
    matrices = [key for key in numeric if len(shapes[key]) > 1]
    sizes = {key: math.prod(shapes[key]) for key in (matrices if matrices and part is None else numeric)}
    key = choose_part(sizes, part, name, "array")
    siblings = [
        other for other in headers if other.removesuffix(short[other]) in ("", key.removesuffix(short[key]))
    ]

    # MATLAB has no custom about which axis is time, and elsewhere a column of times may tell.
    shape, lengths = shapes[key], [shapes[other][0] for other in siblings if other in extras]
    fitting = [axis for axis, length in enumerate(shape) if length in lengths]
    axis = fitting[0] if fitting else int(np.argmax(shape)) if name.lower().endswith(".mat") else 0
    _check_shape(name, (shape[axis], *shape[:axis], *shape[axis + 1 :]))
    table = _array_table(np.moveaxis(load(key).reshape(shape), axis, 0), name)
    cells, fps = table.cells, None
    for other in siblings:
        kind, plain = headers[other][1].kind, plain_name(short[other])
        if plain in _RATE_NAMES and not shapes[other] and kind in "fiu":
            fps = float(load(other).item()) or None
        elif plain in _TITLE_NAMES and shapes[other] == (cells.shape[1],) and kind in "US":
            cells = cells.set_axis(load(other).ravel().astype(str).tolist(), axis=1)
    beside = {short[o]: load(o).ravel() for o in siblings if o in extras and shapes[o] == (len(cells),)}
    beside = {
        title: array.astype(str) if array.dtype.kind == "S" else array for title, array in beside.items()
    }
    turned = (f"Of the shape {shape}, the axis of length {shape[axis]} is taken for time.",) * bool(axis)
    notes = (*part_note(sizes, key, "array"), *turned, *table.notes)
    return replace(table, cells=cells.assign(**beside), fps=fps, notes=notes)


def _goes_beside(title: str, labels: str | int | None) -> bool:
    return names_a_role(title) or title in ("t", labels)


def _array_table(array: np.ndarray, name: str) -> Table:
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{name} must have the shape (frames, channels); got {array.shape}.")
    notes = (f"The shape {array.shape} was flattened to one row per frame.",) if array.ndim > 2 else ()
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    cells = pd.DataFrame(array.ravel() if array.dtype.names else array.reshape(len(array), -1), copy=False)
    return Table(cells, name, notes=notes)
