"""Telling the reader's changes to a control from our own."""

import threading
from collections.abc import Callable
from typing import Any


class HoldCallbacks(threading.local):
    """Inside its ``with`` block, this thread sets controls without an echo. Other threads are still heard."""

    _depth = 0

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

    def listen(self, control: Any, respond: Callable[[Any], object]) -> None:
        """Call ``respond(value)`` when `control` changes outside a hold."""
        control.observe(lambda change: self._depth or respond(change.new), "value")
