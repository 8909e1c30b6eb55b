"""Data other than video: systems that switch or activities that last, whichever is worth more."""

import numpy as np

from dynseg_lab.bouts import worth
from dynseg_lab.core.arrays import Floats
from dynseg_lab.features.steps import excerpts
from dynseg_lab.linear import search, switching
from dynseg_lab.linear.activities import find_activities
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.outline import Outline, search_steps
from dynseg_lab.linear.regime import Regime
from dynseg_lab.linear.search import Merges
from dynseg_lab.linear.settings import Settings
from dynseg_lab.linear.switching import Candidate, Contest
from dynseg_lab.linear.timescale import Scale
from dynseg_lab.metrics import purity

# Higher than in the search for bouts, since systems can gain by following every phase of a cycle.
_RUN_POWER = 0.5
_FURTHER_CLASS_SHARE = 0.03
_MOST_LAGS, _LARGEST_STATE = 3, 24
_MERGED_SCALES = 3
_AGREEMENT = 0.95
# The share of the systems' worth that activities need. It is under 1 because they also heed where a
# class sits, unless further lags gained nothing: that shows the systems to be a true account of the data.
_NEAR_ENOUGH, _AGAINST_TRUE_SYSTEMS = 0.72, 1.1
_SMALL_LEAD, _LARGE_LEAD = 1.2, 2.2
_LITTLE_GAIN = 0.3  # nats per step and dimension
_ALMOST_WHITE = 0.35


def of_channels(
    merges: Merges, regime: Regime, scales: list[Scale], given: Settings, features: list[Floats]
) -> Outline:
    """The full search for systems is spared where a quick one loses clearly, or finds the same."""
    contest, n = Contest(Frames(merges.sequences), merges.prior, given.n_classes), len(merges.prior.F)
    entered, agreed = contest.entered(contest.departures(scales[:1])), False
    if activities := find_activities(given, features, regime.coarse_stride):
        labels = activities.labels_at([np.arange(0, len(x), regime.stride) for x in features])
        lasting = Labelling.of_rows(excerpts(labels, search_steps(n))).compacted()
        quick = max(entered, key=lambda one: one.merit)
        if _clear_lead(contest, lasting, quick):
            return activities.outline(given, scales[0])
        pair = lasting.row_labels(), quick.labelling.row_labels()
        agreed = min(purity(*pair), purity(*pair[::-1])) > _AGREEMENT
    if not agreed:
        drafts = contest.departures(scales[1:]) + merges.drafts(scales[:_MERGED_SCALES], given.n_classes)
        entered += contest.entered(drafts)
    most_lags = 1 if given.observation else min(_MOST_LAGS, _LARGEST_STATE // n)
    contest, best = switching.compete(contest, scales, entered, most_lags)
    needed = _AGAINST_TRUE_SYSTEMS if contest.frames.lags == 1 < most_lags else _NEAR_ENOUGH
    bar = needed * _worth(contest, best.labelling, best.gain)
    if activities and _worth(contest, lasting, contest.gain(lasting)) > bar:
        return activities.outline(given, scales[0])
    return switching.outline_of(contest, best, merges, regime.stride)


def _clear_lead(contest: Contest, lasting: Labelling, quick: Candidate) -> bool:
    """Whether the activities lead by more than a better search could make up.

    A small lead will not do if they gain little, which more lags may beat, or if their errors are almost
    white, as in a rough draft of true systems.
    """
    gain, values = contest.gain(lasting), len(contest.frames) * len(contest.prior.F)
    ours, theirs = _worth(contest, lasting, gain), _worth(contest, quick.labelling, quick.gain)
    return ours > _LARGE_LEAD * theirs or (
        ours > _SMALL_LEAD * theirs
        and gain > _LITTLE_GAIN * values
        and float(np.median(contest.error_correlations(lasting))) > _ALMOST_WHITE
    )


def _worth(contest: Contest, found: Labelling, gain: float) -> float:
    """Each parameter is charged the nat by which it flatters the fit, as in Akaike's criterion."""
    by_chance = (found.n_classes - 1) * search.n_parameters(contest.frames)
    # With a free count, activities could win by sheer number, naming each place or heading in turn.
    dearer = np.exp(-_FURTHER_CLASS_SHARE * found.n_classes)
    return float(dearer * worth(gain - by_chance, found.n_runs, found.n_classes, _RUN_POWER))
