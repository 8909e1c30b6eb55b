"""Data other than video: systems that switch or activities that last, whichever is worth more."""

import numpy as np

from dynseg_lab.arrays import Floats
from dynseg_lab.bouts import worth
from dynseg_lab.linear import search, switching
from dynseg_lab.linear.activities import find_activities
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.outline import SEARCH_STEPS, Outline
from dynseg_lab.linear.regime import Regime
from dynseg_lab.linear.search import Merges
from dynseg_lab.linear.settings import Settings
from dynseg_lab.linear.switching import Contest
from dynseg_lab.linear.timescale import Scale
from dynseg_lab.steps import excerpts

# Counts runs for more than the search for bouts does, since systems can gain by following every phase of a cycle.
_RUN_POWER = 0.4
# On a tie the activities win, because they also heed where a class sits.
_NEAR_ENOUGH, _FAR_AHEAD = 0.95, 1.3
# Nats per step and dimension. Below this, more lags may yet show what the quick search missed.
_CLEAR_GAIN = 0.25


def of_channels(
    merges: Merges, regime: Regime, scales: list[Scale], given: Settings, features: list[Floats]
) -> Outline:
    """The full search for systems is spared where a quick one falls far behind the activities."""
    contest = Contest(Frames(merges.frames.sequences), merges.prior, given.n_classes)
    probe = contest.departures(scales[:1])
    if activities := find_activities(given, features, regime.coarse_stride):
        labels = activities.labels_at([np.arange(0, len(x), regime.stride) for x in features])
        lasting = Labelling.of_rows(excerpts(labels, SEARCH_STEPS)).compacted()
        gain = search.gains(contest.frames, lasting, contest.prior)[0]
        clear = gain > _CLEAR_GAIN * len(contest.frames) * len(contest.prior.F)
        if clear and _worth(contest, lasting) > _FAR_AHEAD * _worth(
            contest, contest.ranked(probe)[0].labelling
        ):
            return activities.outline(given, scales[0])
    contest, best = switching.compete(contest, merges, scales, probe, with_lags=given.observation is None)
    if activities and _worth(contest, lasting) > _NEAR_ENOUGH * _worth(contest, best.labelling):
        return activities.outline(given, scales[0])
    return switching.outline_of(contest, best, merges, regime.stride)


def _worth(contest: Contest, found: Labelling) -> float:
    """By its dynamics alone, less the half a nat that each parameter gains by chance."""
    by_chance = (found.n_classes - 1) * search.n_parameters(contest.frames) / 2
    gain = search.gains(contest.frames, found, contest.prior)[0] - by_chance
    return worth(gain, found.n_runs, found.n_classes, _RUN_POWER)
