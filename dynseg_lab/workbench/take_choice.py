"""The drop-down that chooses which take a page shows."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from dynseg_lab.widgets import controls
from dynseg_lab.workbench.hold_callbacks import HoldCallbacks


class TakeChoice(ipywidgets.Dropdown):
    """Hidden while there is only one. `chosen` is called when the reader, not `offer`, changes it."""

    value: int
    options: Any

    def __init__(self, chosen: Callable[[], None], width: int = 190) -> None:
        super().__init__(options=[("", 0)], layout={"width": f"{width}px", "display": "none"})
        self.add_class("bench-take")
        self._hold_callbacks = HoldCallbacks()
        self._hold_callbacks.listen(self, lambda _: chosen())

    def offer(self, names: list[str], index: int | None = None) -> None:
        """List these, and stay at the same position if there still is one."""
        index = self.value if index is None else index
        options = tuple((f"{i + 1}. {name}", i) for i, name in enumerate(names))
        with self._hold_callbacks:
            if options != tuple(self.options):
                self.options = options
            self.value = index if index < len(names) else 0
        controls.set_visible(self, len(names) > 1)
