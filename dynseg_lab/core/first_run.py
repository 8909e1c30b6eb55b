"""Saying why the first run is slow."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

COMPILING = "dynseg_lab is compiling its kernels. This takes some seconds, and later runs skip it."

_listeners: list[Callable[[], object]] = []


def announce_compiling() -> None:
    """Tell every listener that a kernel is not in the cache. With none, print that once."""
    for listener in list(_listeners) or [_print_once]:
        listener()


@functools.cache
def watch_compiling() -> None:
    """Announce each of this package's kernels that numba has to compile."""
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, compiling: Any) -> None:
            if compiling.data["dispatcher"].py_func.__module__.startswith("dynseg_lab."):
                announce_compiling()

        def on_end(self, compiling: Any) -> None:
            pass

    event.register("numba:compile", Announcer())


@contextmanager
def when_compiling(listener: Callable[[], object]) -> Iterator[None]:
    """Inside, `listener` is called before each compilation in any thread, and nothing is printed."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@functools.cache
def _print_once() -> None:
    # A notebook paints standard error like a failure.
    print(COMPILING, file=sys.stdout if "ipykernel" in sys.modules else sys.stderr, flush=True)
