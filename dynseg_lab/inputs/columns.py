"""A table as a recording: its channels, on its clock, with its true labels."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_number
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs import names
from dynseg_lab.inputs.individuals import individuals_in, one_row_per_frame
from dynseg_lab.inputs.labels import number_labels
from dynseg_lab.inputs.lost import bridge, lost_cells
from dynseg_lab.inputs.numbers import decimal_mark, to_numbers
from dynseg_lab.inputs.roles import Role, find_roles
from dynseg_lab.inputs.table import Table, listed
from dynseg_lab.inputs.timing import find_timing

Columns = Sequence[str | int] | None


def frame_as_table(frame: pd.DataFrame, name: str) -> Table:
    """A caller's DataFrame. An index that holds times becomes a column."""
    individuals: tuple[str, ...] = ()
    if isinstance(frame.columns, pd.MultiIndex):
        levels = frame.columns.droplevel("scorer") if "scorer" in frame.columns.names[:-2] else frame.columns
        if "individuals" in levels.names:
            individuals = names.animals(levels.get_level_values("individuals"))
        frame = frame.set_axis([" ".join(map(str, parts)) for parts in levels], axis=1)
    named = names.TIME.fullmatch(names.plain_name(frame.index.name))
    if named or frame.index.dtype.kind in "mM":
        frame = frame.rename_axis(frame.index.name if named else "time").reset_index(allow_duplicates=True)
    text = frame.head(200).select_dtypes(exclude=["number", "bool"]).to_numpy().ravel()
    return Table(frame, name, decimal_mark(text, name), individuals=individuals)


def table_as_recording(
    table: Table,
    columns: Columns = None,
    fps: float | None = None,
    *,
    labels: str | int | None = None,
    min_confidence: float | None = None,
    max_gap: int | None = None,
) -> Recording:
    """The columns of movement, or those in `columns`, on the table's own clock. See `read_recording`.

    Points that a tracker lost are bridged. Other missing values stay NaN.
    """
    check_number("fps", fps, least=1e-9, optional=True)
    check_number("min_confidence", min_confidence, least=0, optional=True)
    check_size(table.name, *table.cells.shape)
    if table.cells.empty:
        raise InputError(f"{table.name} has no rows of numbers.")
    labels = None if labels is None else table.titles[table.find(labels)]
    table = one_row_per_frame(table, labels)
    titles, roles = table.titles, find_roles(table, labels)
    chosen, rows = _channels(table, roles, columns)
    lost = lost_cells(table, chosen, rows, min_confidence)
    if lost is not None:
        rows[lost] = np.nan
    timing = find_timing(table, roles, len(chosen))
    values, notes = timing.frames(rows), [*table.notes, *timing.notes]
    if timing.clock.positions is not None:
        notes.append(f"{len(rows)} unevenly spaced rows were resampled to {len(values)} frames.")
    rate = fps or timing.fps
    channels = tuple(str(titles[index]) for index in chosen)
    recording = Recording(
        values,
        rate or 1.0,
        channels=channels if any(isinstance(titles[index], str) for index in chosen) else (),
        name=table.name,
        start_time=float(timing.first_frame / (rate or 1.0)),
        has_rate=rate is not None,
        bodies=_bodies(table, channels, tracked=lost is not None),
        gap_cause=timing.jump(table),
    )
    if Role.TRUTH in roles:
        truth, texts = number_labels(table.cells.iloc[:, roles.index(Role.TRUTH)], table.decimal)
        recording = replace(recording, truth=timing.clock.labels(truth), truth_names=texts)
        notes.append(f"Column {titles[roles.index(Role.TRUTH)]!r} holds the true labels, for scoring only.")
        if "-1" in texts:
            notes.append("Its label -1 counts as a class. To leave frames unlabelled, empty their cells.")
    used = {*chosen, *(index for index, role in enumerate(roles) if role in (Role.TIME, Role.TRUTH))}
    if unused := [title for index, title in enumerate(titles) if index not in used and title != ""]:
        notes.append(f"Not used: {listed(unused)}.")
    recording = replace(recording, notes=tuple(notes))
    return recording if lost is None else bridge(recording, max_gap, keep_all=columns is not None)


def _channels(table: Table, roles: list[Role], wanted: Columns) -> tuple[list[int], Floats]:
    """The columns to use, and their values. A quality column is one only if it is asked for."""
    wanted = [wanted] if isinstance(wanted, str | int) else wanted
    allowed = (Role.CHANNEL,) if wanted is None else (Role.CHANNEL, Role.QUALITY)
    channels = {}
    for index in range(len(roles)) if wanted is None else map(table.find, wanted):
        if roles[index] not in allowed:
            continue
        column = table.cells.iloc[:, index]
        if column.dtype.kind == "c":
            raise table.refuse_cell(0, index, "a real number")
        values, text_rows = to_numbers(column, table.decimal)
        n_numbers = np.count_nonzero(~np.isnan(values))
        if wanted is None and len(text_rows) > n_numbers and not _has_unit(column.iat[text_rows[0]]):
            continue
        if len(text_rows):
            raise table.refuse_cell(text_rows[0], index, "a plain number")
        if n_numbers or wanted is not None or not table.exported:
            channels[index] = values
    if not channels:
        raise InputError(
            f"{table.name} has no column of measurements among {listed(table.titles, 30)}. Time, frame, "
            "label and confidence columns are never features, and the others must hold numbers."
        )
    return list(channels), np.array(list(channels.values())).T


def _has_unit(cell: object) -> bool:
    return re.match(r"\W{0,2}\d[\d.,]*\s*\D{1,5}$", str(cell)) is not None


def _bodies(table: Table, channels: tuple[str, ...], *, tracked: bool) -> tuple[str, ...]:
    """Whose pose this is, if every channel is a point's coordinate. Two untracked points may be anything."""
    points = names.find_points(channels)
    if sum(map(len, points.values())) < len(channels) or len(points) < (2 if tracked else 3):
        return ()
    present = [one for one in individuals_in(table) if any(names.belongs(point, one) for point in points)]
    return tuple(present) or ("",)
