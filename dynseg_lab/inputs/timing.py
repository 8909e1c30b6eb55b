"""When each row of a table was measured: by its time column, its frame numbers or a stated rate."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.inputs import names
from dynseg_lab.inputs.clock import Clock, fit_clock
from dynseg_lab.inputs.numbers import is_number, to_seconds
from dynseg_lab.inputs.roles import Role, columns_named
from dynseg_lab.inputs.table import Table

_LONGEST_SKIP = 3.5  # Steps. A longer jump of the clock is a gap, not an uneven rate.
_COARSEST_STAMP = 0.0101  # Seconds. Some tools round their times to two decimals at any rate.
_TICKS = {1e-3: "milliseconds", 1e-4: "tenths of a millisecond", 1e-6: "microseconds", 1e-9: "nanoseconds"}


@dataclass(frozen=True, eq=False)
class Timing:
    """A regular clock for the rows.

    Attributes:
        times: Each row's time, in the units of `clock`: seconds or frames.
        fps: The rate in frames per second, if the table has one.
        first_frame: How many frames after the zero of the source's clock the first row lies.
        column: The column that `times` are from.
    """

    clock: Clock
    times: Floats
    fps: float | None
    first_frame: float = 0.0
    column: int | None = None
    notes: tuple[str, ...] = ()

    def frames(self, rows: Floats) -> Floats:
        """`rows` on the clock, with NaN where it jumps."""
        values = self.clock.values(rows)
        values[self.clock.holes(self.times, _LONGEST_SKIP / self.clock.fps)] = np.nan
        return values

    def jump(self, table: Table) -> str:
        """Words for the longest jump of the clock, if it leaves a gap."""
        if self.clock.positions is None or self.column is None:
            return ""
        steps = np.diff(self.times) * self.clock.fps
        row, column = int(steps.argmax()) + 1, table.cells.iloc[:, self.column]
        if steps[row - 1] <= _LONGEST_SKIP:
            return ""
        return (
            f"has a jump in its clock at {table.place(row)}: column {column.name!r} goes from "
            f"{column.iat[row - 1]} to {column.iat[row]}, which skips {round(steps[row - 1]) - 1:,} frames"
        )


def find_timing(table: Table, roles: list[Role], n_channels: int) -> Timing:
    """The table's clock. A time column overrules a stated rate that it contradicts."""
    n_rows = len(table.cells)
    if (clocks := [index for index, role in enumerate(roles) if role is Role.TIME]) and n_rows > 1:
        # Of a date column and a time column, the clock is the one that changes more often.
        index = max(clocks, key=lambda i: table.cells.iloc[:, i].nunique()) if clocks[1:] else clocks[0]
        return _by_time(table, index, n_channels)
    notes = (f"The file states its rate: {table.fps:g} frames per second.",) if table.fps else ()
    frames = columns_named(table, names.FRAME)
    for index in frames + columns_named(table, names.PACKET):
        counts = table.numbers(index)
        if roles[index] is Role.COUNTER and n_rows > 1 and (np.diff(counts) > 0).all():
            clock = fit_clock(counts, table.name, n_channels)
            # Frames count from 0 or from 1, and a device counts packets from when it was switched on.
            origin = int(counts[0] == 1) if table.counts_from is None else table.counts_from
            first = (counts[0] - origin) * clock.fps if index in frames else 0.0
            return Timing(clock, counts, table.fps, first, index, notes)
    return Timing(Clock(1.0), np.arange(n_rows, dtype=float), table.fps, notes=notes)


def _by_time(table: Table, index: int, n_channels: int) -> Timing:
    title, times = table.titles[index], _rising(table, index)
    column = table.cells.iloc[:, index]
    unit = names.seconds_per_unit(title) if is_number(str(column.iat[0])) else 1.0
    notes = []
    if unit is None:
        step = float(np.median(np.diff(times)))
        if step == 1 and times[0] < 1e8 and not table.fps:
            clock, note = fit_clock(times, table.name, n_channels), f"Column {title!r} counts frames."
            return Timing(clock, times, None, times[0], index, (note,))
        unit = _likely_unit(times[0], step, table.fps, names.plain_name(title))
        if unit in _TICKS:
            notes.append(
                f"Column {title!r} names no unit, and is read as {_TICKS[unit]}; fps= corrects that."
            )
        elif unit > 1:
            times = times - times[0]
    times = times * unit
    if table.fps and np.ptp(times - np.arange(len(times)) / table.fps) < max(
        0.9 / table.fps, _COARSEST_STAMP
    ):
        clock = Clock(table.fps)
    else:
        clock = fit_clock(times, table.name, n_channels)
    notes.append(f"Column {title!r} gives the rate: {clock.fps:g} frames per second.")
    return Timing(clock, times, clock.fps, times[0] * clock.fps, index, tuple(notes))


def _likely_unit(first: float, step: float, stated_fps: float | None, name: str) -> float:
    """Seconds per unit of a time column that names none. Nobody samples a movement every 33 seconds."""
    if stated_fps:
        for unit in (1.0, *_TICKS):
            if 0.5 < step * unit * stated_fps < 2:
                return unit
    for unit in (1.0, 1e-3, 1e-6, 1e-9):
        if 1e9 < first * unit < 2.5e9 and 1e-5 < step * unit < 900:  # Since 1970.
            return unit
    if 20_000 < first < 80_000 and step < 1e-4:
        return 86_400.0  # A spreadsheet's serial dates, which count days.
    if step < 2:
        return 1.0
    if step <= 1000:
        return 1e-4 if name.endswith("fine") else 1e-3  # Xsens's SampleTimeFine
    return 1e-6 if step < 1e6 else 1e-9


def _rising(table: Table, index: int) -> Floats:
    column = table.cells.iloc[:, index]
    times = to_seconds(column, table.decimal)
    if not np.isfinite(times).all():
        raise table.refuse_cell(int(np.isfinite(times).argmin()), index, "a time")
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
