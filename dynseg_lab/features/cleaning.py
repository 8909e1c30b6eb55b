"""Undoing what a sensor or a logger did to a table: sentinels, wrapped angles, jumps and useless channels."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.features import faults

# A change of unit is rarely less than this, and a change of activity rarely more.
_FAR = 20.0
_WINDOW = 20


@dataclass(frozen=True, eq=False)
class Cleaning:
    """What was learned about each channel, so that new data is cleaned in the same way.

    Attributes:
        period, branch: 360 or 2π for an angle that wraps, else 0; and the two ends of its turn.
        low, high: The range of the cleaned values.
        spread, quietest: Their standard deviation, and the same within the stillest few windows.
        logged: Counters and markers, which are never repaired.
        ignored: Channels that are held at the middle of their range.
    """

    period: Floats
    branch: Floats
    low: Floats
    high: Floats
    spread: Floats
    quietest: Floats
    logged: Bools
    ignored: Bools

    def apply(self, recordings: Sequence[Recording]) -> list[Recording]:
        """New recordings, with the channels in the fitted order. Data in other units is refused."""
        columns = _Columns(recordings)
        for i, x in enumerate(columns.values):
            if not self.logged[i] and not self.ignored[i]:
                columns.repair(i, faults.sentinels(x, self.high[i] - self.low[i]))
                if self.period[i]:
                    x[:] = faults.unwrapped(x, columns.bounds, self.period[i], *self.branch[i])
                columns.repair(i, faults.jumps(x, columns.bounds, max(self.spread[i], x.std() / 3)))
        self._check_units(columns)
        return self._recordings(columns)

    def _recordings(self, columns: "_Columns") -> list[Recording]:
        columns.values[self.ignored] = ((self.low + self.high) / 2)[self.ignored, None]
        parts = np.split(columns.values.T, columns.bounds[1:-1])
        return [replace(one, values=part) for one, part in zip(columns.recordings, parts, strict=True)]

    def _check_units(self, columns: "_Columns") -> None:
        used = ~self.ignored & (self.spread > 0)
        middle, spread = np.median(columns.values, axis=1), columns.values.std(axis=1)
        outside = np.maximum(self.low - middle, middle - self.high)
        larger = used & ((spread > _FAR * self.spread) | (outside > _FAR * self.spread))
        smaller = used & (spread < self.spread / _FAR) & (columns.bounds[-1] >= 2 * _WINDOW)
        # A rest is small too, but no stiller than the rests that were seen, and it lies within their range.
        unlike = larger | (smaller & ((spread < self.quietest / 2) | (outside > self.spread / 2)))
        doubtful = larger | smaller if 2 * smaller.sum() > used.sum() else unlike
        if doubtful.any():
            i = int(np.argmax(doubtful))
            name, x = columns.names[i], columns.values[i]
            message = (
                f"The values of {columns.named(doubtful)} are far from those that the model was fitted to: "
                f"{name} runs from {x.min():.3g} to {x.max():.3g}, and ran from {self.low[i]:.3g} to "
                f"{self.high[i]:.3g}. Check the units, such as radians for degrees."
            )
            if 2 * unlike.sum() > used.sum():
                raise InputError(message)
            warnings.warn(message, stacklevel=2)


def clean(recordings: Sequence[Recording]) -> tuple[Cleaning, list[Recording], list[str]]:
    """The cleaning of these recordings, the cleaned recordings, and a sentence on each thing that it did."""
    columns = _Columns(recordings)
    bounds, spread = columns.bounds, columns.values.std(axis=1)
    period, branch = np.zeros(len(spread)), np.zeros((len(spread), 2))
    kinds = [faults.kind_of_record(x) for x in columns.values]
    for i, x in enumerate(columns.values):
        if not kinds[i]:
            columns.repair(i, faults.sentinels(x))
            period[i] = faults.period_of(x, bounds)
            if period[i]:
                branch[i] = faults.branch_of(x, period[i])
                x[:] = faults.unwrapped(x, bounds, period[i], *branch[i])
            spread[i] = x.std()
            columns.repair(i, faults.jumps(x, bounds, spread[i]))
    logged = np.array([bool(kind) for kind in kinds])
    moving = np.ptp(columns.values, axis=1) > 0
    kinds = [
        kind or ("noise" if moving[i] and faults.is_noise(columns.values[i]) else "")
        for i, kind in enumerate(kinds)
    ]
    ignored = np.array([bool(kind) for kind in kinds])
    ignored &= (moving & ~ignored).any()  # With nothing else to go on, they are the data.

    windows = columns.values[:, : bounds[-1] // _WINDOW * _WINDOW].reshape(len(period), -1, _WINDOW)
    quietest = np.quantile(windows.std(axis=2), 0.02, axis=1) if windows.size else 0 * period
    low, high = columns.values.min(axis=1), columns.values.max(axis=1)
    cleaning = Cleaning(period, branch, low, high, spread, quietest, logged, ignored)
    notes = [
        f"Ignored {columns.named(ignored & (np.array(kinds) == kind))}: {kind}, not movement."
        for kind in dict.fromkeys(np.array(kinds)[ignored])
    ]
    if period.any():
        notes.append(f"Unwrapped the angles in {columns.named(period > 0)}.")
    return cleaning, cleaning._recordings(columns), notes + columns.distrust_notes(~ignored)


class _Columns:
    """A copy of the recordings as (channels, frames), which remembers the cells that were replaced."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.recordings, self.bounds = recordings, np.cumsum([0, *map(len, recordings)])
        self.values = np.concatenate(
            [one.values.T for one in recordings],
            axis=1,
            out=np.empty((recordings[0].n_channels, self.bounds[-1])),
        )
        self.names = recordings[0].channels or [f"channel {i + 1}" for i in range(len(self.values))]
        self.replaced = np.zeros(self.values.shape, bool)

    def repair(self, channel: int, wrong: Bools) -> None:
        """Draw a straight line over the `wrong` frames."""
        if wrong.any():
            x = self.values[channel]
            x[wrong] = np.interp(np.flatnonzero(wrong), np.flatnonzero(~wrong), x[~wrong])
            self.replaced[channel] |= wrong

    def named(self, channels: Bools) -> str:
        names = [self.names[i] for i in np.flatnonzero(channels)]
        return ", ".join(names[:6]) + f" and {len(names) - 6} more" * (len(names) > 6)

    def distrust_notes(self, channels: Bools) -> list[str]:
        replaced = self.replaced & channels[:, None]
        parts = zip(self.recordings, np.split(replaced.any(axis=0), self.bounds[1:-1]), strict=True)
        frames = [f"{frame} of {one.name}" for one, part in parts for frame in np.flatnonzero(part)[:4]]
        if not frames:
            return []
        count, where = int(replaced.sum()), self.named(np.asarray(replaced.any(axis=1)))
        listed = ", ".join(frames[:4]) + ", …" * int(replaced.any(axis=0).sum() > min(len(frames), 4))
        return [f"Distrusted and bridged {count:,} wild value{'s' * (count > 1)} in {where}: frame {listed}."]
