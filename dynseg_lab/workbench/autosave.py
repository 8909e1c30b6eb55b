"""Saving in the background. Each workbench writes files of its own, so two can never overwrite each other."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from dynseg_lab.workbench.project import Project
from dynseg_lab.workbench.project_file import SUFFIX, write_project
from dynseg_lab.workbench.store import Store

# One for the process: a cell that is run again waits for its predecessor's saves, and so does Python's exit.
_WRITER = ThreadPoolExecutor(1, "dynseg-autosave")


def wait_for_saves(timeout: float | None = None) -> None:
    _WRITER.submit(lambda: None).result(timeout)


class Autosave:
    """`save` returns at once. Of the projects that wait for one file, only the latest is written.

    Args:
        report: Called in the background after each write, with None or its error.

    Attributes:
        path: The file that is being written to.
    """

    def __init__(self, store: Store, report: Callable[[Exception | None], None]) -> None:
        self._store, self._report = store, report
        self._waiting: dict[Path, Project] = {}
        self.start_anew()

    def start_anew(self, like: Project | None = None) -> None:
        """Leave the present file as it is. The next is made once there is work that differs from `like`."""
        name = f"{time.strftime('%Y-%m-%d_%H.%M.%S')}_{secrets.token_hex(3)}{SUFFIX}"
        self.path, self._last, self._has_begun = self._store.folder / "projects" / name, like, False

    def finish(self) -> None:
        """Leave the present file as it was before other data was chosen, and go on in a new one."""
        if self._has_begun and self._last is not None:
            self.save(replace(self._last, trying=None))
        self.start_anew(like=self._last and Project.blank())

    def save(self, project: Project) -> None:
        unchanged = self._last is not None and vars(project) == vars(self._last)
        if not unchanged and (self._last is not None or project.holds_work):
            self._last, self._has_begun, self._waiting[self.path] = project, True, project
            _WRITER.submit(self._write, self.path)

    def _write(self, path: Path) -> None:
        if (project := self._waiting.pop(path, None)) is None:
            return
        try:
            write_project(path, project, self._store)
        except Exception as error:
            self._last = Project.blank()  # so that the next chance is taken
            self._report(error)
        else:
            self._report(None)
