"""How an action depends on what the partner does a little earlier or later (equations 12 and 20)."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import recording_of

_MOST_SEGMENTS_FOR_LAGS = 400
_LEAST_SHARE = 1e-3


class PartnerView:
    """The partner's class at any step plus a lag. Past a recording's ends, its first or last class holds."""

    def __init__(self, partner: Segmentation, bounds: Ints, max_lag: int) -> None:
        steps = np.arange(bounds[-1])
        repeats = np.ones(len(steps), np.int64)
        repeats[bounds[:-1]] += max_lag
        repeats[bounds[1:] - 1] += max_lag
        self.padded = np.repeat(partner.frame_labels, repeats)
        self.windows = steps + 2 * max_lag * recording_of(steps, bounds)
        self.n_lags = 2 * max_lag + 1

    def around_ends(self, segments: Segmentation) -> Ints:
        """(segments, lags) the partner's class at each segment's last step plus each lag."""
        return self.padded[self.windows[segments.stops - 1, None] + np.arange(self.n_lags)]


@dataclass(frozen=True, eq=False)
class Coupling:
    """A segment of class c ending at t is weighed by Σ_d lags[c, d] · factors[c, partner's class at t + d].

    Attributes:
        lags: (C, 2D + 1) the probability of each lag from −D to D.
        factors: (C, C).
    """

    lags: Floats
    factors: Floats

    @property
    def max_lag(self) -> int:
        return self.lags.shape[1] // 2

    def end_scores(self, view: PartnerView, classes: Ints) -> Floats:
        """The (T, len(classes)) log weights, with the lag summed out."""
        scores = np.zeros((len(view.windows), len(classes)))
        for column, c in enumerate(classes):
            if (self.factors[c] != 1).any():
                first, last = np.flatnonzero(self.lags[c])[[0, -1]]
                mixed = np.correlate(self.factors[c][view.padded[first:]], self.lags[c, first : last + 1])
                scores[:, column] = np.log(mixed[view.windows])
        return scores

    def draw_lags(
        self, segments: Segmentation, view: PartnerView, rng: np.random.Generator | None
    ) -> tuple[Ints, Ints]:
        """Each segment's d, drawn, or the likeliest without `rng`; and the partner's class there."""
        around = view.around_ends(segments)
        weights = self.lags[segments.labels] * self.factors[segments.labels[:, None], around]
        if rng is None:
            columns = weights.round(12).argmax(axis=1)
        else:
            running = np.cumsum(weights, axis=1)
            columns = (running <= rng.random((len(around), 1)) * running[:, -1:]).sum(axis=1)
        return columns - self.max_lag, around[np.arange(len(around)), columns]


def normal_lags(means: Floats, sigmas: Floats | float, max_lag: int) -> Floats:
    """Equation 12: d ~ N(mean, σ²) on the steps from −D to D, a row per class. The paper's mean is 0."""
    scaled = (np.arange(-max_lag, max_lag + 1) - means[:, None]) / np.maximum(sigmas, 0.5).reshape(-1, 1)
    weights = np.exp(-0.5 * scaled**2)
    weights[weights < 1e-4] = 0
    return weights / weights.sum(axis=1, keepdims=True)


def count_links(labels: Ints, partners: Ints, n_classes: int) -> Floats:
    """N[c, c̄]: how often each own class met each class of the partner."""
    return np.bincount(labels * n_classes + partners, minlength=n_classes**2).reshape(n_classes, -1) * 1.0


def given_partner(links: Floats, gamma: float) -> Floats:
    """Equation 20: p(c | c̄) = (N[c, c̄] + γ) / (N[c̄] + Cγ)."""
    return (links + gamma) / (links.sum(axis=0) + len(links) * gamma)


def likelihood_ratios(links: Floats, shares: Floats, gamma: float, rest: int) -> Floats:
    """Equation 20 turned round, p(c̄ | c) / p(c̄), so that a partner who tells nothing changes nothing.

    `shares` is the part of the time that the partner spends in each class. Rest answers nothing.
    """
    prior = gamma * len(links)
    ratios = (links / np.maximum(shares, _LEAST_SHARE) + prior) / (links.sum(axis=1, keepdims=True) + prior)
    ratios[np.arange(len(links)) == rest] = 1
    return ratios


def learned_lags(labels: Ints, around: Ints, shares: Floats, rest: int) -> Floats:
    """Equation 12 centred, for each class, on the lags at which it says most about the partner's class.

    A class takes the lags of the agent as a whole unless its own are clearly better.
    """
    n_classes, n_lags = len(shares), around.shape[1]
    active = np.flatnonzero(labels != rest)
    active = active[:: len(active) // _MOST_SEGMENTS_FOR_LAGS + 1]
    classes, rows = np.unique(labels[active], return_inverse=True)
    cells = (rows[:, None] * n_lags + np.arange(n_lags)) * n_classes + around[active]
    met = np.bincount(cells.ravel(), minlength=len(classes) * n_lags * n_classes)
    met, base = met.reshape(len(classes), n_lags, n_classes), np.maximum(shares, _LEAST_SHARE)
    # The log Bayes factor of "this class has its own partners" (Dirichlet) against "partners come by chance".
    terms = np.cumsum(np.log1p(np.append(0, np.arange(len(active)))[:, None] / base), axis=0)
    log_factorials = np.cumsum(np.log(np.arange(len(active) + 1).clip(1)))
    evidence = terms[met, np.arange(n_classes)].sum(axis=2) - log_factorials[np.bincount(rows), None]
    # Of two lags that explain as much, as in a strictly periodic game, the shorter is the cause.
    evidence *= 1 - 0.1 * np.abs(np.linspace(-1, 1, n_lags))
    common = _plateau(evidence.sum(axis=0))
    windows = np.tile(common, (n_classes, 1))
    for c, own in zip(classes, evidence, strict=True):
        shared = own[int(common[0])]
        if own.max() > max(shared, 0) + np.log(n_lags) and own.max() > 2 * shared:
            windows[c] = _plateau(own)
    return normal_lags(windows[:, 0] - n_lags // 2, windows[:, 1], n_lags // 2)


def _plateau(evidence: Floats) -> tuple[float, float]:
    """The centre and a third of the width of the run of lags that are nearly as good as the best."""
    best = int(np.argmax(evidence))
    poor = np.concatenate([[-1], np.flatnonzero(evidence < 0.6 * evidence[best]), [len(evidence)]])
    before, after = poor[poor < best].max(), poor[poor > best].min()
    return (before + after) / 2, (after - before) / 3
