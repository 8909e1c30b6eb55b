"""The row that downloads the project, and opens an earlier or a new one."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

from dynseg_lab.plots.lanes import shortened
from dynseg_lab.widgets import controls
from dynseg_lab.workbench.hold_callbacks import HoldCallbacks
from dynseg_lab.workbench.project import Project
from dynseg_lab.workbench.project_file import SUFFIX, SavedProject, write_project
from dynseg_lab.workbench.store import Store
from dynseg_lab.workbench.transfer import Downloads

_NONE = ("Earlier work…", None)
_MOST_LISTED = 100


class ProjectBar(ipywidgets.HBox):
    """`project` gives the present one."""

    def __init__(
        self,
        store: Store,
        guarded: Callable[..., Any],
        project: Callable[[], Project],
        open_project: Callable[[Path], None],
        new_project: Callable[[], None],
    ) -> None:
        self._store, self._project, self._hold_callbacks = store, project, HoldCallbacks()
        self._scratch = tempfile.TemporaryDirectory(prefix="dynseg-project-")
        self.earlier = ipywidgets.Dropdown(options=[_NONE], layout={"width": "250px"}).add_class(
            "bench-earlier"
        )
        self._hold_callbacks.listen(self.earlier, guarded(lambda path: open_project(path) if path else None))
        download, new = (
            Downloads(),
            controls.button("New project", tooltip="This one stays under Earlier work"),
        )
        download.offer({"Download project": self._pack})
        new.on_click(guarded(lambda _: new_project()))
        hint = controls.Note("The download holds your files and all your work. Upload it to go on elsewhere.")
        super().__init__([self.earlier, new, download, hint.add_class("soft")])
        self.add_class("bench-projects")

    def offer(self, saved: list[SavedProject]) -> None:
        options = (
            _NONE,
            *((f"{one.when} · {shortened(one.title, 70)}", one.path) for one in saved[:_MOST_LISTED]),
        )
        with self._hold_callbacks:
            if options != self.earlier.options:
                self.earlier.options = options
            self.earlier.index = 0

    def _pack(self) -> Path:
        project = self._project()
        name = re.sub(r"\W+", "_", project.title.split(",")[0]).strip("_")[:50] or "workbench"
        write_project(path := Path(self._scratch.name, name + SUFFIX), project, self._store, with_data=True)
        return path
