"""Where a panel's recordings come from: the caller, or the control that switches among kinds of lips."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import ipywidgets
import traitlets

import dynseg_lab as dl
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_choice, check_count
from dynseg_lab.core.fitting import ProgressCallback
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.wording import counted
from dynseg_lab.features import Projection, fit_projection
from dynseg_lab.inputs import Data, as_recordings
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.widgets.upload import Upload

MOST_PLAYED_FRAMES = 1500
"""A lesson sends no more recorded frames than this to the page: 9 MB."""

_KINDS = {
    "Synthetic /matsui/": "matsui",
    "Synthetic /mamamama/": "mamamama",
    "Real GRID clips": "grid",
    "Your own video": "own",
}


class Source(ipywidgets.HBox):
    """Recordings under a caption. Every panel that is given a source follows its `recordings`."""

    # Any, because a List trait would compare old and new recordings.
    recordings: Any = traitlets.Any()

    @property
    def credit(self) -> str:
        """The small print for a movie of these recordings."""
        return ""

    def __init__(self, recordings: list[Recording], caption: str = "") -> None:
        self.caption, self.runner = controls.Note(caption or _list(recordings), "quiet"), Runner()
        self.caption.layout.min_width = "400px"
        layout = {"align_items": "center", "flex_flow": "row wrap"}
        super().__init__([self.caption], recordings=recordings, layout=layout)


class LipSource(Source):
    """One switch for a whole lesson: the synthetic speaker, real GRID clips, or the reader's own video.

    Pass it to any lip widget in place of data. Each shows the switch, and all follow it. Clips load in the
    background; if that fails, the message appears beside the switch and the earlier lips stay.

    Args:
        kind: ``"matsui"`` or ``"mamamama"``, what the synthetic speaker says at first.
        n_clips: How many GRID clips to load.

    Attributes:
        recordings: The lips in use, as a list of ``Recording``.
        kind: Which they are: ``"matsui"``, ``"mamamama"``, ``"grid"`` or ``"own"``.
        paths: Their video files; none for the synthetic speaker.
        switch: The drop-down.

    Example:
        >>> lips = LipSource()
        >>> panel = dl.widgets.delta_slider(lips)
    """

    def __init__(self, kind: str = "matsui", *, n_clips: int = 6) -> None:
        check_choice("kind", kind, ("matsui", "mamamama"))
        check_count("n_clips", n_clips)
        self.kind, self._n_clips = kind, n_clips
        self.paths: list[Path] = []
        self._chosen: list[Path] = []
        recordings = [dl.datasets.synthetic_speaker(kind)]
        super().__init__(recordings, self._in_use(recordings))
        self.switch = controls.choice("Lips", _KINDS, kind)
        self.switch.observe(self._switched, "value")
        path = controls.text("or path", placeholder="talk.mp4", width=110)
        path.observe(lambda change: self._typed(change.new), "value")
        self._cropped = controls.toggle(
            "lips only", tooltip="The video shows just the mouth: look for no face."
        )
        self._cropped.observe(lambda _: self.use_videos(self._chosen) if self._chosen else None, "value")
        self._own = controls.row(
            Upload("Upload video", self.use_videos, accept="video/*,.mpg"), path, self._cropped
        )
        controls.set_visible(self._own, False)
        self.children = (self.switch, self._own, self.caption, self.runner)

    @property
    def credit(self) -> str:
        return {"own": "", "grid": dl.datasets.GRID_CREDIT}.get(self.kind, "Synthetic speaker")

    def use_videos(self, paths: list[Any]) -> None:
        """Switch to these video files."""
        self._chosen = [Path(path).expanduser() for path in paths]
        if self.switch.value == "own":
            self._load("own", self._chosen)
        self.switch.value = "own"

    def _typed(self, text: str) -> None:
        # Windows copies a path in double quotes, and a Mac in single ones.
        if path := text.strip(" \t\"'“”‘’"):
            self.use_videos([path])

    def _switched(self, change: Any) -> None:
        controls.set_visible(self._own, change.new == "own")
        if change.new != "own":
            self._load(change.new, [])
        elif self._chosen:
            self._load("own", self._chosen)
        else:
            self.runner.cancel()
            self.caption.say(f"Still in use: {self._in_use()}", "quiet")

    def _load(self, kind: str, paths: list[Path]) -> None:
        def read(progress: ProgressCallback, cancel: threading.Event) -> tuple[list[Recording], list[Path]]:
            def report(step: Any) -> None:
                if cancel.is_set():
                    raise InputError("Loading was cancelled.")
                progress(step)

            if kind == "grid":
                files = dl.datasets.grid_paths(self._n_clips)
                return dl.datasets.load_grid(self._n_clips, progress=report), files
            if kind == "own":
                box = "frame" if self._cropped.value else None
                return require_video(dl.read_recordings(paths, box=box, max_gap=0, progress=report)), paths
            return [dl.datasets.synthetic_speaker(kind)], []

        def use(loaded: tuple[list[Recording], list[Path]]) -> None:
            recordings, self.paths = loaded
            self.kind = kind
            self.caption.say(self._in_use(recordings), "quiet")
            self.recordings = recordings

        def fail(error: Exception) -> None:
            message = controls.describe(error)
            if 'box="frame"' in message:
                message = f"{message.partition('. ')[0]}. If it shows just the mouth, tick “lips only”."
            self.caption.say(f"{message} Still in use: {self._in_use()}", "error")

        self.runner.submit(read, use, fail)

    def _in_use(self, recordings: list[Recording] | None = None) -> str:
        recordings = recordings or self.recordings
        if self.kind == "own":
            # The reader's notes, less what they say about options that a lesson does not have.
            notes = [note.partition(". Pick")[0].rstrip(".") + "." for note in recordings[0].notes]
            return " ".join(
                [_list(recordings), *(note for note in notes if not note.startswith("Mouth found"))]
            )
        if self.kind == "grid":
            return f"{counted(len(recordings), 'clip')} from the {dl.datasets.GRID_CREDIT}"
        return f"Synthetic speaker, drawn and not filmed: /{self.kind}/ three times."


def as_source(data: "Data | Source | None", kind: str = "matsui") -> Source:
    """A source for whatever a widget was given. None gives a `LipSource` that starts at `kind`."""
    if data is None:
        return LipSource(kind)
    return data if isinstance(data, Source) else Source(as_recordings(data))


def require_video(recordings: list[Recording]) -> list[Recording]:
    """The checked recordings, if they are images."""
    recordings = as_recordings(recordings)
    if recordings[0].image_shape is None:
        first = recordings[0]
        raise InputError(
            f"{first.name} holds {counted(first.n_channels, 'channel')}, and this view needs a video."
        )
    return recordings


def features_of(recordings: list[Recording], n_components: int) -> tuple[Projection, list[Floats]]:
    """The PCA of these recordings and their features, remembered so that no slider waits for it."""
    return _features_of(tuple(recordings), n_components)


@lru_cache(maxsize=4)
def _features_of(recordings: tuple[Recording, ...], n_components: int) -> tuple[Projection, list[Floats]]:
    projection = fit_projection(recordings, n_components)
    return projection, [projection.transform(recording.values) for recording in recordings]


def _list(recordings: list[Recording]) -> str:
    others = f" and {len(recordings) - 1} more" if len(recordings) > 1 else ""
    return f"{recordings[0].name}{others}: {sum(map(len, recordings)):,} frames."
