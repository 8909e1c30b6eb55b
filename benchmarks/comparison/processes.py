"""Every tool runs in a process of its own, under the same limits on cores and time."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import venv
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from comparison.tools import TOOLS
from dynseg_lab import InputError

HERE = Path(__file__).resolve().parent
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class NoResult(Exception):
    """A fit failed or ran out of time. The message is what its cell shows."""


class Answer(NamedTuple):
    """A `Fit`, with the process's age in seconds when it answered and its peak memory in MB."""

    labels: np.ndarray
    seconds: float
    setup: float
    age: float
    megabytes: float


@dataclass(frozen=True)
class Limits:
    cores: int
    seconds: float
    peer_python: Path | None


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def peer_python(folder: Path) -> Path:
    """The interpreter of the environment in `folder`, which is made first if there is none."""
    python = folder.absolute() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if python.exists():
        return python
    if folder.exists():
        raise InputError(f"{folder} is not a virtual environment. Give --peers one, or a new name.")
    note(f"Installing the other tools in {folder}. This takes a few minutes, once.")
    try:
        venv.create(folder, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "-r", HERE / "requirements.txt"]
        subprocess.run(install, check=True, stdout=sys.stderr)
    except BaseException:
        shutil.rmtree(folder)  # Half an environment would pass for a whole one next time.
        raise
    return python


class Worker:
    """One tool's process. It starts with the first fit, and again after one that was stopped."""

    def __init__(self, tool: str, limits: Limits, **variables: str) -> None:
        self.tool, self._limits, self._variables = tool, limits, variables
        self._process: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def fit(self, data: list[Any], n_classes: int, seed: int = 0) -> Answer:
        if self._process is None:
            self._start()
        alarm = threading.Timer(self._limits.seconds, self._process.kill)
        asked = time.perf_counter()
        alarm.start()
        try:
            pickle.dump((data, n_classes, seed), self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._log.seek(0)
            answer = self._log.read().decode(errors="replace")[-300:] or "The process died."
            self._stop()
            if time.perf_counter() - asked >= self._limits.seconds:
                raise NoResult(f"over {self._limits.seconds:g} s") from None
        finally:
            alarm.cancel()
        if isinstance(answer, str):
            note(f"{TOOLS[self.tool].title} failed. {answer}")
            raise NoResult("fails")
        return Answer(*answer[0], time.perf_counter() - self._born, answer[1])

    def _start(self) -> None:
        python = self._limits.peer_python if TOOLS[self.tool].peer else sys.executable
        cores = str(self._limits.cores)
        environment = os.environ | dict.fromkeys(_THREAD_LIMITS, cores) | self._variables
        self._log, self._born = tempfile.TemporaryFile(), time.perf_counter()  # noqa: SIM115
        self._process = subprocess.Popen(
            [str(python), "-m", "comparison.worker", self.tool, cores],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=HERE.parent,
            env=environment,
        )

    def _stop(self) -> None:
        if self._process is not None:
            with suppress(BrokenPipeError), self._process, self._log:
                self._process.kill()
            self._process = None
