"""Missing values: saying where they are, filling short gaps and splitting at long ones."""

from dataclasses import replace

import numpy as np

from dynseg_lab.core.arrays import Bools
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording

_SHORTEST_PIECE = 10


def runs(flags: Bools) -> list[tuple[int, int]]:
    """The half-open [start, stop) of each run of True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def describe_runs(spans: list[tuple[int, int]]) -> str:
    """Such as "13 frames (0–11, 40)"."""
    shown = [f"{start}–{stop - 1}" if stop - start > 1 else str(start) for start, stop in spans[:5]]
    count = sum(stop - start for start, stop in spans)
    return f"{count} frame{'s' * (count > 1)} ({', '.join(shown + ['…'] * (len(spans) > 5))})"


def describe_row(row: int, lines: np.ndarray | None) -> str:
    """Such as "row 3 (line 5 of the file)". `lines` is the line that each row is on, if known."""
    return f"row {row} ({'counting from 0' if lines is None else f'line {lines[row]} of the file'})"


def missing_frames(recording: Recording) -> Bools:
    """Frames that hold NaN or infinity."""
    if not recording.image_shape:
        return np.asarray(~np.isfinite(recording.values).all(axis=1))
    return ~(np.isfinite(recording.values.min(axis=1)) & np.isfinite(recording.values.max(axis=1)))


def check_complete(recording: Recording, lines: np.ndarray | None = None) -> None:
    """Refuse NaN and infinity, naming the first."""
    missing = missing_frames(recording)
    if not missing.any():
        return
    row = int(missing.argmax())
    if recording.image_shape:
        problem = f"shows no face in {describe_runs(runs(missing))}"
    elif recording.gap_cause:
        problem = recording.gap_cause
    else:
        column = int(np.isfinite(recording.values[row]).argmin())
        kind = "an empty or NaN" if np.isnan(recording.values[row, column]) else "an infinite"
        title = _title(recording, column)
        _check_has_values(recording, column)
        problem = f"has {kind} value in {describe_row(row, lines)}, column {title}"
    raise InputError(
        f"{recording.name} {problem}. To fill gaps of up to N frames and split at longer ones, use "
        "dl.mend_gaps(data, max_gap=N), read_recordings(paths, max_gap=N) or --max-gap N."
    )


def _title(recording: Recording, column: int) -> str:
    return repr(recording.channels[column]) if recording.channels else str(column)


def _check_has_values(recording: Recording, column: int) -> None:
    if not np.isfinite(recording.values[:, column]).any():
        raise InputError(
            f"{recording.name} has no values in column {_title(recording, column)}, from row 0 to the end. "
            "Remove it, or choose the others with columns= (--columns on the command line)."
        )


def mend(recording: Recording, max_gap: int) -> list[Recording]:
    """`recording` with gaps of up to `max_gap` frames filled, and cut where a longer one remains."""
    missing = missing_frames(recording)
    if not missing.any():
        return [recording]
    values, filled, cut = recording.values.copy(), np.zeros_like(missing), np.zeros_like(missing)
    for index, column in enumerate(values.T):
        unknown = ~np.isfinite(column)
        _check_has_values(recording, index)
        for start, stop in runs(unknown):
            (filled if stop - start <= max_gap else cut)[start:stop] = True
        column[unknown] = np.interp(np.flatnonzero(unknown), np.flatnonzero(~unknown), column[~unknown])
    notes = [f"Filled gaps: {describe_runs(runs(filled & ~cut))}."] if (filled & ~cut).any() else []
    if not cut.any():
        return [replace(recording, values=values, notes=(*recording.notes, *notes))]
    for start, stop in runs(~cut):  # A scrap between two long gaps is too short for any model.
        cut[start:stop] = stop - start < min(_SHORTEST_PIECE, len(recording) // 4)
    if cut.all():
        raise InputError(f"Nothing is left of {recording.name} between its gaps. Raise max_gap ({max_gap}).")
    notes.append(f"Split at gaps longer than {max_gap} frames, leaving out {describe_runs(runs(cut))}.")
    whole = replace(recording, values=values, notes=(*recording.notes, *notes))
    return [replace(whole[start:stop], name=f"{whole.name}[{start}:{stop}]") for start, stop in runs(~cut)]
