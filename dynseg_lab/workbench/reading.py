"""Files and the choices about reading them, and from those a dataset together with its code."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Progress
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs import as_recordings
from dynseg_lab.inputs.convert import NO_RATE, same_rate
from dynseg_lab.io.delimited import read_delimited
from dynseg_lab.workbench.calls import Call, evaluate
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.files import kind_of

Region = tuple[int, int, int, int] | str

# The readers' messages advise an argument; here the reader has a control for it.
_CONTROLS = {
    "box=": "Drag a box over what moves, or press “Whole frame”.",
    "max_gap": "Type a number of frames under “fill gaps up to”. Longer gaps split the recording.",
    "columns=": "Choose the columns to use.",
    "fps=": "Add a time column, or type the rate.",
    "tier=": "Type the name of the one to use under “tier”.",
}


@dataclass(frozen=True)
class Reading:
    """What to read, and how. `boxes` overrides the search for a mouth, video by video."""

    paths: tuple[Path, ...]
    columns: tuple[str | int, ...] | None = None
    fps: float | None = None
    max_gap: int | None = None
    tier: str | None = None
    boxes: Mapping[Path, Region] = field(default_factory=dict)

    def of_kind(self, kind: str) -> list[Path]:
        return [path for path in self.paths if kind_of(path) == kind]


def read(reading: Reading, known: dict[str, Any], report: Callable[[Path, float], None]) -> Dataset:
    """The dataset that `reading` describes.

    Args:
        known: As in `evaluate`. It is left holding only what this dataset is made of.
        report: Told which file is being read, and the share of all that is done. It may raise to stop.
    """
    parts = _parts(reading)
    motions = _motions(parts, known, report)
    rates = Counter(sorted(motion.fps for motion in motions if motion.fps != NO_RATE))
    rate = rates.most_common(1)[0][0] if rates else NO_RATE
    if others := {path for motion, path in motions.items() if not same_rate(motion.fps, rate)}:
        parts = _parts(reading, dict.fromkeys(others, rate))
        motions = _motions(parts, known, report)
    source = list(parts.values())
    # With a rate of the reader's, the file's own clock no longer finds a frame.
    videos = {motion: path for motion, path in motions.items() if motion.image_shape and not reading.fps}
    dataset = Dataset(evaluate(source, known), source, videos)
    for agent in dataset.takes[0].motions:
        as_recordings([take.motions[agent] for take in dataset.takes if agent in take.motions])
    code = repr(source)
    for stale in [call for call in known if call not in code]:
        del known[stale]
    return dataset


def column_titles(reading: Reading, dataset: Dataset | None) -> list[str | int]:
    """The columns on offer: those that were read, or after a failure all that the tables have."""
    motions = [motion for take in dataset.takes for motion in take.motions.values()] if dataset else []
    titles: list[str | int] = [title for motion in motions for title in motion.channels]
    inside = [path for folder in reading.of_kind("interaction") for path in folder.glob("*.motion.*")]
    for path in [] if titles else reading.of_kind("table") + inside:
        with suppress(ValueError, OSError, EOFError):  # reading the file has said so already
            if path.suffix.lower() == ".npy":
                titles += range(int(np.prod(np.load(path, mmap_mode="r").shape[1:])))
            else:
                titles += read_delimited(path).cells.columns.tolist()
    return list(dict.fromkeys(title for title in titles if title != ""))


def in_workbench_terms(error: InputError) -> InputError:
    """`error`, with its advice about an argument turned into advice about a control."""
    sentences = re.split(r"(?<=\.) (?=[A-Z])", str(error))
    advice = next((advice for argument, advice in _CONTROLS.items() if argument in sentences[-1]), None)
    return InputError(" ".join([*sentences[:-1], advice])) if advice and len(sentences) > 1 else error


def _motions(
    parts: dict[Path, Call], known: dict[str, Any], report: Callable[[Path, float], None]
) -> dict[Recording, Path]:
    """Every recording that `parts` give, with its file."""

    def progress(path: Path, done: int, step: Progress) -> None:
        report(path, (done + step.done / step.total) / len(parts))

    motions: dict[Recording, Path] = {}
    for done, (path, part) in enumerate(parts.items()):
        report(path, done / len(parts))
        takes = Dataset(evaluate([part], known, partial(progress, path, done))).takes
        motions |= {motion: path for take in takes for motion in take.motions.values()}
        if motions:
            check_size("The data", sum(map(len, motions)), next(iter(motions)).n_channels)
    return motions


def _parts(reading: Reading, new_rates: Mapping[Path, float] | None = None) -> dict[Path, Call]:
    """For each take's main file, the call that reads it."""
    folders, transcripts = reading.of_kind("interaction"), reading.of_kind("words")
    motions = [path for path in reading.paths if path not in folders + transcripts]
    columns = reading.columns and list(reading.columns)
    options: dict[str, Any] = {"fps": reading.fps, "max_gap": reading.max_gap}
    if folders:
        if len(folders) < len(reading.paths):
            raise InputError(
                f"{folders[0].name} holds two agents, and the other files do not. Load one kind."
            )
        options |= {"columns": columns, "tier": reading.tier}
        return {path: Call("dl.read_interaction", str(path), **options) for path in folders}

    def motion(path: Path, star: str = "") -> Call:
        own = {"columns": columns} if kind_of(path) == "table" else {"box": reading.boxes.get(path)}
        if new_rates and path in new_rates:
            return Call(
                f"{star}dl.resample", Call("dl.read_recordings", str(path), **own, **options), new_rates[path]
            )
        return Call(f"{star}dl.read_recordings", str(path), **own, **options)

    def words(path: Path) -> Call:
        return Call("dl.io.read_words", str(path), tier=reading.tier)

    if not transcripts:
        return {path: motion(path, "*") for path in motions}
    if not motions:
        return {path: Call("dl.Agent", path.name, words=words(path)) for path in transcripts}
    pairs = _pairs(motions, transcripts)
    return {path: Call("*dl.io.pair_with_words", motion(path), words(pairs[path])) for path in motions}


def _pairs(motions: list[Path], transcripts: list[Path]) -> dict[Path, Path]:
    if len(motions) == len(transcripts) == 1:
        return {motions[0]: transcripts[0]}

    def stem(path: Path) -> str:
        return re.sub(r"[._ -](motion|words|transcript)$", "", path.stem.lower())

    pairs = {}
    for path in motions:
        namesakes = [other for other in transcripts if stem(other) == stem(path)]
        if len(nearest := [other for other in namesakes if other.parent == path.parent] or namesakes) == 1:
            pairs[path] = nearest[0]
    if lone := [path for path in motions + transcripts if path not in {*pairs, *pairs.values()}]:
        raise InputError(
            f"{lone[0].name} has no single partner. Give each recording a transcript of the same name, such "
            "as take1.csv and take1.TextGrid, or leave the transcripts out."
        )
    return pairs
