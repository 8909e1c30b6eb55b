"""Compile every kernel into numba's cache: ``python -m dynseg_lab.course.warm_up``."""

import os
import signal
import sys
import time

import dynseg_lab as dl
from dynseg_lab.features import fit_projection


def warm_up() -> None:
    """Run each model once on a little data, the lip lessons' first."""
    clip = dl.datasets.synthetic_speaker(repeats=2)
    dl.identify(fit_projection([clip]).transform(clip.values))


if __name__ == "__main__":
    if "--background" in sys.argv:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the launcher ends us when its server stops
        if hasattr(os, "nice"):
            os.nice(10)
    started = time.perf_counter()
    warm_up()
    print(f"The kernels are ready ({time.perf_counter() - started:.0f} s).")
