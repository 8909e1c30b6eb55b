"""True labels, from a column or from intervals of time."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dynseg_lab.core.agents import Word
from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import UNLABELLED, Recording
from dynseg_lab.inputs.names import tidy
from dynseg_lab.inputs.numbers import to_numbers


def number_labels(column: pd.Series, decimal: str = ".") -> tuple[Ints, tuple[str, ...]]:
    """A number for each cell, and the text of each number. Whole numbers stay as they are, with no text."""
    numbers, text_rows = to_numbers(column, decimal)
    known = numbers[np.isfinite(numbers)]
    if not len(text_rows) and (known == np.floor(known)).all() and UNLABELLED not in known:
        return np.where(np.isfinite(numbers), numbers, UNLABELLED).astype(np.int64), ()
    codes, cells = pd.factorize(column)
    # One empty cell turns a column of whole numbers into floats.
    texts = [re.sub(r"\.0?$|\.+$", "", tidy(cell)) or None for cell in cells]
    merged, distinct = pd.factorize(np.array([*texts, None], object))
    return merged[codes].astype(np.int64), tuple(distinct)


def with_intervals(recording: Recording, intervals: Sequence[Word], source: str) -> Recording:
    """`recording`, with each frame labelled by the shortest of the intervals that hold it."""
    if not intervals:
        raise InputError(f"{source} holds no labels.")
    starts, stops = np.array([(one.start, one.stop) for one in intervals]).T
    notes = [f"{source} holds the true labels, for scoring only."]
    if (starts == stops).all():
        stops = np.append(starts[1:], np.inf)
        notes.append("Its labels are instants, so each lasts until the next.")
    times = recording.start_time + recording.times + 0.01 / recording.fps  # Clear of rounding errors.
    if recording.start_time >= stops.max() or recording.start_time > 1e8 > starts.max():
        times -= recording.start_time
        notes.append("Its times are counted from the first frame.")
    codes, names = number_labels(pd.Series([one.text for one in intervals]))
    firsts, lasts = np.searchsorted(times, [starts, stops])
    truth = np.full(len(recording), UNLABELLED, np.int64)
    for index in np.argsort(starts - stops, kind="stable"):
        truth[firsts[index] : lasts[index]] = codes[index]
    if (truth == UNLABELLED).all():
        raise InputError(
            f"The labels in {source} span {starts.min():g} to {stops.max():g}, and cover no frame of "
            f"{recording.name}, which spans {times[0]:.6g} to {times[-1]:.6g}. They need the same clock."
        )
    if (lasts - firsts).sum() > (truth != UNLABELLED).sum():
        notes.append("Where its intervals overlap, the shorter one counts.")
    if outside := int(((starts > times[-1]) | (stops < times[0])).sum()):
        notes.append(f"{outside} of its {len(starts)} intervals lie outside the recording.")
    return replace(recording, truth=truth, truth_names=names, notes=(*recording.notes, " ".join(notes)))
