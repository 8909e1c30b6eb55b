"""A button that copies the reader's files to the kernel's machine."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from dynseg_lab.widgets.live_view import page_module

MAX_UPLOAD_BYTES = 2_000_000_000


class Upload(anywidget.AnyWidget):
    """Takes files of any size in pieces. (``ipywidgets.FileUpload`` drops the connection above 10 MB.)

    Args:
        label: On the button.
        received: Called with the paths of the copies, which keep their names and last as long as the widget.
        accept: File types to offer, as in HTML: ``"video/*,.csv"``.
    """

    _esm = page_module("upload")
    label = traitlets.Unicode().tag(sync=True)
    accept = traitlets.Unicode().tag(sync=True)
    limit = traitlets.Int(MAX_UPLOAD_BYTES).tag(sync=True)

    def __init__(self, label: str, received: Callable[[list[Path]], None], *, accept: str = "") -> None:
        super().__init__(label=label, accept=accept)
        self._received = received
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._paths: list[Path] = []
        self.on_msg(self._take_piece)

    def _take_piece(self, _: Any, piece: dict[str, Any], buffers: list[memoryview]) -> None:
        try:
            if piece["offset"] == 0:
                self._folder = self._folder or tempfile.TemporaryDirectory(prefix="dynseg-upload-")
                path = Path(tempfile.mkdtemp(dir=self._folder.name)) / Path(piece["name"]).name
                self._paths = [*self._paths[: piece["file"]], path]
            with self._paths[-1].open("ab") as file:
                file.writelines(buffers)
        except OSError as error:
            self.send({"error": f"Cannot store {piece['name']}: {error.strerror}."})
            return
        self.send({})
        if piece["last"]:
            self._received(self._paths)
