"""A process that fits on request: pickled arguments come on standard input, and answers leave on output."""

import os
import pickle
import re
import sys
from pathlib import Path


def peak_megabytes() -> float:
    """Linux only. ``ru_maxrss`` would include the parent's memory."""
    status = Path("/proc/self/status")
    found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def serve(name: str, n_cores: int) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a tool prints must not mix with the answers.
    if hasattr(os, "sched_setaffinity"):  # JAX obeys no other limit on its threads.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-n_cores:])
    from comparison.tools import TOOLS

    while sys.stdin.buffer.peek(1):
        arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = TOOLS[name].run(*arguments), peak_megabytes()
        except Exception as error:
            answer = f"{type(error).__name__}: {error}"
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
