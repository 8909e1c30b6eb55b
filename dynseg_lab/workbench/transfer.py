"""Widgets with a script of their own: to film, list files, download and copy."""

import itertools
import threading
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import page_module

_STATIC = Path(__file__).resolve().parent / "static"
_PIECE = 4_000_000


class Camera(anywidget.AnyWidget):
    """Records a video and hands it to the `Upload` that shares its parent, as if the reader had chosen it.

    The browser keeps each take until its name is among `received`, so none is lost with the kernel.
    """

    _esm = page_module(str(_STATIC / "camera"))
    _css = (_STATIC / "workbench.css").read_text("utf-8")
    received: Any = traitlets.List().tag(sync=True)


class FileList(anywidget.AnyWidget):
    """Shows `rows` of name, line, notes, problem and key. One with a key has a button to `remove` it."""

    _esm = page_module(str(_STATIC / "file_list"))
    rows: Any = traitlets.List().tag(sync=True)

    def __init__(self, remove: Callable[[str], None]) -> None:
        super().__init__()
        self.on_msg(lambda _, message, __: remove(message["key"]))


class CodeBox(anywidget.AnyWidget):
    """Text with a button that copies it."""

    _esm = page_module(str(_STATIC / "code_box"))
    code = traitlets.Unicode().tag(sync=True)


class Downloads(anywidget.AnyWidget):
    """A button per file, which saves it on the reader's computer through the kernel's own connection."""

    _esm = page_module(str(_STATIC / "downloads"))
    labels: Any = traitlets.List().tag(sync=True)
    stale = traitlets.Bool(False).tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self.files: Mapping[str, Callable[[], Path]] = {}
        self._under_way: dict[int, Path] = {}
        self._keys = itertools.count()
        self.on_msg(self._answer)

    def offer(self, files: Mapping[str, Callable[[], Path]]) -> None:
        """Show these labels. Each call makes or finds its file. A download that is under way goes on."""
        self.files, self.labels = files, list(files)

    def _answer(self, _: Any, request: dict[str, Any], __: Any) -> None:
        if "label" in request:  # making a file may take a while
            threading.Thread(target=partial(self._reply, self._begin, request), daemon=True).start()
        else:
            self._reply(self._piece, request)

    def _reply(
        self, answer: Callable[..., tuple[dict[str, Any], list[bytes]]], request: dict[str, Any]
    ) -> None:
        try:
            content, buffers = answer(request)
        except Exception as error:
            content, buffers = {"error": controls.describe(error)}, []
        self.send({"ticket": request["ticket"], **content}, buffers)

    def _begin(self, request: dict[str, Any]) -> tuple[dict[str, Any], list[bytes]]:
        key = next(self._keys)
        path = self._under_way[key] = self.files[request["label"]]()
        return {"key": key, "name": path.name, "size": path.stat().st_size}, []

    def _piece(self, request: dict[str, Any]) -> tuple[dict[str, Any], list[bytes]]:
        with self._under_way[request["key"]].open("rb") as file:
            file.seek(request["offset"])
            return {}, [file.read(_PIECE)]
