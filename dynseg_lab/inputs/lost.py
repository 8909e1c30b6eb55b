"""Points that a tracker lost: finding them by its own confidence, and bridging them."""

from dataclasses import replace

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs import names
from dynseg_lab.inputs.gaps import describe_runs, missing_frames, runs
from dynseg_lab.inputs.table import Table, listed

# A probability under a half says that the point is more likely wrong. A score is the height of a peak in a
# heat map, and good points often have 0.3.
_LEAST_CONFIDENCE = dict.fromkeys(
    ["likelihood", "visibility", "presence", "probability", "prob", "vis", "p"], 0.5
)
_LEAST_CONFIDENCE |= dict.fromkeys(["confidence", "conf", "score", "c"], 0.2)
_LEAST_SEEN = 0.25  # Of the frames. A point that is seen in fewer is mostly guesswork.
_STRAIGHT_GAP = 3  # Frames. Over so few, a straight line is as good as anything.
_USUAL_FPS = 30
_MOST_GUIDES, _MOST_EXAMPLES = 6, 1000


def lost_cells(table: Table, chosen: list[int], values: Floats, least: float | None) -> Bools | None:
    """Which of `values`, the `chosen` columns, the tracker marks as lost. None if there is no tracker."""
    places = {index: place for place, index in enumerate(chosen)}
    ratings = {
        index: (_LEAST_CONFIDENCE[word], [places[column] for column in point if column in places])
        for index, (word, point) in names.find_doubts(table.titles).items()
        if word in _LEAST_CONFIDENCE
    }
    titles = [str(title) for title in table.titles]
    for owner in table.individuals or ("",):
        own = [index for index, title in enumerate(titles) if names.belongs(title, owner)]
        for index in own:
            if names.FOUND.fullmatch(names.plain_name(titles[index][len(owner) :])):
                ratings[index] = _LEAST_CONFIDENCE["confidence"], [places[i] for i in own if i in places]
    points = names.find_points([table.titles[index] for index in chosen]).values()
    if not ratings and not (table.exported and points):
        return None
    lost = np.zeros(values.shape, bool, order="F")
    for index, (usual, columns) in ratings.items():
        if (
            (confidence := table.numbers(index)) > 0
        ).any():  # Some trackers write 0 for what they don't rate.
            lost[:, columns] |= (confidence < (usual if least is None else least))[:, None]
    for point in points if least != 0 else ():  # Others put a lost point at the origin.
        at_origin = (values[:, point] == 0).all(axis=1)
        lost[:, point] |= at_origin[:, None] & ~at_origin.all()
    if lost.all():
        raise InputError(
            f"The tracker is unsure of every point in {table.name}. Lower min_confidence= to use them."
        )
    return lost


def bridge(recording: Recording, max_gap: int | None, *, keep_all: bool) -> Recording:
    """A tracker's recording with its lost points filled in. A long loss of a whole body stays a gap.

    Args:
        max_gap: The longest loss of a whole body to fill, in frames. By default a second.
        keep_all: Keep even the channels that are seldom seen.
    """
    seen = np.isfinite(recording.values)
    if seen.all() or not seen.any():
        return recording
    counts, notes = seen.sum(axis=0), list(recording.notes)
    if not keep_all and (seldom := counts < _LEAST_SEEN * counts.max()).any():
        titles = np.array(recording.channels)
        notes.append(f"Left out, since the tracker seldom found them: {listed(titles[seldom].tolist())}.")
        kept = tuple(titles[~seldom].tolist())
        recording = replace(recording, values=recording.values[:, ~seldom], channels=kept)
    longest = round(recording.fps if recording.has_rate else _USUAL_FPS) if max_gap is None else max_gap
    values, lost = np.array(recording.values, order="F"), missing_frames(recording)
    _fill_straight(values, min(_STRAIGHT_GAP, longest))
    points = names.find_points(recording.channels)
    for body in recording.bodies or ("",):
        _fill_from_other_points(values, [p for name, p in points.items() if names.belongs(name, body)])
    _fill_straight(values, longest)
    recording = replace(recording, values=values)
    gaps = missing_frames(recording)
    if (lost & ~gaps).any():
        notes.append(f"Points that the tracker lost were bridged in {describe_runs(runs(lost & ~gaps))}.")
    whole = np.flatnonzero(~gaps)
    start, stop = (whole[0], whole[-1] + 1) if 2 * len(whole) > counts.max() else (0, len(gaps))
    if stop - start < len(gaps):
        notes.append(f"Only frames {start}–{stop - 1} are kept: before or after them, the track is lost.")
    cause = recording.gap_cause
    if not cause and gaps[start:stop].any():
        cause = f"has {describe_runs(runs(gaps))} in which the tracker lost its subject"
        if len(recording.bodies) > 1:
            cause += f', one of {listed(recording.bodies)} (individual="each" reads them apart)'
    return replace(recording, notes=tuple(notes), gap_cause=cause)[start:stop]


def _fill_straight(values: Floats, longest: int) -> None:
    for column in values.T:
        unknown = ~np.isfinite(column)
        if unknown.any() and not unknown.all():
            edges = np.flatnonzero(np.diff(unknown, prepend=False, append=False))
            lengths = edges[1::2] - edges[::2]
            frames = np.flatnonzero(unknown)[np.repeat(lengths <= longest, lengths)]
            column[frames] = np.interp(frames, np.flatnonzero(~unknown), column[~unknown])


def _fill_from_other_points(values: Floats, points: list[list[int]]) -> None:
    """Carry each lost point along with the nearest ones that are seen throughout its gap.

    The point is predicted as a weighted sum of those, with the same weights on every axis, so that it turns
    with the body. What the prediction misses at the two ends of the gap is interpolated.
    """
    points = [point for point in points if len(point) == len(points[0])]
    if len(points) < 2 or np.isfinite(values).all():
        return
    tracks = values[:, points]
    seen = np.isfinite(tracks.sum(axis=2))
    examples = tracks[:: -(-len(tracks) // _MOST_EXAMPLES)]
    for lost in np.flatnonzero(~seen.all(axis=0)):
        distances = np.ma.masked_invalid(np.abs(examples - examples[:, [lost]]).sum(axis=2)).mean(axis=0)
        nearest = np.argsort(distances.filled(np.inf))
        weights: dict[bytes, Floats] = {}
        for start, stop in runs(~seen[:, lost]):
            around = slice(max(start - 1, 0), stop + 1)
            guides = nearest[seen[around].all(axis=0)[nearest]][:_MOST_GUIDES]
            ends = np.flatnonzero(seen[around, lost])
            if not len(guides) or not len(ends):
                continue
            if (key := guides.tobytes()) not in weights:
                weights[key] = _weights(examples[:, [lost, *guides]])
            predicted = weights[key] @ tracks[around, guides]
            misses = (tracks[around, lost] - predicted)[ends]
            share = np.linspace(0, 1, len(predicted))[:, None]
            values[around, points[lost]] = predicted + (1 - share) * misses[0] + share * misses[-1]


def _weights(examples: Floats) -> Floats:
    """Least squares for the first of (frames, points, axes) on the others."""
    examples = examples[np.isfinite(examples).all(axis=(1, 2))]
    if len(examples) < 2:
        return np.zeros(examples.shape[1] - 1)
    rows = (examples - examples.mean(axis=0)).transpose(0, 2, 1).reshape(-1, examples.shape[1])
    return np.linalg.lstsq(rows[:, 1:], rows[:, 0], rcond=1e-4)[0]
