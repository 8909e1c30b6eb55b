"""Interaction folders: ``<agent>.motion.csv`` and ``<agent>.words.csv`` (or ``.TextGrid``) for two agents."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dynseg_lab.core.agents import WORDS_ONLY_FPS, Agent, Interaction, Word
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs.clock import interpolate
from dynseg_lab.io.formats import TABLE_SUFFIXES
from dynseg_lab.io.recordings import read_recordings
from dynseg_lab.io.words import read_words

_TABLE_ENDINGS = "|".join(map(re.escape, TABLE_SUFFIXES))
_PATTERNS = {
    "motion": re.compile(rf"([^.].*)\.motion({_TABLE_ENDINGS})", re.IGNORECASE),
    "words": re.compile(
        r"([^.].*?)(\.words\.(csv|tsv|txt|xlsx|json|srt|vtt)|\.(textgrid|eaf|srt|vtt)|\.words\.(textgrid|eaf))",
        re.IGNORECASE,
    ),
}


def read_interaction(
    folder: str | os.PathLike[str],
    *,
    columns: Sequence[str | int] | None = None,
    fps: float | None = None,
    tier: str | None = None,
    max_gap: int | None = None,
    pose: str | None = None,
    min_confidence: float | None = None,
    part: str | None = None,
) -> Interaction:
    """The two agents of a folder, on one clock. Each may have motion, words or both; other files are ignored.

    Times are counted from the first frame of motion. If both agents move, the span that they share is kept,
    at the higher rate. ``.notes`` says what was done.

    Args:
        folder: Or one tracker's file with two animals, who become the agents.
        columns, fps, pose, min_confidence, part: As in `read_recording`, for the motion files.
        tier: As in `read_words`.
        max_gap: Fill gaps of up to this many frames in the motion. By default a gap is an error.
    """
    folder = Path(folder).expanduser()
    options: dict[str, Any] = {
        "columns": columns,
        "fps": fps,
        "pose": pose,
        "min_confidence": min_confidence,
        "part": part,
    }
    options["max_gap"] = max_gap
    if folder.is_file():
        motions, words = _two_individuals(folder, read_recordings(folder, individual="each", **options)), {}
        names = list(motions)
    else:
        files = {kind: _files(folder, kind) for kind in _PATTERNS}
        names = sorted({*files["motion"], *files["words"]})
        if len(names) != 2:
            raise InputError(
                f"{folder} has files for the agents {names}; two agents are needed, each with "
                "<agent>.motion.csv, <agent>.words.csv or <agent>.TextGrid."
            )
        motions = {
            name: _unbroken(path, read_recordings(path, **options)) for name, path in files["motion"].items()
        }
        words = {name: read_words(path, tier) for name, path in files["words"].items()}
    for motion in motions.values():
        if words and not motion.has_rate:
            raise InputError(
                f"{motion.name} gives no frame rate, so the words cannot be placed. "
                "Add a time column, or give fps=."
            )
    if len(motions) == 2:
        motions = dict(zip(motions, _shared_span(*motions.values()), strict=True))
    zero = next((motion.start_time for motion in motions.values()), 0.0)
    agents = tuple(
        Agent(
            name,
            motions.get(name),
            tuple(Word(w.start - zero, w.stop - zero, w.text) for w in words.get(name, ())),
        )
        for name in names
    )
    notes = tuple(f"{motion.name}: {note}" for motion in motions.values() for note in motion.notes)
    return Interaction(agents, folder.resolve().name, fps=fps or WORDS_ONLY_FPS, notes=notes)


def write_interaction(folder: str | os.PathLike[str], interaction: Interaction) -> None:
    """Write the files that `read_interaction` reads. Each replaces its namesake only once it is complete."""
    import pandas as pd

    from dynseg_lab.io.segments import write_csv

    zero = next((agent.motion.start_time for agent in interaction.agents if agent.motion), 0.0)
    for agent in interaction.agents:
        if not _PATTERNS["motion"].fullmatch(Path(f"{agent.name}.motion.csv").name) or re.search(
            r"[/\\]", agent.name
        ):
            raise InputError(f"The agent's name {agent.name!r} cannot be part of a file name. Rename it.")
    for agent in interaction.agents:
        tables = {}
        if agent.motion is not None:
            channels = agent.motion.channels or [f"channel {i + 1}" for i in range(agent.motion.n_channels)]
            values = np.column_stack([zero + agent.motion.times, agent.motion.values])
            tables["motion"] = pd.DataFrame(values, columns=["time", *channels])
        if agent.words or agent.motion is None:
            rows = [(zero + word.start, zero + word.stop, word.text) for word in agent.words]
            tables["words"] = pd.DataFrame(rows, columns=["start", "stop", "word"])
        for kind, table in tables.items():
            write_csv(Path(folder) / f"{agent.name}.{kind}.csv", table)


def _files(folder: Path, kind: str) -> dict[str, Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror or error}.") from error
    found: dict[str, Path] = {}
    for path in paths:
        if match := _PATTERNS[kind].fullmatch(path.name):
            if match[1] in found:
                raise InputError(
                    f"{found[match[1]]} and {path.name} both hold {match[1]}'s {kind}. Keep one."
                )
            found[match[1]] = path
    return found


def _unbroken(path: Path, pieces: list[Recording]) -> Recording:
    if len(pieces) > 1:
        raise InputError(f"{path} has a gap longer than max_gap. Raise max_gap, or split the folder.")
    return replace(pieces[0], name=f"{path.resolve().parent.name}/{path.name}")


def _two_individuals(path: Path, recordings: list[Recording]) -> dict[str, Recording]:
    names = [one.name.removeprefix(f"{path.name} (").rpartition(")")[0] for one in recordings]
    if len(set(names)) != 2:
        found = f"the individuals {sorted(set(names))}" if names[1:] and any(names) else "one individual"
        raise InputError(f"{path.name} holds {found}. An interaction needs a file with two, or a folder.")
    if len(recordings) > 2:
        raise InputError(f"{path} has a gap longer than max_gap. Raise max_gap, or split the file.")
    return dict(zip(names, recordings, strict=True))


def _shared_span(*motions: Recording) -> list[Recording]:
    """The recordings over the time that all of them cover, at the highest of their rates."""
    fps, start = max(m.fps for m in motions), max(m.start_time for m in motions)
    stop = min(m.start_time + (len(m) - 1) / m.fps for m in motions)
    if stop <= start or len({m.has_rate for m in motions}) > 1:
        spans = " and ".join(f"{m.name} {m.start_time:g} to {m.start_time + m.duration:g} s" for m in motions)
        raise InputError(f"The motion files cover {spans}. They need time columns on one clock.")
    times = start + np.arange(int((stop - start) * fps + 1e-3) + 1) / fps
    note = f"Put on the clock shared with the partner: {len(times)} frames at {fps:g} fps from {start:g} s."
    return [
        m
        if (m.fps, m.start_time, len(m)) == (fps, start, len(times))
        else replace(
            m,
            values=interpolate(m.values, np.clip(((times - m.start_time) * m.fps).round(6), 0, len(m) - 1)),
            fps=fps,
            start_time=start,
            truth=None,
            notes=(*m.notes, note),
        )
        for m in motions
    ]
