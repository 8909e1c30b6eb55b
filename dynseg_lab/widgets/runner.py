"""Long work in a thread, so that the page stays alive."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import ipywidgets

from dynseg_lab.core.first_run import when_compiling
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.widgets import controls

Work = Callable[[ProgressCallback, threading.Event], Any]

_SECONDS_BETWEEN_REPORTS = 0.1


@dataclass
class _Job:
    work: Work
    done: Callable[[Any], None]
    failed: Callable[[Exception], None]
    cancel: threading.Event = field(default_factory=threading.Event)


class Runner(ipywidgets.HBox):
    """Runs one job at a time, with a progress bar and a Cancel button. The latest request wins.

    Attributes:
        cancelled: Whether the reader stopped the latest job.
    """

    def __init__(self) -> None:
        self._bar = ipywidgets.FloatProgress(min=0, max=1, layout={"width": "140px"})
        self._stage = ipywidgets.Label()
        self._button = controls.button("Cancel")
        self._button.on_click(lambda _: self.cancel())
        super().__init__([self._stage, self._bar, self._button], layout={"display": "none", "flex": "none"})
        self.add_class("dynseg-runner")
        self.cancelled = False
        self._lock = threading.Lock()
        self._latest: _Job | None = None
        self._thread: threading.Thread | None = None
        self._reported = 0.0

    @property
    def busy(self) -> bool:
        return self._thread is not None

    def submit(self, work: Work, done: Callable[[Any], None], failed: Callable[[Exception], None]) -> None:
        """Run ``work(progress, cancel)``, then ``done(result)`` or ``failed(error)``, all in the thread.

        A job that is still running is asked to stop, and its outcome is dropped. A job that the reader
        cancels is still delivered, since a cancelled fit leaves a usable model.
        """
        with self._lock:
            if self._latest is not None:
                self._latest.cancel.set()
            self._latest, self.cancelled = _Job(work, done, failed), False
            if self._thread is None:
                self._stage.value, self._bar.value = "Working", 0
                controls.set_visible(self, True)
                self._thread = threading.Thread(target=self._serve, daemon=True)
                self._thread.start()

    def cancel(self) -> None:
        """Ask the running job to stop."""
        with self._lock:
            if self._latest is not None:
                self.cancelled, self._stage.value = True, "Stopping"
                self._latest.cancel.set()

    def wait(self, timeout: float | None = None) -> None:
        """Return when no job is left, or raise TimeoutError. Inside a job's own callbacks, return at once."""
        thread = self._thread
        if thread is not None and thread is not threading.current_thread():
            thread.join(timeout)
            if thread.is_alive():
                raise TimeoutError(f"Still running after {timeout} s: {self._stage.value}")

    def _serve(self) -> None:
        job = None
        while True:
            with self._lock:
                if self._latest is job or self._latest is None:
                    self._latest = self._thread = None
                    controls.set_visible(self, False)
                    return
                job = self._latest
            self._run(job)

    def _run(self, job: _Job) -> None:
        try:
            with when_compiling(self._report_compiling):
                result = job.work(self._report, job.cancel)
                if job is self._latest:
                    job.done(result)
        except Exception as error:
            if job is self._latest:
                job.failed(error)

    def _report_compiling(self) -> None:
        if not self.cancelled:
            self._stage.value = "Compiling (first run only)"

    def _report(self, progress: Progress) -> None:
        now = time.monotonic()
        if now - self._reported >= _SECONDS_BETWEEN_REPORTS and not self.cancelled:
            self._reported = now
            self._stage.value = progress.stage[:1].upper() + progress.stage[1:]
            self._bar.value = progress.done / max(progress.total, 1)
