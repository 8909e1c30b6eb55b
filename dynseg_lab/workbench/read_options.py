"""The controls that say how files are read."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets

from dynseg_lab.widgets import controls
from dynseg_lab.workbench.files import FileSet
from dynseg_lab.workbench.hold_callbacks import HoldCallbacks
from dynseg_lab.workbench.markup import box
from dynseg_lab.workbench.settings import Setting, spell


class _Field(NamedTuple):
    """A keyword of the readers. `like` is a value of its type, or None for any text."""

    label: str
    like: Any
    width: int
    placeholder: str = "auto"


_FIELDS = {
    "fps": _Field("rate (fps)", 1.0, 55),
    "max_gap": _Field("fill gaps up to", 1, 50, "frames"),
    "tier": _Field("tier", None, 70),
    "labels": _Field("labels", None, 210, "a column, or {name}.TextGrid"),
    "individual": _Field("individual", None, 150, "a name, each or pair"),
    "pose": _Field("pose", None, 110, "body or arena"),
    "min_confidence": _Field("least confidence", 1.0, 55),
    "part": _Field("part", None, 110, "sheet or array"),
}
_ALWAYS = ("fps", "max_gap")


class ReadOptions(ipywidgets.HBox):
    """Calls `changed` with a keyword of the readers and its value. `columns_box` goes beside it."""

    def __init__(self, guarded: Callable[..., Any], changed: Callable[[str, Any], None]) -> None:
        self._hold_callbacks = HoldCallbacks()
        self.columns = ipywidgets.SelectMultiple(rows=9, layout={"width": "auto"})
        self.columns_box = box(
            "bench-side", controls.Note("Columns in use (Ctrl+click for several)"), self.columns
        )
        self.fields = {
            name: controls.text(field.label, placeholder=field.placeholder, width=field.width)
            for name, field in _FIELDS.items()
        }
        self.more, self._needed = controls.toggle("more"), {*_ALWAYS}
        self.more.observe(lambda _: self._arrange(), "value")
        super().__init__(
            [*self.fields.values(), self.more], layout={"flex_flow": "row wrap", "align_items": "center"}
        )

        def choose_columns(chosen: tuple[str | int, ...]) -> None:
            changed("columns", None if len(chosen) in (0, len(self.columns.options)) else list(chosen))

        self._hold_callbacks.listen(self.columns, guarded(choose_columns))
        for name, control in self.fields.items():
            self._hold_callbacks.listen(
                control, guarded(lambda text, name=name: changed(name, _parse(name, text)))
            )

    def show(self, files: FileSet | None, titles: tuple[str | int, ...], reasons: Mapping[Path, str]) -> None:
        controls.set_visible(self.columns_box, bool(titles))
        controls.set_visible(self, files is not None)
        if files is None:
            return
        with self._hold_callbacks:
            if titles != tuple(self.columns.options):
                self.columns.value = ()  # or the page would look for the old rows among the new
                self.columns.options = titles
            self.columns.value = tuple(
                title for title in files.options.get("columns", titles) if title in titles
            )
            for name, control in self.fields.items():
                control.value = spell(files.options[name]) if name in files.options else ""
        advised = [
            name for name, field in _FIELDS.items() if f"“{field.label}”" in " ".join(reasons.values())
        ]
        self._needed = {*_ALWAYS, *files.options, *advised, *["tier"] * bool(files.of_kind("words"))}
        self._arrange()

    def _arrange(self) -> None:
        """Rarer options show once they have a value, a message advises them, or "more" is ticked."""
        for name, control in self.fields.items():
            controls.set_visible(control, self.more.value or name in self._needed)


def _parse(name: str, text: str) -> Any:
    field = _FIELDS[name]
    if field.like is None:
        return text.strip() or None
    return Setting(f"“{field.label}”", (field.like,), "").parse(text, None)
