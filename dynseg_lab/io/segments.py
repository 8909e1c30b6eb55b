"""Writing segments for a spreadsheet, Praat or ELAN."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError, check_choice
from dynseg_lab.core.results import ClassNames, Results, SegmentTrack, class_name, one_line, piece_of, tracks
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.inputs.convert import NO_RATE

_TIMES = ["start_seconds", "stop_seconds"]
_SOURCE_TIMES = ["source_start_seconds", "source_stop_seconds"]
_LATEST_START = 1e6

NEEDS_A_RATE = "Praat and ELAN count seconds, and the data has no frame rate. Give one with fps= or --fps."

Tier = list[tuple[float, float, str]]


def segments_table(
    segmentations: Results,
    class_names: ClassNames = None,
    *,
    start_times: Sequence[float] | None = None,
    has_rate: bool | None = None,
) -> pd.DataFrame:
    """One row per segment: its recording (and agent), frames, class and seconds. See `write_segments`.

    Args:
        has_rate: Without a rate there are no seconds. By default 1 fps stands for no rate.
    """
    found, parts = tracks(segmentations), []
    for track in found:
        part = track.segmentation.to_frame()
        part.insert(0, "recording", track.recording)
        if track.agent:
            part.insert(1, "agent", track.agent)
        if class_names:
            part["name"] = part["label"].map({c: class_name(c, class_names) for c in set(part["label"])})
        if start_times is not None and any(start_times):
            part[_SOURCE_TIMES] = part[_TIMES].to_numpy() + start_times[track.position]
        parts.append(part)
    table = pd.concat(parts, ignore_index=True)
    timed = _have_rates(found) if has_rate is None else has_rate
    return table if timed else table.drop(columns=_TIMES + _SOURCE_TIMES, errors="ignore")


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
    if not _have_rates(found := tracks(segmentations)):
        raise InputError(NEEDS_A_RATE)
    tiers = {}
    for track in found:
        names = [class_name(label, class_names) for label in track.segmentation.labels]
        start_time = 0.0 if start_times is None else start_times[track.position]
        tiers[track.title] = tier_of(track.segmentation, names, start_time)
    write_tiers(path, tiers)


def tier_of(segmentation: Segmentation, texts: Sequence[str], start_time: float) -> Tier:
    """(start, stop, text) for each segment, in seconds on the source's clock.

    Annotation tools cannot show negative times or dates, so such a clock is counted from its file's start.
    """
    into_file = piece_of(segmentation.name)[1] / segmentation.fps
    offset = start_time if 0 <= start_time - into_file < _LATEST_START else into_file
    edges = (offset + np.append(0, segmentation.stops) / segmentation.fps).tolist()
    return list(zip(edges[:-1], edges[1:], texts, strict=True))


def write_tiers(path: str | os.PathLike[str], tiers: Mapping[str, Tier], media: Path | None = None) -> None:
    """Write a ``.TextGrid``, or an ``.eaf`` that opens with the video `media`."""
    titled = {one_line(title): tier for title, tier in tiers.items()}
    with replacing(path) as draft:
        if draft.suffix.lower() == ".eaf":
            _write_elan(draft, titled, media)
        else:
            _write_textgrid(draft, titled)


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


def _have_rates(found: list[SegmentTrack]) -> bool:
    return all(track.segmentation.fps != NO_RATE for track in found)


def _write_textgrid(path: Path, tiers: Mapping[str, Tier]) -> None:
    from praatio import textgrid

    end = max(entries[-1][1] for entries in tiers.values())
    grid = textgrid.Textgrid(0, end)
    for title, entries in tiers.items():
        grid.addTier(textgrid.IntervalTier(title, entries, 0, end))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def _write_elan(path: Path, tiers: Mapping[str, Tier], media: Path | None) -> None:
    from pympi import Eaf

    document = Eaf(author="dynseg_lab")
    document.remove_tier("default")
    if media is not None:
        # ELAN tries the relative address when the two files have moved together.
        place, relative = media.resolve(), None
        with suppress(ValueError):  # on another drive
            relative = "./" + Path(os.path.relpath(place, path.resolve().parent)).as_posix()
        kind = "video/mp4" if place.suffix.lower() == ".mp4" else "video/*"
        document.add_linked_file(place.as_uri(), relative and one_line(relative), kind)
    for title, entries in tiers.items():
        document.add_tier(title)
        for start, stop, name in entries:
            if round(start * 1000) == round(stop * 1000):
                raise InputError(f"ELAN counts milliseconds, and {title} has a shorter segment. Write CSV.")
            document.add_annotation(title, round(start * 1000), round(stop * 1000), name)
    document.to_file(str(path))
