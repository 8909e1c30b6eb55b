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

# Higher than in the search for bouts, since systems can gain by following every phase of a cycle.
_RUN_POWER = 0.5
# Activities win a near tie, because they also heed where a class sits.
_NEAR_ENOUGH = 0.82
# To end the search they must lead by so much, and by more the fewer nats they gain per step and dimension.
_LEAD, _LEAD_TIMES_GAIN = 1.2, 0.45


def of_channels(
    merges: Merges, regime: Regime, scales: list[Scale], given: Settings, features: list[Floats]
) -> Outline:
    """The full search for systems is spared where a quick one falls far behind the activities."""
    contest = Contest(Frames(merges.frames.sequences), merges.prior, given.n_classes)
    probe = contest.departures(scales[:1])
    if activities := find_activities(given, features, regime.coarse_stride):
        labels = activities.labels_at([np.arange(0, len(x), regime.stride) for x in features])
        lasting = Labelling.of_rows(excerpts(labels, SEARCH_STEPS)).compacted()
        gain, quick = contest.gain(lasting), contest.ranked(probe)[0]
        lead = max(_LEAD, _LEAD_TIMES_GAIN * len(contest.frames) * len(contest.prior.F) / max(gain, 1e-9))
        if _worth(contest, lasting, gain) > lead * _worth(contest, quick.labelling, quick.gain):
            return activities.outline(given, scales[0])
    contest, best = switching.compete(contest, merges, scales, probe, with_lags=given.observation is None)
    bar = _NEAR_ENOUGH * _worth(contest, best.labelling, best.gain)
    if activities and _worth(contest, lasting, contest.gain(lasting)) > bar:
        return activities.outline(given, scales[0])
    return switching.outline_of(contest, best, merges, regime.stride)


def _worth(contest: Contest, found: Labelling, gain: float) -> float:
    """Each parameter is charged the nat by which it flatters the fit, as in Akaike's criterion."""
    by_chance = (found.n_classes - 1) * search.n_parameters(contest.frames)
    return worth(gain - by_chance, found.n_runs, found.n_classes, _RUN_POWER)
