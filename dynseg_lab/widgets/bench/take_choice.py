"""The drop-down that chooses which take a page shows."""

from collections.abc import Callable

import ipywidgets

from dynseg_lab.widgets import controls


class TakeChoice(ipywidgets.Dropdown):
    """Hidden while there is only one. `chosen` is called when the reader, not `offer`, changes it."""

    def __init__(self, chosen: Callable[[], None], width: int = 190) -> None:
        super().__init__(options=[("", 0)], layout={"width": f"{width}px", "display": "none"})
        self.add_class("bench-take")
        self._offering = False
        self.observe(lambda _: self._offering or chosen(), "value")

    def offer(self, names: list[str], index: int | None = None) -> None:
        """List these, and stay at the same position if there still is one."""
        index = self.value if index is None else index
        self._offering = True
        try:
            options = tuple((f"{i + 1}. {name}", i) for i, name in enumerate(names))
            if options != tuple(self.options):
                self.options = options
            self.value = index if index < len(names) else 0
        finally:
            self._offering = False
        controls.set_visible(self, len(names) > 1)
