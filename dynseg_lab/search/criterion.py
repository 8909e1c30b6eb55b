"""What makes one candidate better than another."""

from collections.abc import Iterable

import numpy as np

from dynseg_lab.search import constants
from dynseg_lab.search.candidates import Candidate, Problem
from dynseg_lab.search.findings import share_of_recordings
from dynseg_lab.search.judge import Selection


def penalised_score(gain: float, n_runs: int, n_classes: int, power: float) -> float:
    """The one criterion, for a gain in likelihood over one class: gain · e^(−share · classes) / runs^power.

    Shorter runs always gain more: quickly while they still span several true ones, then hardly at all.
    Dividing by a small power of their number finds that knee, however much the steps overstate the gain.
    Each class must add a share, because no real one is quite Gaussian and on long data every split would pay.
    """
    discount = np.exp(-constants.CLASS_SHARE * n_classes) / (n_runs + n_classes) ** power
    return float(gain * discount if gain > 0 else gain)


def ranked(candidates: Iterable[Candidate], problem: Problem) -> list[Candidate]:
    """Best first. If a count was asked for, those that reach it go before all others."""

    def key(candidate: Candidate) -> tuple[int, float]:
        segments, count = candidate.segments, candidate.n_classes
        score = penalised_score(candidate.gain, len(segments), count, constants.RUN_POWER)
        if problem.video and score > 0:  # What a class gains by keeping to one clip, it owes to that face.
            shared = 1 - share_of_recordings(segments, problem.bounds, beyond_chance=True)
            score *= shared**constants.SHARING_POWER
        return min(count, problem.n_classes or 0), score

    return sorted(candidates, key=key, reverse=True)


def across_levels(found: Selection) -> float:
    score = penalised_score(found.net_gain, len(found.segments), found.n_classes, constants.LEVEL_POWER)
    return score * constants.BOUT_ADVANTAGE if found.proposer == "change points" and score > 0 else score
