"""Giving a chain's segments new classes.

Sweeps find boundaries well, but cannot split one class and join two others. A regrouping can; it is tried in
later restarts only, and so is kept only if it ends up likelier.
"""

import numpy as np

from dynseg_lab.interaction.clustering import grow_tree
from dynseg_lab.interaction.coupling import count_links
from dynseg_lab.interaction.gibbs import Chain
from dynseg_lab.interaction.pieces import opening_shapes
from dynseg_lab.interaction.plan import Plan
from dynseg_lab.interaction.spans import Cuts


def regroup(plan: Plan, chain: Chain, restart: int, rng: np.random.Generator) -> list[Cuts] | None:
    """The chain's segments with other classes; None where there is nothing promising to try."""
    if restart == 0 or plan.random_start:
        return None
    if plan.settings.coupled:
        return _by_partner(chain, restart % 2)
    # Shapes would break up bouts by phase, and be likelier for it.
    if [pieces.style for pieces in plan.grouping.pieces] == ["shapes"]:
        return _by_shape(plan, chain.segments()[0], rng if restart > 1 else None)
    return None


def _by_shape(plan: Plan, cuts: Cuts, rng: np.random.Generator | None) -> list[Cuts] | None:
    by_chance = ((np.bincount(cuts.labels) / len(cuts.labels)) ** 2).sum()
    # Classes that mostly follow themselves are lasting activities, which shapes would break up by phase.
    if np.count_nonzero(np.diff(cuts.labels) == 0) / len(cuts.labels) > by_chance + 0.35 * (1 - by_chance):
        return None
    tree = grow_tree(opening_shapes(plan.tracks[0].features, cuts.starts, cuts.lengths))
    return [Cuts(cuts.stops, tree.labels(plan.settings.n_classes, rng))]


def _by_partner(chain: Chain, agent: int) -> list[Cuts] | None:
    """Each action takes a class that goes with the partner's, in case the partner is the clearer one."""
    from scipy.optimize import linear_sum_assignment

    cuts, rest, n_classes = chain.segments(), chain.settings.rest, chain.settings.n_classes
    own, partners = cuts[agent], chain.relink(agent, chain.views(agent), None).partners
    linked = (own.labels != rest) & (partners != rest)
    theirs = np.unique(partners[linked])
    free = np.setdiff1d(np.arange(n_classes), np.append(cuts[1 - agent].labels, rest))
    if not 0 < len(theirs) <= len(free):
        return None
    met = count_links(partners[linked], own.labels[linked], n_classes)[np.ix_(theirs, free)]
    matched = free[linear_sum_assignment(met, maximize=True)[1]]
    labels = own.labels.copy()
    labels[linked] = matched[np.searchsorted(theirs, partners[linked])]
    cuts[agent] = Cuts(own.stops, labels)
    return cuts
