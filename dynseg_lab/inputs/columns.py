"""A table as a recording: which columns are the clock, the truth and the channels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.errors import InputError, check_number
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import UNLABELLED, Recording
from dynseg_lab.inputs.clock import Clock, fit_clock
from dynseg_lab.inputs.gaps import describe_row
from dynseg_lab.inputs.numbers import decimal_mark, tidy, to_numbers, to_seconds

_SECONDS_IN = {
    "s|secs?|seconds?|秒": 1.0,
    "ms|msecs?|millis|milliseconds?": 1e-3,
    "us|μs|usecs?|micros|microseconds?": 1e-6,
    "ns|nanos|nanoseconds?": 1e-9,
    "mins?|minutes?": 60.0,
    "h|hours?": 3600.0,
}
_UNIT = "|".join(_SECONDS_IN)
_TIME_WORD = "times?|time ?stamps?|date ?time|date|elapsed|zeit|temps|tiempo|tempo|時間|時刻"
_TIME = re.compile(
    rf"((elapsed|unix|epoch|relative|frame|sample) ?)?({_TIME_WORD})( elapsed| utc)?( in)? ?({_UNIT})?"
    r"|(milli)?seconds( elapsed)?"
)
# These are also names of quantities (T for temperature), so they are a clock only if they rise.
_PERHAPS_TIME = re.compile(rf"(t|ts) ?({_UNIT})?|secs?|ms|millis|.* time( ({_UNIT}))?")
_COUNTER = re.compile(
    r"(frame|sample|row|index|idx)s? ?(no|nr|num|number|id|idx|index)?|フレーム|unnamed \d+|"
)
_TRUTH = re.compile(r"(true )?(labels?|class)|(ground )?truth|ラベル")
_LONGEST_SKIP = 3.5  # Steps. A longer jump of the clock is a gap, not an uneven rate.


@dataclass(frozen=True, eq=False)
class Table:
    """Cells with what is known of their source.

    Attributes:
        cells: Columns are named by strings, or by their positions if there was no header.
        decimal: The decimal mark in cells that are still text.
        lines: The line of the file that each row is on, if it came from one.
    """

    cells: pd.DataFrame
    name: str
    decimal: str = "."
    lines: Ints | None = None
    notes: tuple[str, ...] = ()

    def place(self, row: int) -> str:
        return describe_row(row, self.lines)

    def refuse_cell(self, row: int, column: int, needed: str) -> InputError:
        cell = self.cells.iat[row, column]
        found = "an empty cell" if pd.isna(cell) or not str(cell).strip() else repr(str(cell)[:40])
        return InputError(
            f"{self.name} has {found} in {self.place(row)}, column {self.cells.columns[column]!r}, where "
            f"{needed} is needed. Correct the cell or remove the row."
        )


def plain_name(title: object) -> str:
    """A column's name for comparing: "Time_(ms) " gives "time ms"."""
    return re.sub(r"[\W_]+", " ", tidy(title)).strip()


def names_a_role(title: str) -> bool:
    """Whether `title` is one of the usual names of a time, frame or label column."""
    name = plain_name(title)
    return bool(name) and any(pattern.fullmatch(name) for pattern in (_TIME, _COUNTER, _TRUTH))


def seconds_per_unit(title: object) -> float:
    """The unit that a column's name ends in, as in "time (ms)" or "timeMs"; 1 if it names none."""
    ending = re.sub(rf"^({_TIME_WORD}|t)(?=({_UNIT})$)", "", plain_name(title)).rpartition(" ")[2]
    return next((seconds for unit, seconds in _SECONDS_IN.items() if re.fullmatch(unit, ending)), 1.0)


def frame_as_table(frame: pd.DataFrame, name: str) -> Table:
    """A caller's DataFrame. An index that holds times becomes a column."""
    if isinstance(frame.columns, pd.MultiIndex):
        frame = frame.set_axis([" ".join(map(str, levels)) for levels in frame.columns], axis=1)
    timed = frame.index.dtype.kind in "mM" or _TIME.fullmatch(plain_name(frame.index.name))
    if timed:
        title = frame.index.name if _TIME.fullmatch(plain_name(frame.index.name)) else "time"
        frame = frame.rename_axis(title).reset_index(allow_duplicates=True)
    text = frame.head(200).select_dtypes(exclude=["number", "bool"]).to_numpy().ravel()
    return Table(frame, name, decimal_mark(text, name))


def table_as_recording(
    table: Table, columns: Sequence[str | int] | None = None, fps: float | None = None
) -> Recording:
    """The numeric columns, or those in `columns`, on the table's own clock. Missing values stay NaN."""
    check_number("fps", fps, least=1e-9, optional=True)
    check_size(table.name, *table.cells.shape)
    if table.cells.empty:
        raise InputError(f"{table.name} has no rows of numbers.")
    titles = list(table.cells.columns)
    roles = [_role(table, index) for index in range(len(titles))]
    channels = _channels(table, roles, columns)
    values = np.column_stack(list(channels.values()))
    truth, truth_names = _truth(table, roles.index("truth")) if "truth" in roles else (None, ())
    clock, times, notes = _clock(table, roles, len(channels))
    values = clock.values(values)
    if clock.positions is not None:
        values[clock.holes(times, _LONGEST_SKIP / clock.fps)] = np.nan
        notes.append(f"{len(times)} unevenly spaced rows were resampled to {len(values)} frames.")
    timed = "time" in roles
    if truth is not None:
        notes.append(f"Column {titles[roles.index('truth')]!r} holds the true labels, for scoring only.")
        if "-1" in truth_names:
            notes.append("Its label -1 counts as a class. To leave frames unlabelled, empty their cells.")
    unused = [
        t
        for i, t in enumerate(titles)
        if i not in channels and roles[i] in ("counter", "channel") and t != ""
    ]
    if unused:
        notes.append(f"Not used: {', '.join(map(repr, unused[:12]))}{', …' * (len(unused) > 12)}.")
    named = any(isinstance(titles[index], str) for index in channels)
    rate = fps or (clock.fps if timed else 1.0)
    return Recording(
        values,
        rate,
        channels=tuple(str(titles[index]) for index in channels) if named else (),
        name=table.name,
        truth=None if truth is None else clock.labels(truth),
        truth_names=truth_names,
        notes=(*table.notes, *notes),
        start_time=float(times[0] * clock.fps / rate) if timed else 0.0,
        has_rate=fps is not None,
    )


def _role(table: Table, index: int) -> str:
    title, column = table.cells.columns[index], table.cells.iloc[:, index]
    name = plain_name(title)
    if column.dtype.kind in "mM" or _TIME.fullmatch(name):
        return "time"
    if _TRUTH.fullmatch(name):
        return "truth" if column.notna().any() else "counter"
    if _PERHAPS_TIME.fullmatch(name):
        steps = np.diff(to_seconds(column, table.decimal))
        if len(steps) and (steps >= 0).all() and (steps > 0).mean() > 0.5:
            return "time"
    is_first = index == 0 and isinstance(title, str) and table.cells.shape[1] > 1
    if _COUNTER.fullmatch(name) or is_first:
        numbers = to_numbers(column, table.decimal)[0]
        # "index" may be a finger, so the name is not enough; a first column that counts rows needs no name.
        if _COUNTER.fullmatch(name) and not (numbers[np.isfinite(numbers)] % 1).any():
            return "counter"
        if len(numbers) > 9 and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all():
            return "counter"
    return "channel"


def _channels(table: Table, roles: list[str], wanted: Sequence[str | int] | None) -> dict[int, Floats]:
    wanted = [wanted] if isinstance(wanted, str | int) else wanted
    chosen = range(len(roles)) if wanted is None else [_find_column(table, title) for title in wanted]
    channels = {}
    for index in (index for index in chosen if roles[index] == "channel"):
        column = table.cells.iloc[:, index]
        if column.dtype.kind == "c":
            raise table.refuse_cell(0, index, "a real number")
        values, text_rows = to_numbers(column, table.decimal)
        is_text = len(text_rows) > np.isfinite(values).sum()
        if (
            is_text
            and wanted is None
            and not re.match(r"\W{0,2}\d[\d.,]*\s*\D{1,5}$", str(column.iat[text_rows[0]]))
        ):
            continue
        if len(text_rows):
            raise table.refuse_cell(text_rows[0], index, "a plain number")
        channels[index] = values
    if not channels:
        raise InputError(
            f"{table.name} has no column of measurements among {_listed(table)}. Time, frame and label "
            "columns are never features, and the others must hold numbers."
        )
    return channels


def _find_column(table: Table, wanted: str | int) -> int:
    titles = list(table.cells.columns)
    for spelled in (str, tidy):
        if not isinstance(wanted, int) and spelled(wanted) in (names := [spelled(title) for title in titles]):
            return names.index(spelled(wanted))
    if str(wanted).isdecimal() and int(wanted) < len(titles):
        return int(wanted)
    raise InputError(f"{table.name} has no column {wanted!r}. Its columns are {_listed(table)}.")


def _listed(table: Table) -> str:
    return ", ".join(map(repr, table.cells.columns[:30])) + ", …" * (table.cells.shape[1] > 30)


def _truth(table: Table, index: int) -> tuple[Ints, tuple[str, ...]]:
    column = table.cells.iloc[:, index]
    numbers, text_rows = to_numbers(column, table.decimal)
    known = numbers[np.isfinite(numbers)]
    if not len(text_rows) and not (known % 1).any() and UNLABELLED not in known:
        return np.where(np.isfinite(numbers), numbers, UNLABELLED).astype(np.int64), ()
    cells = column.astype(object).fillna("")
    # One empty cell turns a column of whole numbers into floats.
    names = {cell: re.sub(r"\.0?$|\.+$", "", tidy(cell)) for cell in cells.unique()}
    codes, distinct = pd.factorize(cells.map({cell: name or None for cell, name in names.items()}))
    return codes.astype(np.int64), tuple(distinct)


def _clock(table: Table, roles: list[str], n_channels: int) -> tuple[Clock, Floats, list[str]]:
    """The clock, the time of each row on it, and a note on where it came from."""
    n_rows, titles = len(table.cells), table.cells.columns
    if "time" in roles and n_rows > 1:
        # Of a date column and a time column, the clock is the one that changes more often.
        index = max(
            (i for i, r in enumerate(roles) if r == "time"), key=lambda i: table.cells.iloc[:, i].nunique()
        )
        times = _times(table, index)
        clock = fit_clock(times, table.name, n_channels)
        return clock, times, [f"Column {titles[index]!r} gives the rate: {clock.fps:g} frames per second."]
    for index in (
        i for i, role in enumerate(roles) if role == "counter" and "frame" in plain_name(titles[i])
    ):
        counts = to_numbers(table.cells.iloc[:, index], table.decimal)[0]
        if n_rows > 1 and (np.diff(counts) > 0).all():
            return fit_clock(counts, table.name, n_channels), counts, []
    return Clock(1.0), np.arange(n_rows, dtype=float), []


def _times(table: Table, index: int) -> Floats:
    column = table.cells.iloc[:, index]
    times = to_seconds(column, table.decimal)
    if not np.isfinite(times).all():
        raise table.refuse_cell(int(np.isfinite(times).argmin()), index, "a time")
    unit = seconds_per_unit(column.name) if column.dtype.kind not in "mM" else 1.0
    if unit == 1 and times[0] > 1e11:  # Since 1970, in milli-, micro- or nanoseconds.
        unit = 1e3 ** -np.floor(np.log10(times[0] / 1e8) / 3)
    elif unit == 1 and 20_000 < times[0] < 80_000 and np.median(np.diff(times)) < 1e-4:
        times, unit = times - times[0], 86_400.0  # A spreadsheet's serial dates, which count days.
    times = times * unit
    steps = np.diff(times)
    if (steps < 0).any() or not steps.any():
        row = int((steps < 0).argmax()) + 1
        raise InputError(
            f"In {table.name}, column {column.name!r} does not rise at {table.place(row)}: "
            f"{column.iat[row - 1]} is followed by {column.iat[row]}. Sort the rows by time, and give each "
            "take as a recording of its own."
        )
    if steps.all():
        return times
    # Rows that share a coarse stamp are spread evenly up to the next one.
    from scipy.interpolate import make_interp_spline

    changes = np.flatnonzero(np.append(1, steps))
    changes = changes[1:] if len(changes) > 2 else changes
    return make_interp_spline(changes, times[changes], k=1)(np.arange(len(times)))
