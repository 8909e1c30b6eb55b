"""Compile every kernel into numba's cache: ``python -m dynseg_lab.course.warm_up``."""

import os
import signal
import sys
import time

import dynseg_lab as dl


def warm_up() -> None:
    """Run each model once on a little data, in the order in which the lessons need them."""
    clip = dl.datasets.synthetic_speaker(repeats=2)
    model = dl.HDS(n_classes=3).fit(clip)
    model.generate(10)
    model.score(clip)
    dl.HDS(3).fit(dl.datasets.simulate_switching("gaits", 400))
    dl.linear.kalman_filter(model.systems_[0], model.systems_[0].rollout(model.first_state_, 3))
    dl.video.read_video(clip.images, box="frame")
    dl.HDS(n_classes=3, preset="paper").fit(clip)
    dl.HDS(n_classes=3, observation="learned").fit(clip).score(clip)
    games = dl.datasets.simulate_flag_games(2)
    coupled = dl.CoupledGPHSMM(n_classes=9).fit(games)
    coupled.boundary_probabilities(games)
    coupled.predict(games)
    dl.CoupledGPHSMM(n_classes=9, preset="paper", n_sweeps=2, n_restarts=1).fit(games)
    dl.GPHSMM(n_sweeps=2, n_restarts=1).fit(model.projection_.transform(clip.values))
    dl.GPHSMM(3, n_sweeps=2, n_restarts=1).fit(dl.datasets.simulate_switching("gaits", 400))


if __name__ == "__main__":
    if "--background" in sys.argv:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the launcher ends us when its server stops
        if hasattr(os, "nice"):
            os.nice(10)
    started = time.perf_counter()
    warm_up()
    print(f"The kernels are ready ({time.perf_counter() - started:.0f} s).")
