"""How far to believe a result, in sentences."""

import numpy as np
from scipy.special import entr

from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import compacted, recording_of, runs
from dynseg_lab.search import constants
from dynseg_lab.search.candidates import Problem
from dynseg_lab.search.judge import Selection


def share_of_recordings(segments: Segmentation, bounds: Ints, *, beyond_chance: bool = False) -> float:
    """How much of the uncertainty about a frame's class its recording takes away, from 0 to 1."""
    frames = np.zeros((len(bounds) - 1, segments.labels.max() + 1))
    np.add.at(frames, (recording_of(segments.starts, bounds), segments.labels), segments.lengths)
    overall = entr(frames.sum(axis=0) / bounds[-1]).sum()
    within = np.average(entr(frames / np.diff(bounds)[:, None]).sum(axis=1), weights=np.diff(bounds))
    chance = beyond_chance * (len(frames) - 1) * (frames.shape[1] - 1) / (2 * len(segments))
    return float(max(1 - (within + chance) / overall, 0)) if overall else 0.0


def findings(problem: Problem, found: Selection, segments: Segmentation, fps: float) -> list[str]:
    """Notes on `segments`, a model's final answer to `problem` that began from `found`."""
    segments = compacted(runs(segments, problem.bounds))
    count, asked = int(segments.labels.max()) + 1, problem.n_classes
    if count == 1:
        cycle = " Its cycle can be cut up with level='phases'." * found.cycles
        finding = f"One class: no division predicts unseen frames better than one process does.{cycle}"
        return [] if asked == 1 else [finding]
    run = segments.n_frames / len(segments)
    lasting = f"{run:.3g} frames" if fps == 1 else f"{run / fps:.3g} s"
    notes = [f"The classes are {found.level}, which last {lasting} on average.", _worth(found, count)]
    once = int(np.sum(np.bincount(segments.labels) == 1))
    if once == count:
        notes.append("No class recurs: they mark changes over time, not kinds of movement that come back.")
    else:
        notes.append(f"{count - once} of the {count} classes recur." if once else "Every class recurs.")
    if (share := share_of_recordings(segments, problem.bounds)) > constants.FOLLOWS_RECORDINGS:
        notes.append(
            f"The classes largely follow the recordings, which explain {share:.0%} of them. They may "
            "describe people or sensors, and not movements."
        )
    if found.centred:
        notes.append("Each recording's own mean was taken off, so that its person or camera is not a class.")
    if asked and count < asked:
        reason = "The data supports" if found.net_gain > 0 else "The fit uses"
        notes.append(f"{reason} {count} of the {asked} classes asked for.")
    return notes


def _worth(found: Selection, count: int) -> str:
    if found.net_gain > 0:
        return (
            f"They predict unseen frames better than one class does, by {found.net_gain:.2g} nats per frame."
        )
    return f"These {count} classes explain nothing: they predict unseen frames no better than one class does."
