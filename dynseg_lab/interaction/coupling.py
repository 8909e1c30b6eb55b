"""How an action depends on what the partner does a little earlier or later (equations 12 and 20)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.interaction.settings import Settings
from dynseg_lab.interaction.spans import Cuts, recording_of

_MOST_SEGMENTS_FOR_LAGS = 400


class PartnerView:
    """The partner's class at any step plus a lag. Past a recording's ends, its first or last class holds."""

    def __init__(self, partner: Cuts, bounds: Ints, max_lag: int) -> None:
        steps = np.arange(bounds[-1])
        repeats = np.ones(len(steps), np.int64)
        repeats[bounds[:-1]] += max_lag
        repeats[bounds[1:] - 1] += max_lag
        self.padded = np.repeat(partner.frame_labels, repeats)
        self.windows = steps + 2 * max_lag * recording_of(steps, bounds)
        self.n_lags = 2 * max_lag + 1

    def around_ends(self, cuts: Cuts) -> Ints:
        """(segments, lags) the partner's class at each segment's last step plus each lag."""
        return sliding_window_view(self.padded, self.n_lags)[self.windows[cuts.stops - 1]]


@dataclass(frozen=True, eq=False)
class Coupling:
    """A segment of class c ending at t is weighed by Σ_d lags[c, d] · factors[c, partner's class at t + d].

    Attributes:
        lags: (C, 2D + 1) the probability of each lag from −D to D.
        factors: (C, C).
    """

    lags: Floats
    factors: Floats

    def end_scores(self, view: PartnerView, classes: Ints) -> Floats:
        """The (T, len(classes)) log weights, with the lag summed out."""
        scores = np.zeros((len(view.windows), len(classes)))
        for column, c in enumerate(classes):
            if (self.factors[c] != 1).any():
                first, last = np.flatnonzero(self.lags[c])[[0, -1]]
                mixed = np.correlate(self.factors[c][view.padded[first:]], self.lags[c, first : last + 1])
                scores[:, column] = np.log(mixed[view.windows])
        return scores

    def draw_lags(self, labels: Ints, seen: Ints, rng: np.random.Generator | None) -> Ints:
        """For each segment a column of `seen`, drawn from its posterior; the likeliest without `rng`."""
        weights = self.lags[labels] * self.factors[labels[:, None], seen]
        if rng is None:
            return weights.round(12).argmax(axis=1)
        running = np.cumsum(weights, axis=1)
        return (running <= rng.random((len(labels), 1)) * running[:, -1:]).sum(axis=1)


def count_links(labels: Ints, partners: Ints, n_classes: int) -> Floats:
    """(C, C) how often each own class met each class of the partner."""
    return np.bincount(labels * n_classes + partners, minlength=n_classes**2).reshape(n_classes, -1) * 1.0


def given_partner(links: Floats, prior: float) -> Floats:
    """Equation 20: [c, p] is the probability of own class c when the partner's is p."""
    return (links + prior) / (links.sum(axis=0) + len(links) * prior)


def paper_coupling(links: Floats, settings: Settings) -> Coupling:
    """Lags centred on zero, for all classes alike."""
    centres = np.full(settings.n_classes, settings.max_lag)
    lags = _normal_lags(centres, np.full(len(centres), settings.max_lag / 2), 2 * settings.max_lag + 1)
    return Coupling(lags, given_partner(links, settings.coupling_prior))


def learned_coupling(links: Floats, lags: Floats, shares: Floats, settings: Settings) -> Coupling:
    """Equation 20 as a likelihood ratio, so that a partner who tells nothing changes nothing.

    `shares` is the part of the time that the partner spends in each class. Rest answers nothing.
    """
    prior = settings.coupling_prior * settings.n_classes
    factors = (links / np.maximum(shares, 1e-3) + prior) / (links.sum(axis=1, keepdims=True) + prior)
    if settings.rest >= 0:
        factors[settings.rest] = 1
    return Coupling(lags, factors)


def find_lags(labels: Ints, seen: Ints, shares: Floats, rest: int) -> tuple[Floats, Bools]:
    """For each class, a normal law over the lags at which it says most about the partner's class.

    A class takes the lags of the agent as a whole unless its own are clearly better. Also returns whether
    each class says anything at all.
    """
    n_classes, n_lags = len(shares), seen.shape[1]
    active = np.flatnonzero(labels != rest)
    active = active[:: len(active) // _MOST_SEGMENTS_FOR_LAGS + 1]
    classes, rows = np.unique(labels[active], return_inverse=True)
    cells = (rows[:, None] * n_lags + np.arange(n_lags)) * n_classes + seen[active]
    met = np.bincount(cells.ravel(), minlength=len(classes) * n_lags * n_classes)
    met, base = met.reshape(len(classes), n_lags, n_classes), np.maximum(shares, 1e-3)
    # The log Bayes factor of "this class has its own partners" (Dirichlet) against "partners come by chance".
    terms = np.cumsum(np.log1p(np.append(0, np.arange(len(active)))[:, None] / base), axis=0)
    log_factorials = np.cumsum(np.log(np.arange(len(active) + 1).clip(1)))
    evidence = terms[met, np.arange(n_classes)].sum(axis=2) - log_factorials[np.bincount(rows), None]
    # Of two lags that explain as much, as in a strictly periodic game, the shorter is the cause.
    evidence *= 1 - 0.1 * np.abs(np.linspace(-1, 1, n_lags))
    price, overall = np.log(n_lags), evidence.sum(axis=0)
    common = _plateau(overall)
    windows = np.tile(common, (n_classes, 1))
    informative = np.zeros(n_classes, bool)
    for c, own in zip(classes, evidence, strict=True):
        shared = own[int(common[0])]
        if own.max() > max(shared, 0) + price and own.max() > 2 * shared:
            windows[c], informative[c] = _plateau(own), True
        else:
            informative[c] = overall.max() > price and shared > -0.5
    return _normal_lags(windows[:, 0], windows[:, 1], n_lags), informative


def _plateau(evidence: Floats) -> tuple[float, float]:
    """The centre and half the width of the run of lags that are nearly as good as the best."""
    best = int(np.argmax(evidence))
    poor = np.concatenate([[-1], np.flatnonzero(evidence < 0.6 * evidence[best]), [len(evidence)]])
    before, after = poor[poor < best].max(), poor[poor > best].min()
    return (before + after) / 2, (after - before) / 3


def _normal_lags(centres: Floats | Ints, widths: Floats, n_lags: int) -> Floats:
    weights = np.exp(-0.5 * ((np.arange(n_lags) - centres[:, None]) / np.maximum(widths, 0.5)[:, None]) ** 2)
    weights[weights < 1e-4] = 0
    return weights / weights.sum(axis=1, keepdims=True)
