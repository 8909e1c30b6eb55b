"""``dynseg-lab segment``: read, fit, and write every result or none."""

import ast
import os
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dynseg_lab as dl
from dynseg_lab.cli.console import Console
from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.results import tracks
from dynseg_lab.inputs import agents_of

_MODELS = {"hds": "HDS", "gp-hsmm": "GPHSMM", "coupled": "CoupledGPHSMM"}
_RESULTS = ("segments.csv", "model.dynseg", "report.html", "rules.csv")
_AGENT_FILE = re.compile(r".+\.(motion\.\w+|words\.\w+|textgrid|eaf)", re.IGNORECASE)

Writers = dict[str, Callable[[Path], None]]


def is_interaction(path: Path) -> bool:
    return path.is_dir() and any(_AGENT_FILE.fullmatch(file.name) for file in path.iterdir())


def make_model(method: str, parameters: dict[str, Any], settings: Sequence[str]) -> Any:
    """The model for `method`, with `parameters` and then each NAME=VALUE of `settings`."""
    model = getattr(dl, _MODELS[method])(**parameters)
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals or name not in model.get_params():
            known = ", ".join(model.get_params())
            raise InputError(f"--set takes NAME=VALUE; got {setting!r}. The names for {method} are {known}.")
        with suppress(ValueError, SyntaxError):  # A bare word is a string.
            value = ast.literal_eval(value)
        model.set_params(**{name: value})
    return model


def check_destination(out: Path, files: Sequence[Path]) -> None:
    """Refuse now, rather than after a long fit, a place where the results cannot or must not go."""
    existing = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {out}: {existing} is not a writable folder. Choose another --out.")
    inputs = {file.resolve() for file in files}
    for target in (out / name for name in _RESULTS):
        if target.resolve() in inputs or target.is_dir():
            raise InputError(
                f"{target} is an input or a folder, and would be replaced. Choose another --out."
            )


@dataclass(frozen=True)
class Reading:
    """The options that say how to read the files, as they were typed."""

    columns: list[str] | None
    fps: float | None
    box: str | None
    max_gap: int | None
    tier: str | None

    def recordings(self, files: Sequence[Path], console: Console) -> list[Recording]:
        if folder := next(filter(is_interaction, files), None):
            raise InputError(
                f"{folder} is an interaction folder. Use --method coupled, or name a file in it."
            )
        with console.progress() as progress:
            progress(dl.Progress("Reading", 0, 100))
            return dl.read_recordings(files, box=self._box(), progress=progress, **self._for_tables())

    def interactions(self, folders: Sequence[Path]) -> list[Any]:
        return [dl.read_interaction(folder, tier=self.tier, **self._for_tables()) for folder in folders]

    def _for_tables(self) -> dict[str, Any]:
        columns = self.columns and [name.strip() for names in self.columns for name in names.split(",")]
        return {"columns": columns or None, "fps": self.fps, "max_gap": self.max_gap}

    def _box(self) -> list[float] | str | None:
        if self.box in (None, "frame"):
            return self.box
        try:
            return [float(number) for number in re.split(r"[,\s]+", str(self.box).strip("()[] "))]
        except ValueError:
            raise InputError(
                f"--box takes X,Y,WIDTH,HEIGHT in pixels, or 'frame'; got {self.box!r}."
            ) from None


def run(
    model: Any, data: list[Any], files: Sequence[Path], out: Path, exports: Collection[str], console: Console
) -> None:
    """Fit `model` to `data` and write the results into `out`."""
    from dynseg_lab.plots.report import describe_input, describe_result, write_report

    if "video" in exports and not getattr(data[0], "image_shape", None):
        raise InputError("--export video needs video as input.")
    for name, summary, notes in map(describe_input, data):
        console.say(f"{name}: {summary}")
        for note in notes:
            console.say(f"    {note}")
    with console.progress() as progress:
        model.fit(data, progress=progress)
        names, start_times = getattr(model, "class_names_", None), [_start_time(item) for item in data]
        write_segments = partial(dl.io.write_segments, class_names=names)
        writers: Writers = {
            "segments.csv": partial(
                write_segments, segmentations=model.segmentations_, start_times=start_times
            ),
            "model.dynseg": model.save,
            "report.html": partial(write_report, model=model, data=data),
        }
        if hasattr(model, "rules"):
            writers["rules.csv"] = partial(dl.io.write_csv, table=model.rules())
        for stem, item, found in zip(_stems(model), data, model.segmentations_, strict=True):
            writers |= _exports(exports, stem, item, found, names, files)
        with ExitStack() as drafts:  # Nothing is replaced until everything is written.
            for done, (name, write) in enumerate(writers.items()):
                progress(dl.Progress("Writing", done, len(writers)))
                write(drafts.enter_context(replacing(out / name)))
    for line in [*describe_result(model, data), *(model.explain() if hasattr(model, "explain") else ())]:
        console.say(line)
    console.say(f"Wrote {', '.join(list(writers)[:6])}{', …' * (len(writers) > 6)} to {out}")


def _exports(
    wanted: Collection[str], stem: str, item: Any, found: Any, names: Any, files: Sequence[Path]
) -> Writers:
    # A model's own names may repeat, and a tier has no other column for the class.
    numbered = [f"{label}: {name}" for label, name in enumerate(names or ())]
    tiers = partial(
        dl.io.write_segments, segmentations=found, class_names=numbered, start_times=[_start_time(item)]
    )
    writers: Writers = {}
    if "textgrid" in wanted:
        writers[f"{stem}.segments.TextGrid"] = tiers
    if "elan" in wanted:
        writers[f"{stem}.segments.eaf"] = tiers
    if "video" in wanted:
        title = re.sub(r"\[\d+:\d+\]$", "", item.name)
        source = next((file for file in files if title in (file.name, file.as_posix())), None)
        writers[f"{stem}.segments.mp4"] = partial(
            dl.plots.write_marked_movie, recording=item, segmentation=found, class_names=names, source=source
        )
    return writers


def _stems(model: Any) -> list[str]:
    """A distinct, harmless file name for each recording."""
    names = {track.position: track.recording for track in tracks(model.segmentations_)}
    stems = [re.sub(r"\.\w+(?=$|\[)|[^\w-]+", "_", name).strip("_-")[-60:] for name in names.values()]
    distinct = len({stem.lower() for stem in stems}) == len(stems)
    return stems if distinct else [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]


def _start_time(item: Any) -> float:
    motions = [agent.motion for agent in agents_of(item).values()]
    return next((motion.start_time for motion in motions if motion is not None), 0.0)
