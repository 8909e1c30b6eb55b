"""A Jupyter Server extension that keeps a Binder visit within its memory.

Binder's limit is for all kernels together, and a lesson's kernel lives on when the reader opens the next.
So when memory runs short, the kernel that has been idle for longest is ended. Its page says what to press.
"""

from contextlib import suppress
from typing import Any

import psutil
from jupyter_core.utils import ensure_async
from tornado.ioloop import PeriodicCallback

BUDGET = 1100 * 10**6
"""Bytes for the server and its kernels. The rest of Binder's 2 GB is room for the lesson in use to grow."""


def bytes_in_use(server: psutil.Process) -> int:
    """The memory of a process and all that it started, with shared libraries counted once. Linux only."""
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.Error):  # it has just ended
            total += process.memory_full_info().pss
    return total


def spare_kernel(kernels: dict[str, Any]) -> str | None:
    """The id of the kernel that has been idle for longest. The one used last is never spare."""
    by_last_use = sorted(kernels, key=lambda name: kernels[name].last_activity)
    return next((name for name in by_last_use[:-1] if kernels[name].execution_state == "idle"), None)


def _load_jupyter_server_extension(server: Any) -> None:
    manager = server.kernel_manager

    async def make_room() -> None:
        kernels = {name: manager.get_kernel(name) for name in manager.list_kernel_ids()}
        spare = spare_kernel({name: one for name, one in kernels.items() if hasattr(one, "last_activity")})
        if spare is not None and bytes_in_use(psutil.Process()) > BUDGET:
            server.log.info("Memory is short: ending the idle kernel %s.", spare)
            await ensure_async(manager.shutdown_kernel(spare))

    PeriodicCallback(make_room, 1000).start()


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]
