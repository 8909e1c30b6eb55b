"""The files on the command line, and the options that say how to read them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import dynseg_lab as dl
from dynseg_lab.cli.console import Console
from dynseg_lab.core.errors import InputError
from dynseg_lab.inputs import as_items
from dynseg_lab.results.takes import Take, takes_of, transcript_beside

_AGENT_FILE = re.compile(r".+\.(motion\.\w+|words\.\w+|textgrid|eaf)", re.IGNORECASE)
_FOR_INTERACTIONS = ("fps", "max_gap", "tier", "pose", "min_confidence", "part")
_FOR_RECORDINGS = (*_FOR_INTERACTIONS, "face", "labels", "individual")


def is_interaction(path: Path) -> bool:
    return path.is_dir() and any(_AGENT_FILE.fullmatch(file.name) for file in path.iterdir())


def model_file(path: Path) -> Path:
    """`path`, or the model in it if it is a folder of results."""
    return path / "model.dynseg" if path.is_dir() else path


def read_takes(
    files: Sequence[Path], options: Mapping[str, Any], coupled: bool, console: Console
) -> list[Take]:
    """Read `files` with the command's `options`, as they were typed, and say what was understood."""
    columns = [name.strip() for names in options["columns"] or () for name in names.split(",")] or None
    if coupled:
        if other := next(
            (n for n in (*_FOR_RECORDINGS, "box") if n not in _FOR_INTERACTIONS and options[n]), None
        ):
            raise InputError(
                f"--{other} does not apply to two agents. Leave it out, or choose another --method."
            )
        chosen = {name: options[name] for name in _FOR_INTERACTIONS}
        takes = [Take.of(dl.read_interaction(path, columns=columns, **chosen), path) for path in files]
    else:
        if folder := next(filter(is_interaction, files), None):
            raise InputError(
                f"{folder} is an interaction folder. Use --method coupled, or name a file in it."
            )
        # A pattern such as clips/* also brings the transcripts, which are found again beside their clips.
        transcripts = set(map(transcript_beside, files))
        files = [file for file in files if file not in transcripts]
        chosen = {name: options[name] for name in _FOR_RECORDINGS}
        with console.progress() as progress:
            progress(dl.Progress("Reading", 0, 100))
            read = dl.read_recordings(
                files, columns=columns, box=_box(options["box"]), progress=progress, **chosen
            )
        takes = [
            replace(take.with_transcript(tier=options["tier"]), on_its_files_clock=options["fps"] is None)
            for take in takes_of(as_items(read), files)
        ]
    for take in takes:
        console.say(f"{take.name}: {take.contents}")
        for note in take.notes:
            console.say(f"    {note}")
    return takes


def _box(text: str | None) -> list[float] | str | None:
    if text is None or text == "frame":
        return text
    try:
        return [float(number) for number in re.split(r"[,\s]+", text.strip("()[] "))]
    except ValueError:
        raise InputError(f"--box takes X,Y,WIDTH,HEIGHT in pixels, or 'frame'; got {text!r}.") from None
