"""A panel whose animation can be saved for slides."""

import os
import threading
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.datasets import GRID_CREDIT
from dynseg_lab.plots.slide_movie import Slide, slide_width
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.panel import Panel
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.widgets.sources import LipSource


class MoviePanel(Panel):
    """A `Panel` with buttons that save the animation of its first view into the working folder.

    Args:
        heading: The movie's title, which also names the file. The buttons never overwrite one.
    """

    def __init__(self, *arguments: Any, heading: str, **options: Any) -> None:
        self._heading, self._saver = heading, Runner()
        buttons = [controls.button(f"Save {kind}") for kind in ("MP4", "GIF")]
        for button, suffix in zip(buttons, (".mp4", ".gif"), strict=True):
            button.on_click(self.guarded(partial(self._save_in_background, suffix)))
        extras = [*options.pop("extras", ()), *buttons, self._saver]
        super().__init__(*arguments, extras=extras, **options)

    def wait(self, timeout: float | None = None) -> None:
        super().wait(timeout)
        if not getattr(self._inside, "depth", 0):
            self._saver.wait(timeout)

    def save_movie(self, path: str | os.PathLike[str], *, speed: float = 1.0) -> None:
        """Write the animation as it is now to an MP4 or GIF. It needs no browser.

        Args:
            speed: 1 is the pace of the player.
        """
        self.wait()
        self._slide(Path(path)).write(path, speed=speed)

    def _slide(self, path: Path) -> Slide:
        with self._lock:
            view = self.views[0]
            if view.animation is None:
                raise InputError("There is no animation to save yet.")
            kind = self.source.kind if isinstance(self.source, LipSource) else "own"
            credit = {"own": "", "grid": GRID_CREDIT}.get(kind, "Synthetic speaker")
            return Slide(view.root, view.animation, self._heading, slide_width(path), credit)

    def _save_in_background(self, suffix: str, _: Any) -> None:
        stem = self._heading.lower().replace(" ", "_")
        names = (f"{stem}_{number}{suffix}" if number > 1 else stem + suffix for number in count(1))
        path = next(Path.cwd() / name for name in names if not Path(name).exists())
        slide = self._slide(path)

        def work(progress: ProgressCallback, cancel: threading.Event) -> None:
            def report(done: int, total: int) -> None:
                if cancel.is_set():
                    raise InputError("it was cancelled.")
                progress(Progress("saving", done, total))

            slide.write(path, on_frame=report)

        def fail(error: Exception) -> None:
            tone = "quiet" if self._saver.cancelled else "error"
            self.status.say(f"{path.name} was not saved: {controls.describe(error)}", tone)

        self._saver.submit(work, lambda _: self.status.say(f"Saved {path}"), fail)
