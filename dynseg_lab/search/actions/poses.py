"""Cuts at poses: brief moves between a few poses that are held, each of which is a class."""

import numpy as np
from skimage.filters import threshold_otsu

from dynseg_lab.core.spans import recording_of
from dynseg_lab.features.smoothing import signal_shares, smoothed
from dynseg_lab.search.actions.classes import gains_of, natural_count
from dynseg_lab.search.actions.pauses import Bursts
from dynseg_lab.search.actions.spans import Actions, outlines, spans_above, unit_sized, usual_length
from dynseg_lab.search.candidates import Problem
from dynseg_lab.search.clustering import WardTree
from dynseg_lab.search.constants import LEAST_CONTRAST, MOST_POSE_SCATTER

POSES = "cuts at poses"


def cut_at_poses(problem: Problem, bursts: Bursts) -> Actions | None:
    """Each move with the hold that follows it, if the holds are long and fall on a few poses that recur."""
    bounds, values = problem.bounds, problem.values * np.sqrt(signal_shares(problem.values))
    # A move may be over in one frame, so it is timed by plain differences.
    path = smoothed(values, bounds, bursts.width) if bursts.width > 1 else values
    speeds = np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1)
    speeds[bounds[:-1]] = 0
    divide = threshold_otsu(np.sqrt(speeds).round(6)) ** 2
    starts, stops = spans_above(-speeds, -divide, -divide, bounds)
    if len(starts) < 12 or speeds.max() <= divide:
        return None
    # A hold is entered by the move that ends in its first frame; a recording's last move joins its last hold.
    owners = recording_of(starts, bounds)
    ends = np.where(np.diff(owners, append=-1) != 0, bounds[owners + 1], stops)
    holds = Actions(np.append(0, ends[:-1]), ends, unit_sized(outlines(values, starts, stops, 1)), POSES)
    tree = WardTree(holds.descriptors)
    count, held = natural_count(tree), stops - starts
    contrast = speeds[speeds > divide].mean() / (np.median(speeds[speeds <= divide]) + 1e-9)
    brief = usual_length(holds.lengths - held) < usual_length(held)
    few = 2 < count < len(holds) / 3 and gains_of(tree)[count:].sum() < MOST_POSE_SCATTER
    return holds if brief and few and contrast > LEAST_CONTRAST else None
