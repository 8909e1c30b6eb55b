"""The HDF5 files of pose trackers: SLEAP's analysis files, and the pandas frames that DeepLabCut saves."""

import io
import json
import pickle
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from dynseg_lab.core.limits import check_size
from dynseg_lab.inputs.columns import frame_as_table
from dynseg_lab.inputs.table import Table, points_table
from dynseg_lab.io.parts import choose_part

Load = Callable[[str], np.ndarray]

_SLEAP_AXES = ["frame", "track", "node", "xy"]


def pose_table(datasets: Mapping[str, Any], load: Load, name: str, part: str | None) -> Table | None:
    """The table of such a file, whose data sets are given by path, or None for any other file."""
    if {"tracks", "node_names"} <= set(datasets):
        return _sleap(datasets, load, name)
    groups = {one.parent.name.strip("/"): one.parent for one in datasets.values()}
    frames = {key: 1 for key, group in groups.items() if "pandas_type" in group.attrs}
    if not frames:
        return None
    key = choose_part(frames, part, name, "table")
    frame = _appendable(datasets, load, key) if f"{key}/table" in datasets else _fixed(datasets, load, key)
    if frame.columns.nlevels > 2:
        levels = ["scorer", "individuals", "bodyparts", "coords"]
        frame.columns.names = levels if frame.columns.nlevels == 4 else [levels[0], *levels[2:]]
    table = replace(frame_as_table(frame, name), exported=frame.columns.nlevels > 2)
    if table.exported and frame.index.dtype.kind == "i":
        table.cells.insert(0, "frame", frame.index)
    return table


def _sleap(datasets: Mapping[str, Any], load: Load, name: str) -> Table:
    nodes = [node.decode() for node in load("node_names")]
    shape, stated = datasets["tracks"].shape, datasets["tracks"].attrs.get("dims")
    # Older files name no axes, and are transposed for MATLAB unless that was turned off.
    axes = ["track", "xy", "node", "frame"][:: 1 if shape[1:3] == (2, len(nodes)) else -1]
    axes = axes if stated is None else json.loads(stated) if isinstance(stated, str | bytes) else list(stated)
    check_size(name, shape[axes.index("frame")], int(np.prod(shape)) // shape[axes.index("frame")])
    points = load("tracks").transpose([axes.index(axis) for axis in _SLEAP_AXES])
    columns = ["x", "y", "z"][: points.shape[3]]
    if "point_scores" in datasets:
        axes.remove("xy")
        scores = load("point_scores").transpose([axes.index(axis) for axis in _SLEAP_AXES[:3]])
        points, columns = np.concatenate([points, scores[..., None]], axis=3), [*columns, "score"]
    if points.shape[1] == 1:
        return Table(points_table(points, nodes, columns), name, exported=True)
    tracks = [track.decode() for track in load("track_names")] if "track_names" in datasets else []
    tracks = tracks if len(tracks) == points.shape[1] else [f"track_{n}" for n in range(points.shape[1])]
    cells = points_table(points, [f"{track} {node}" for track in tracks for node in nodes], columns)
    return Table(cells, name, individuals=tuple(tracks), exported=True)


class _PlainData(pickle.Unpickler):
    """Builds lists, tuples and text, and can run no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"{module}.{name} is no plain data.")


def _appendable(datasets: Mapping[str, Any], load: Load, key: str) -> pd.DataFrame:
    """pandas's format "table". `pandas.read_hdf` would run whatever the file's pickles say."""
    rows, attributes = load(f"{key}/table"), datasets[f"{key}/table"].attrs
    blocks = []
    for field in (rows.dtype.names or ())[1:]:
        titles = _PlainData(io.BytesIO(attributes[f"{field}_kind"]), encoding="utf-8").load()
        values = rows[field].reshape(len(rows), -1)
        blocks.append(pd.DataFrame(_decoded(values), rows["index"], pd.Index(titles)))
    return pd.concat(blocks, axis=1)


def _fixed(datasets: Mapping[str, Any], load: Load, key: str) -> pd.DataFrame:
    """pandas's format "fixed"."""

    def titles(axis: str) -> pd.Index:
        if axis in datasets:
            return pd.Index(_decoded(load(axis)))
        levels = range(sum(other.startswith(f"{axis}_level") for other in datasets))
        return pd.MultiIndex.from_arrays(
            [_decoded(load(f"{axis}_level{n}"))[load(f"{axis}_label{n}")] for n in levels]
        )

    blocks = [other.removesuffix("_values") for other in datasets if other.startswith(f"{key}/block")]
    frames = [
        pd.DataFrame(load(f"{block}_values"), titles(f"{key}/axis1"), titles(f"{block}_items"))
        for block in blocks
        if f"{block}_values" in datasets and datasets[f"{block}_values"].dtype.kind in "fiu"
    ]
    return pd.concat(frames, axis=1)


def _decoded(array: np.ndarray) -> np.ndarray:
    return np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array
