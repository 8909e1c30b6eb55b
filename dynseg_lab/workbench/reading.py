"""From a set of files to a dataset and its code. A file that cannot be used is left out, with the reason."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Progress
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs import as_items, as_recordings, match_channels
from dynseg_lab.inputs.body import with_shared_points
from dynseg_lab.inputs.convert import same_rate
from dynseg_lab.io import tables
from dynseg_lab.results.takes import Take
from dynseg_lab.workbench.calls import Call, evaluate
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.files import FileSet, kind_of

Report = Callable[[float], None]
"""Told the share of the reading that is done. It may raise `Cancelled`."""

# The readers' messages advise an argument; here the reader has a control for it.
_CONTROLS = {
    "box=": "Drag a box over what moves, or press “Whole frame”.",
    "max_gap": "Type a number of frames under “fill gaps up to”. Longer gaps split the recording.",
    "columns=": "Choose the columns to use.",
    "fps=": "Add a time column, or type the rate.",
    "tier=": "Type the name of the one to use under “tier”.",
    "labels=": "Type the column or file under “labels”.",
    "individual=": "Type a name, each or pair under “individual”.",
    "pose=": "Type body or arena under “pose”.",
    "min_confidence=": "Type a lower “least confidence”.",
    "part=": "Type its name under “part”.",
    "face=": "Choose a face under the picture.",
}
_FOR_TABLES = ("columns", "fps", "max_gap", "pose", "min_confidence", "part")
_OPTIONS = {
    "table": (*_FOR_TABLES, "individual"),
    "video": ("fps", "max_gap"),
    "interaction": (*_FOR_TABLES, "tier"),
    "words": ("tier",),
}
_PAIR = "pair"  # as the individual: the two animals of a table are an interaction
_NO_PARTNER = (
    "{} has no single partner. Give a transcript the name of its recording, such as take1.TextGrid for "
    "take1.csv."
)


class Cancelled(InputError):
    """The reader stopped the work, which says nothing about any file."""


class Unreadable(InputError):
    """None of the files can be used. `reasons` says why, file by file."""

    def __init__(self, message: str, reasons: dict[Path, str]) -> None:
        super().__init__(message)
        self.reasons = reasons


def read(files: FileSet, known: dict[str, Any], report: Report, in_use: Collection[Path] = ()) -> Dataset:
    """The dataset of those of `files` that can be read and fit together.

    Args:
        known: As in `evaluate`, and also the errors. Reading again costs only what has changed.
        in_use: Files that a newcomer has to fit. Without any, the commonest kind sets the standard.
    """
    reasons: dict[Path, str] = {}
    try:
        calls = _readable(files, known, report, reasons)
        transcripts = {path: calls.pop(path) for path in files.of_kind("words") if path in calls}
        if not files.of_kind("table", "video", "interaction"):
            calls = {
                p: Call("dl.Agent", p.name, words=words) for p, words in transcripts.items() if _speaks(p)
            }
        if not calls:
            reasons |= {path: _NO_PARTNER.format(path.name) for path in transcripts}
            raise InputError(
                next(iter(reasons.values()), "These files hold only labels. Add the recordings.")
            )
        calls = _at_one_rate(_of_one_kind(calls, known, reasons, in_use), known)
        pairs = _pairs([path for path, call in calls.items() if call.unpacks], list(transcripts))
        lone = [path for path in transcripts if path not in {*calls, *pairs.values()}]
        reasons |= {path: _NO_PARTNER.format(path.name) for path in lone}
        return _dataset(files, _with_speech(calls, pairs, transcripts, known), pairs, known, reasons)
    except Cancelled:
        raise
    except InputError as error:
        raise Unreadable(in_workbench_terms(error), reasons) from error


def forget(known: dict[str, Any], paths: Collection[Path]) -> None:
    """Have these files read afresh next time."""
    for code in [code for code in known if any(repr(str(path)) in code for path in paths)]:
        del known[code]


def column_titles(files: FileSet) -> tuple[str | int, ...]:
    """All the columns that the tables have, for when they could not be read."""
    inside = [path for folder in files.of_kind("interaction") for path in folder.glob("*.motion.*")]
    own = (tables.column_titles(path, files.options.get("part")) for path in files.of_kind("table") + inside)
    return tuple(dict.fromkeys(title for titles in own for title in titles if title != ""))


def _call(files: FileSet, path: Path) -> Call:
    kind = kind_of(path)
    kind = "interaction" if kind == "table" and files.options.get("individual") == _PAIR else kind
    options = {name: files.options.get(name) for name in _OPTIONS[kind]}
    if kind in ("interaction", "words"):
        return Call("dl.io.read_words" if kind == "words" else "dl.read_interaction", str(path), **options)
    if kind == "video":
        options["face" if isinstance(files.boxes.get(path), int) else "box"] = files.boxes.get(path)
    if labels := files.options.get("labels"):
        options |= {"labels": str(files.label_file(path) or labels), "tier": files.options.get("tier")}
    return Call("*dl.read_recordings", str(path), **options)


def _readable(
    files: FileSet, known: dict[str, Any], report: Report, reasons: dict[Path, str]
) -> dict[Path, Call]:
    def progress(done: int, step: Progress) -> None:
        report((done + step.done / step.total) / len(files.paths))

    labelling = {file for path in files.paths if (file := files.label_file(path)) != path}
    calls, n_frames = {path: _call(files, path) for path in files.paths if path not in labelling}, 0
    wanted = [call.code for call in calls.values()]
    for stale in [code for code in known if not any(call in code for call in wanted)]:
        del known[stale]
    for done, (path, call) in enumerate(calls.items()):
        report(done / len(calls))
        try:
            found = evaluate(call, known, partial(progress, done))
        except Cancelled:
            raise
        except (InputError, OSError) as error:
            found = known[call.code] = InputError(in_workbench_terms(error))
        if isinstance(found, InputError):
            reasons[path] = str(found)
        elif kind_of(path) != "words":
            for motion in _motions(call, known):
                check_size("The data", n_frames := n_frames + len(motion), motion.n_channels)
    return {path: call for path, call in calls.items() if path not in reasons}


def _takes(call: Call, known: dict[str, Any]) -> list[Take]:
    return [Take.of(item) for item in evaluate([call], known)]


def _motions(call: Call, known: dict[str, Any]) -> list[Recording]:
    return [motion for take in _takes(call, known) for motion in take.motions.values()]


def _of_one_kind(
    calls: dict[Path, Call], known: dict[str, Any], reasons: dict[Path, str], in_use: Collection[Path]
) -> dict[Path, Call]:
    firsts = {path: _takes(call, known)[0] for path, call in calls.items()}
    kinds = {
        path: str([(name, m.n_channels) for name, m in take.motions.items()]) for path, take in firsts.items()
    }
    counts = Counter(kinds.values())
    standard = firsts[max(firsts, key=lambda path: (path in in_use, counts[kinds[path]]))]
    for path, take in firsts.items():
        try:
            if take.motions.keys() != standard.motions.keys():
                raise InputError(f"{take.name} does not have the same agents as {standard.name}.")
            for agent, ours in standard.motions.items():
                ours, theirs = with_shared_points([ours, take.motions[agent]])
                match_channels([theirs], ours.channels, ours.n_channels, owner=ours.name)
        except InputError as error:
            reasons[path] = in_workbench_terms(error)
    return {path: call for path, call in calls.items() if path not in reasons}


def _at_one_rate(calls: dict[Path, Call], known: dict[str, Any]) -> dict[Path, Call]:
    plain = {path: _motions(call, known)[0] for path, call in calls.items() if call.unpacks}
    rates = Counter(sorted(motion.fps for motion in plain.values() if motion.has_rate))
    for rate, _ in rates.most_common(1):
        others = [path for path, motion in plain.items() if not same_rate(motion.fps, rate)]
        calls = calls | {path: Call("*dl.resample", calls[path].packed, rate) for path in others}
    return calls


def _speaks(transcript: Path) -> bool:
    """An alignment says what the face beside it says. Other transcripts may be a second agent's."""
    return transcript.suffix.lower() != ".align"


def _pairs(motions: list[Path], transcripts: list[Path]) -> dict[Path, Path]:
    def stem(path: Path) -> str:
        return re.sub(r"[._ -](motion|words|transcript)$", "", path.stem.lower())

    if len(motions) == len(transcripts) == 1 and _speaks(transcripts[0]):
        return {motions[0]: transcripts[0]}
    pairs = {}
    for path in motions:
        namesakes = [other for other in transcripts if stem(other) == stem(path)]
        if len(nearest := [other for other in namesakes if other.parent == path.parent] or namesakes) == 1:
            pairs[path] = nearest[0]
    return pairs


def _with_speech(
    calls: dict[Path, Call], pairs: dict[Path, Path], transcripts: dict[Path, Call], known: dict[str, Any]
) -> dict[Path, Call]:
    """Interactions, if every recording has a transcript and a rate. Otherwise words only judge classes."""
    if not all(
        path in pairs and _speaks(pairs[path]) and _takes(calls[path], known)[0].has_rate for path in calls
    ):
        return calls
    return {
        path: Call("*dl.io.pair_with_words", call.packed, transcripts[pairs[path]])
        for path, call in calls.items()
    }


def _dataset(
    files: FileSet,
    calls: dict[Path, Call],
    pairs: dict[Path, Path],
    known: dict[str, Any],
    reasons: dict[Path, str],
) -> Dataset:
    read = [(path, item) for path, call in calls.items() for item in evaluate([call], known)]
    takes = [
        replace(
            Take.of(item, path), on_its_files_clock=not files.options.get("fps"), transcript=pairs.get(path)
        )
        for (path, _), item in zip(read, as_items([item for _, item in read]), strict=True)
    ]
    for agent in filter(None, takes[0].motions):
        as_recordings([take.motions[agent] for take in takes])
    takes = [take.with_transcript(files.options.get("tier")) for take in takes]
    first = _motions(next(iter(calls.values())), known)
    titles: tuple[str | int, ...] = tuple(
        dict.fromkeys(title for motion in first for title in motion.channels)
    )
    if files.options.get("columns") or not titles or any(kind_of(path) == "table" for path in reasons):
        titles = column_titles(files)
    return Dataset(takes, list(calls.values()), files, left_out=reasons, titles=titles)


def in_workbench_terms(error: Exception | str) -> str:
    """The message, with its advice about an argument turned into advice about a control."""
    sentences = re.split(r"(?<=\.) (?=[A-Z])", str(error))
    advice = next((advice for argument, advice in _CONTROLS.items() if argument in sentences[-1]), None)
    return " ".join([*sentences[:-1], advice]) if advice and len(sentences) > 1 else str(error)
