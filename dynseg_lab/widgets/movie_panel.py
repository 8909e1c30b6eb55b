"""A panel whose animation can be saved for slides."""

import os
import threading
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.plots.slide_movie import Slide, slide_width
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.panel import Panel
from dynseg_lab.widgets.runner import Runner


class MoviePanel(Panel):
    """A `Panel` with buttons that save the animation of its first view into the working folder.

    Args:
        heading: The movie's title, which also names the file. The buttons never overwrite one.
    """

    def __init__(self, *arguments: Any, heading: str, **options: Any) -> None:
        # A runner for each kind of file, since a runner drops its job when it is given another.
        self._heading, self._savers = heading, {"mp4": Runner(), "gif": Runner()}
        self._reports: list[str] = []
        buttons = [controls.button(f"Save {kind.upper()}") for kind in self._savers]
        for button, kind in zip(buttons, self._savers, strict=True):
            button.on_click(self.guarded(partial(self._save_in_background, kind)))
        extras = [*options.pop("extras", ()), *buttons, *self._savers.values()]
        super().__init__(*arguments, extras=extras, **options)

    def wait(self, timeout: float | None = None) -> None:
        super().wait(timeout)
        if not getattr(self._inside, "depth", 0):
            for saver in self._savers.values():
                saver.wait(timeout)

    def save_movie(self, path: str | os.PathLike[str], *, speed: float = 1.0) -> None:
        """Write the animation as it is now to an MP4 or GIF. It needs no browser.

        Args:
            speed: 1 is the pace of the player, at the speed chosen there.
        """
        self.wait()
        self._slide(Path(path)).write(path, speed=speed * self.views[0].speed)

    def _slide(self, path: Path) -> Slide:
        with self._lock:
            view = self.views[0]
            if view.animation is None or self._shown is None:
                raise InputError("There is no animation to save yet.")
            return Slide(view.root, view.animation, self._heading, slide_width(path), self._shown.credit)

    def _save_in_background(self, kind: str, _: Any) -> None:
        stem, saver = self._heading.lower().replace(" ", "_"), self._savers[kind]
        names = (f"{stem}_{number}.{kind}" if number > 1 else f"{stem}.{kind}" for number in count(1))
        path = next(Path.cwd() / name for name in names if not Path(name).exists())
        slide, speed = self._slide(path), self.views[0].speed
        if saver.busy:
            self.status.say(f"The last {kind.upper()} is still being saved. Press again when it is done.")
            return
        if not any(other.busy for other in self._savers.values()):
            self._reports = []

        def work(progress: ProgressCallback, cancel: threading.Event) -> None:
            def report(done: int, total: int) -> None:
                if cancel.is_set():
                    raise InputError("it was cancelled.")
                progress(Progress("saving", done, total))

            slide.write(path, speed=speed, on_frame=report)

        def tell(report: str, tone: str = "plain") -> None:
            with self._lock:
                self._reports.append(report)
                self.status.say("\n".join(self._reports), tone)

        def fail(error: Exception) -> None:
            tell(
                f"{path.name} was not saved: {controls.describe(error)}",
                "quiet" if saver.cancelled else "error",
            )

        saver.submit(work, lambda _: tell(f"Saved {path}"), fail)
