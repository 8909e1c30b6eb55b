"""What only the browser can do: film, download and copy."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from dynseg_lab.widgets.live_view import page_module

_STATIC = Path(__file__).resolve().parent / "static"
_PIECE = 4_000_000


class Camera(anywidget.AnyWidget):
    """Records a video and hands it to the `Upload` that shares its parent, as if the reader had chosen it."""

    _esm = page_module(str(_STATIC / "camera"))
    _css = (_STATIC / "workbench.css").read_text("utf-8")


class CodeBox(anywidget.AnyWidget):
    """Text with a button that copies it."""

    _esm = page_module(str(_STATIC / "code_box"))
    code = traitlets.Unicode().tag(sync=True)


class Downloads(anywidget.AnyWidget):
    """A button per file, which saves it on the reader's computer through the kernel's own connection."""

    _esm = page_module(str(_STATIC / "downloads"))
    files: Any = traitlets.List().tag(sync=True)
    stale = traitlets.Bool(False).tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self._paths: dict[str, Path] = {}
        self.on_msg(self._send_piece)

    def offer(self, paths: dict[str, Path]) -> None:
        """Show these files under these labels. A download that is under way goes on."""
        self._paths |= {str(path): path for path in paths.values()}
        self.files = [
            {"label": label, "name": path.name, "key": str(path), "size": path.stat().st_size}
            for label, path in paths.items()
        ]

    def _send_piece(self, _: Any, request: dict[str, Any], __: Any) -> None:
        path = self._paths[request["key"]]
        try:
            with path.open("rb") as file:
                file.seek(request["offset"])
                self.send({"ticket": request["ticket"]}, [file.read(_PIECE)])
        except OSError as error:
            self.send({"ticket": request["ticket"], "error": f"Cannot read {path}: {error.strerror}."})
