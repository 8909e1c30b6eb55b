"""Samples at measured times as frames on a regular clock."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.core.limits import check_size

_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Clock:
    """A regular clock laid over samples.

    Attributes:
        fps: Its rate.
        positions: For each tick, the fractional index of the sample at that time; None if tick i is sample i.
    """

    fps: float
    positions: Floats | None = None

    def values(self, samples: Floats) -> Floats:
        return samples if self.positions is None else interpolate(samples, self.positions)

    def labels(self, samples: Ints) -> Ints:
        return samples if self.positions is None else samples[np.rint(self.positions).astype(int)]

    def holes(self, times: Floats, longest_step: float) -> Bools:
        """The ticks that fall between two samples more than `longest_step` seconds apart."""
        if self.positions is None:
            return np.zeros(len(times), bool)
        steps = np.append(np.diff(times), 0)
        return (steps[self.positions.astype(int)] > longest_step) & (self.positions % 1 > 0)


def fit_clock(times: Floats, name: str, n_channels: int) -> Clock:
    """The clock for two or more rising `times`.

    Times that are merely rounded or jittered keep one frame each. If samples were dropped or the rate
    varies, the clock runs at the usual rate, and frames are interpolated.
    """
    elapsed, steps, count = times - times[0], np.diff(times), np.arange(len(times)) - (len(times) - 1) / 2
    step = count @ elapsed / (count @ count)  # of the least-squares line
    stray = np.abs(elapsed - elapsed.mean() - step * count).max()
    usual = float(np.median(steps))
    if stray < 0.45 * step or (stray < step and np.median(np.abs(steps - usual)) > 0.1 * usual):
        return Clock(_usual_rate(1 / step, (2 * stray + 1e-9 * step) / elapsed[-1]))
    ordinary = steps[np.abs(steps - usual) <= 0.5 * usual]
    if len(ordinary) < 0.6 * len(steps):  # Bursts: the median is the time within one.
        ordinary = steps[steps <= 10 * np.quantile(steps, 0.95)]
    doubt = 3 * ordinary.std() / ordinary.mean() / np.sqrt(len(ordinary))
    return clock_at(_usual_rate(1 / ordinary.mean(), min(doubt, 0.02) + 1e-9), elapsed, name, n_channels)


def clock_at(fps: float, elapsed: Floats, name: str, n_channels: int) -> Clock:
    """The clock of rate `fps` over samples at `elapsed` seconds from the first."""
    n_frames = round(elapsed[-1] * fps) + 1
    check_size(f"{name}, which spans {elapsed[-1]:g} s at {fps:g} fps,", n_frames, n_channels)
    positions = np.interp(np.arange(n_frames) / fps, elapsed, np.arange(len(elapsed)))
    return Clock(fps, np.where(np.abs(positions - np.rint(positions)) < 1e-6, np.rint(positions), positions))


def _usual_rate(fps: float, doubt: float) -> float:
    """The roundest rate that the measured one may be, given its relative `doubt`."""
    candidates = (round(fps), round(fps * 1.001) / 1.001, round(fps, 1), round(fps, 2))
    return float(next((rate for rate in candidates if abs(rate - fps) <= doubt * fps and rate), fps))


def interpolate(samples: Floats, positions: Floats) -> Floats:
    """Rows of `samples` at fractional `positions`."""
    result = np.empty((len(positions), *samples.shape[1:]), samples.dtype)
    for start in range(0, len(positions), _BLOCK):  # Blocks, because a row can be an image.
        block = positions[start : start + _BLOCK]
        before, after = samples[np.floor(block).astype(int)], samples[np.ceil(block).astype(int)]
        result[start : start + _BLOCK] = before + (after - before) * (block % 1)[:, None]
    return result
