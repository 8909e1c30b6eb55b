"""Writing segments for a spreadsheet, Praat or ELAN."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError, check_choice
from dynseg_lab.core.results import ClassNames, Results, class_name, tracks

_TIMES = ["start_seconds", "stop_seconds"]
_SOURCE_TIMES = ["source_start_seconds", "source_stop_seconds"]

Tiers = Mapping[str, list[tuple[float, float, str]]]


def segments_table(
    segmentations: Results, class_names: ClassNames = None, *, start_times: Sequence[float] | None = None
) -> pd.DataFrame:
    """One row per segment: its recording (and agent), frames, class and seconds. See `write_segments`."""
    parts = []
    for track in tracks(segmentations):
        part = track.segmentation.to_frame()
        part.insert(0, "recording", track.recording)
        if track.agent:
            part.insert(1, "agent", track.agent)
        if class_names:
            part["name"] = [class_name(label, class_names) for label in part["label"]]
        if start_times is not None and any(start_times):
            part[_SOURCE_TIMES] = part[_TIMES].to_numpy() + start_times[track.position]
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def write_segments(
    path: str | os.PathLike[str],
    segmentations: Results,
    class_names: ClassNames = None,
    *,
    start_times: Sequence[float] | None = None,
) -> None:
    """Write a ``.csv``, ``.TextGrid`` or ``.eaf``; the last two get a tier per recording and agent.

    Args:
        segmentations: A model's ``segmentations_``, what ``predict`` returned, or one item of either.
        class_names: Names by class number, as a list or a dict.
        start_times: Each recording's ``start_time``. If any is not 0, tiers are placed on the source's
            clock, and the CSV gets those times as two more columns.
    """
    suffix = Path(path).suffix.lower()
    check_choice("The file ending for segments", suffix, (".csv", ".textgrid", ".eaf"))
    if suffix == ".csv":
        write_csv(path, segments_table(segmentations, class_names, start_times=start_times).round(6))
        return
    with replacing(path) as draft:
        write = _write_elan if suffix == ".eaf" else _write_textgrid
        write(draft, _tiers(segmentations, class_names, start_times))


def write_csv(path: str | os.PathLike[str], table: pd.DataFrame) -> None:
    """Write `table` so that a spreadsheet shows its text as text, and never runs it as a formula."""
    safe = table.rename(columns=_as_text)
    for index, dtype in enumerate(table.dtypes):
        if dtype.kind not in "fiub":
            safe.isetitem(index, table.iloc[:, index].map(_as_text))
    text = safe.to_csv(index=False, lineterminator="\n")
    with replacing(path) as draft:
        # Without the mark, Excel reads UTF-8 as a legacy code page.
        draft.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", errors="replace", newline="")


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def _tiers(segmentations: Results, class_names: ClassNames, start_times: Sequence[float] | None) -> Tiers:
    tiers: dict[str, list[tuple[float, float, str]]] = {}
    for track in tracks(segmentations):
        part, offset = track.segmentation, 0.0 if start_times is None else start_times[track.position]
        if not 0 <= offset < 1e6:  # Annotation tools cannot show negative times or dates.
            offset = 0.0
        starts, stops = ((offset + frames / part.fps).tolist() for frames in (part.starts, part.stops))
        names = [class_name(label, class_names) for label in part.labels]
        tiers[track.title] = list(zip(starts, stops, names, strict=True))
    return tiers


def _write_textgrid(path: Path, tiers: Tiers) -> None:
    from praatio import textgrid

    end = max(entries[-1][1] for entries in tiers.values())
    grid = textgrid.Textgrid(0, end)
    for title, entries in tiers.items():
        grid.addTier(textgrid.IntervalTier(title, entries, 0, end))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def _write_elan(path: Path, tiers: Tiers) -> None:
    from pympi import Eaf

    document = Eaf(author="dynseg_lab")
    document.remove_tier("default")
    for title, entries in tiers.items():
        document.add_tier(title)
        for start, stop, name in entries:
            if round(start * 1000) == round(stop * 1000):
                raise InputError(f"ELAN counts milliseconds, and {title} has a shorter segment. Write CSV.")
            document.add_annotation(title, round(start * 1000), round(stop * 1000), name)
    document.to_file(str(path))
