"""Cuts at jumps: shapes that follow each other with no rest between them and no smooth join."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.search.actions.spans import Actions, outlines, unit_sized, usual_length, wiggle
from dynseg_lab.search.candidates import Problem
from dynseg_lab.search.constants import MOST_SHAPE_WIGGLE, REGULAR_SHARE, SUDDEN_SHARE

JUMPS = "cuts at jumps"


def cut_at_jumps(problem: Problem) -> Actions | None:
    """The spans between sudden jumps, unless they are too short, uneven or wiggly to be single shapes."""
    values, jumps = problem.values, _jumps(problem.values, problem.bounds, problem.shortest or 0)
    if jumps is None:
        return None
    edges = np.union1d(jumps, problem.bounds)
    starts, stops = edges[:-1], edges[1:]
    usual = np.median(stops - starts)
    # The jumps of one process with heavy tails come at random times.
    regular = np.mean(np.abs(stops - starts - usual) <= usual / 3) > REGULAR_SHARE + 1 / np.sqrt(len(starts))
    if usual < 3 or not regular or wiggle(values, starts, stops) > MOST_SHAPE_WIGGLE:
        return None
    return Actions(starts, stops, _openings(values, starts, stops), JUMPS, has_rest=False)


def _openings(values: Floats, starts: Ints, stops: Ints) -> Floats:
    """The first part of each span, in frames from its start, as the model will compare them."""
    ends = np.minimum(starts + int(0.75 * np.median(stops - starts)) + 1, stops)
    return unit_sized(outlines(values, starts, ends))


def _jumps(values: Floats, bounds: Ints, shortest: int) -> Ints | None:
    steps = np.diff(values, axis=0, prepend=values[:1])
    steps[bounds[:-1]] = 0
    sizes = np.sqrt(np.einsum("td,td->t", steps, steps))
    usual = np.median(sizes)
    threshold = usual + max(3 * 1.48 * np.median(np.abs(sizes - usual)), 0.05)
    peaks = sizes == maximum_filter1d(sizes, 2 * max(2, shortest // 2) + 1)
    jumps = np.flatnonzero(peaks & (sizes > threshold))
    if len(jumps) < 2:
        return None
    # The noise passes the threshold now and then, and is smaller than a real jump nearby.
    reach = int(usual_length(np.diff(np.union1d(jumps, bounds)).astype(np.int64)) / 3)
    jumps = jumps[sizes[jumps] == maximum_filter1d(sizes, 2 * reach + 1)[jumps]]
    # A quick movement carries on over the neighbouring frames, and a glitch comes straight back.
    excess = np.append(sizes**2 - usual**2, [0, 0])
    sudden = excess[np.add.outer(jumps, [-2, -1, 1, 2])].sum(axis=1) < 0.4 * excess[jumps]
    weights = sizes[jumps] - threshold
    typical = np.average(sizes[jumps], weights=weights)
    if np.average(sudden, weights=weights) < SUDDEN_SHARE or typical < 1.25 * threshold:
        return None
    return jumps[(sizes[jumps] > typical / 4) & (sudden | (sizes[jumps] > typical / 2))]
