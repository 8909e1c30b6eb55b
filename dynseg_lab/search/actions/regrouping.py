"""Giving a chain's segments new classes.

Sweeps find boundaries well, but cannot split one class and join two others. A regrouping can; it is tried in
later restarts only, and so is kept only if it ends up likelier.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.interaction.coupling import count_links
from dynseg_lab.interaction.gibbs import GibbsSampler


def by_partner(sampler: GibbsSampler, agent: int) -> list[Segmentation] | None:
    """Each action takes a class that goes with the partner's, in case the partner is the clearer one."""
    segments, rest, n_classes = sampler.segments(), sampler.given.rest, sampler.given.n_classes
    own, partners = segments[agent], sampler.redraw_lags(agent, None)[1]
    linked = (own.labels != rest) & (partners != rest)
    theirs = np.unique(partners[linked])
    free = np.setdiff1d(np.arange(n_classes), np.append(segments[1 - agent].labels, rest))
    if not 0 < len(theirs) <= len(free):
        return None
    met = count_links(partners[linked], own.labels[linked], n_classes)[np.ix_(theirs, free)]
    matched = free[linear_sum_assignment(met, maximize=True)[1]]
    labels = own.labels.copy()
    labels[linked] = matched[np.searchsorted(theirs, partners[linked])]
    segments[agent] = Segmentation(own.stops, labels)
    return segments


def agree(sampler: GibbsSampler) -> bool:
    """Whether each agent's actions are in the classes that the partner's would give them."""
    for agent, own in enumerate(sampler.segments()):
        partners, acting = sampler.redraw_lags(agent, None)[1], own.labels != sampler.given.rest
        linked = acting & (partners != sampler.given.rest)
        met = count_links(own.labels[linked], partners[linked], sampler.given.n_classes) > 0
        if 2 * linked.sum() < acting.sum() or max(met.sum(axis=0).max(), met.sum(axis=1).max()) > 1:
            return False
    return True
