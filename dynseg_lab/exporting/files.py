"""The files that a result becomes, the same from Python, the command line and the workbench."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import dynseg_lab as dl
from dynseg_lab.core.errors import InputError, check_choice
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.core.results import class_name
from dynseg_lab.exporting.folder import Writers, write_folder
from dynseg_lab.io.segments import NEEDS_A_RATE, Tier, tier_of, write_csv, write_tiers
from dynseg_lab.plots import paper, report
from dynseg_lab.results.edits import Mark
from dynseg_lab.results.result import Result
from dynseg_lab.results.takes import Take

EXTRAS = ("textgrid", "elan", "video", "svg", "png")
ALWAYS = ("segments.csv", "classes.csv", "transitions.csv", "model.dynseg", "report.html")

_FASTEST_FOR_ELAN = 1000  # It counts milliseconds.


class Written(NamedTuple):
    """The names of the new files, and of older ones that stay because someone else made or changed them."""

    files: list[str]
    kept: list[str]


def write_results(
    folder: str | os.PathLike[str],
    result: Result,
    extras: Iterable[str] = (),
    *,
    code: str | None = None,
    inputs: Collection[Path] = (),
    progress: ProgressCallback | None = None,
) -> Written:
    """Write the tables, the model and the report. An earlier result there is replaced whole, or not at all.

    Args:
        extras: Any of "textgrid", "elan" and "video" (for each recording), "svg" and "png" (each figure).
        code: A script to write as ``reproduce.py``.
        inputs: Files that must not be replaced or removed, besides those that `result` knows.
        progress: Called for each file, and each frame of a video. It may raise to stop.
    """
    extras = [extras] if isinstance(extras, str) else list(extras)
    check_extras(extras, result.takes)
    writers = {name: partial(write_csv, table=_rounded(table)) for name, table in _tables(result).items()}
    everything: dict[str, Callable[[Path], object]] = {
        **writers,
        "model.dynseg": result.save_model,
        "report.html": partial(report.write_report, model=result),
    }
    if code is not None:
        everything["reproduce.py"] = lambda path: path.write_text(code, "utf-8")
    for kind in {"svg", "png"}.intersection(extras):
        for name in paper.figures_for(result):
            everything[f"{name}.{kind}"] = partial(_write_figure, result, name, kind)
    for position, stem in enumerate(_stems(result)):
        everything |= _for_one_take(result, position, f"{stem}.segments", extras, progress)

    def reporting(done: int, write: Callable[[Path], object], path: Path) -> None:
        if progress is not None:
            progress(Progress("Writing", done, len(everything)))
        write(path)

    watched = {name: partial(reporting, done, write) for done, (name, write) in enumerate(everything.items())}
    sources = [*inputs, *(take.file for take in result.takes if take.file)]
    return Written(list(watched), write_folder(Path(folder).expanduser(), watched, sources))


def obstacle(extra: str, takes: Sequence[Take]) -> str:
    """Why one of `EXTRAS` cannot be written for these takes; empty if it can."""
    if extra == "video" and not any(take.video for take in takes):
        return "A marked video needs video as input."
    if extra in ("textgrid", "elan") and not all(take.has_rate for take in takes):
        return NEEDS_A_RATE
    if extra == "elan" and max(take.fps for take in takes) > _FASTEST_FOR_ELAN:
        return "ELAN counts milliseconds, and the data has shorter frames. Write a TextGrid."
    return ""


def check_extras(extras: Iterable[str], takes: Sequence[Take]) -> None:
    for extra in extras:
        check_choice("An extra", extra, EXTRAS)
        if reason := obstacle(extra, takes):
            raise InputError(reason)


def _tables(result: Result) -> dict[str, pd.DataFrame]:
    tables = {
        "segments.csv": result.segments(),
        "classes.csv": result.classes(),
        "transitions.csv": result.transitions(),
    }
    if (rules := result.rules()) is not None:
        tables["rules.csv"] = rules
    if result.group_patterns:
        tables["groups.csv"] = result.groups()
    for what in dict.fromkeys(agreement.against for agreement in result.agreements):
        tables[f"against_{what}.csv"] = result.against(what)
    if result.edits:
        edits = [(edit.description, f"result.{edit.code}") for edit in result.edits]
        tables["edits.csv"] = pd.DataFrame(edits, columns=["edit", "code"])
    return tables


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Times to the microsecond. Shares keep their digits, so that they still add up to 1."""
    return table.round({column: 6 for column in table if column.endswith(("_seconds", "_frames"))})


def _write_figure(result: Result, name: str, kind: str, path: Path) -> None:
    path.write_bytes(paper.rendered(result, name, kind))


def _for_one_take(
    result: Result, position: int, stem: str, extras: list[str], progress: ProgressCallback | None
) -> Writers:
    take, writers = result.takes[position], dict[str, Callable[[Path], object]]()
    video_file = take.file if take.video and take.file and take.file.is_file() else None
    for extra, suffix in (("textgrid", "TextGrid"), ("elan", "eaf")):
        if extra in extras:
            writers[f"{stem}.{suffix}"] = lambda path: write_tiers(path, _tiers(result, position), video_file)
    if "video" in extras and take.video:
        agent = next(name for name, motion in take.motions.items() if motion is take.video)
        found = result.segmentations[position]
        writers[f"{stem}.mp4"] = partial(
            dl.plots.write_marked_movie,
            recording=take.video,
            segmentation=found[agent] if agent else found,
            class_names=result.names,
            source=take.file if take.on_its_files_clock else None,
            progress=progress,
        )
    return writers


def _tiers(result: Result, position: int) -> dict[str, Tier]:
    """A tier for each agent, and under it, if it was corrected, one that says where."""
    tiers, start_time = {}, result.takes[position].start_time
    for track, part in zip(result.tracks, result.parts, strict=True):
        if track.position == position:
            found = part.segmentation
            tiers[track.title] = tier_of(
                found, [class_name(c, result.names) for c in found.labels], start_time
            )
            if part.marks.any():
                marks = tier_of(found, [Mark(mark).words for mark in part.marks.tolist()], start_time)
                tiers[f"{track.title} edited"] = [entry for entry in marks if entry[2]]
    return tiers


def _stems(result: Result) -> list[str]:
    """A distinct, harmless file name for each recording."""
    names = {track.position: track.recording for track in result.tracks}
    stems = [re.sub(r"\.\w+(?=$|\[)|[^\w-]+", "_", name).strip("_-")[-60:] for name in names.values()]
    distinct = all(stems) and len({stem.lower() for stem in stems}) == len(stems)
    return stems if distinct else [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
