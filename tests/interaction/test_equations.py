"""The fast paths against the paper's equations, written out slowly from the raw observations."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare, multivariate_normal, norm

import dynseg_lab as dl
from dynseg_lab import semimarkov
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features.agent_encoder import Observations
from dynseg_lab.interaction import gp_posterior
from dynseg_lab.interaction.agent import estimate
from dynseg_lab.interaction.coupling import Coupling, PartnerView, given_partner, normal_lags
from dynseg_lab.interaction.gibbs import GibbsSampler
from dynseg_lab.interaction.gp import log_evidence
from dynseg_lab.interaction.hyperparameters import Hyperparameters
from dynseg_lab.interaction.motion import MotionModel
from dynseg_lab.interaction.statistics import tally

C, K, D, W, NOISE, WIDTH, PHI, LAMBDA, GAMMA = 2, 3, 1, 3, 0.7, 1.5, 0.4, 0.6, 0.8
PAPER = Hyperparameters(C, W, 1, K, D, (True, True), WIDTH, NOISE, PHI, LAMBDA, GAMMA)


def paper_coupling(links):
    return Coupling(normal_lags(np.zeros(C), D / 2, D), given_partner(links, GAMMA))


def covariance(a, b, width, amplitude=1.0, offset=1.0):
    return amplitude**2 * np.exp(-(np.subtract.outer(a, b) ** 2) / (2 * width**2)) + offset**2


def textbook(x, y, grid, noise, *kernel):
    """Equations 7 and 8, with one row and column per observation."""
    inverse = np.linalg.inv(covariance(x, x, *kernel) + noise * np.eye(len(x)))
    k = covariance(grid, x, *kernel)
    return k @ inverse @ y, covariance(grid, grid, *kernel) - k @ inverse @ k.T


@pytest.mark.parametrize("noise", [1e-4, 0.3])
@pytest.mark.parametrize("n_points", [0, 1, 200])
@pytest.mark.oracle
def test_gp_posterior_equals_the_textbook_formula(n_points, noise):
    rng = np.random.default_rng(n_points)
    x, y, grid = rng.integers(13, size=n_points) * 1.0, rng.normal(size=n_points), np.linspace(-2, 15, 35)
    found = gp_posterior(x, y, grid, width=2.5, amplitude=1.3, offset=0.4, noise=noise)
    mean, cov = textbook(x, y, grid, noise, 2.5, 1.3, 0.4)
    np.testing.assert_allclose(found.mean, mean, atol=1e-4 if noise < 0.1 else 1e-10)
    np.testing.assert_allclose(found.covariance, cov, atol=1e-6)
    np.testing.assert_allclose(found.draw(4000).std(axis=0), found.spread, rtol=0.1, atol=1e-4)


@pytest.mark.oracle
def test_evidence_ranks_kernels_as_the_marginal_likelihood_does():
    rng = np.random.default_rng(0)
    x, steps = rng.integers(7, size=40), np.arange(7)
    y = np.sin(x) + rng.normal(size=40)
    counts, sums = np.bincount(x)[None] / NOISE, np.bincount(x, y)[None, :, None] / NOISE
    fast = [log_evidence(covariance(steps, steps, width), counts, sums) for width in (0.5, 2, 9)]
    slow = [multivariate_normal.logpdf(y, cov=covariance(x, x, w) + NOISE * np.eye(40)) for w in (0.5, 2, 9)]
    np.testing.assert_allclose(np.diff(fast), np.diff(slow))


@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (2, 1, 2, 1), (7, 3, 5, 2), (24, 5, 17, 3), (41, 9, 33, 6)])
@pytest.mark.oracle
def test_segment_table_sums_normal_densities(shape):
    frames, classes, longest, features = shape
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(classes, features, features))
    noise = roots @ roots.transpose(0, 2, 1) + np.eye(features)
    model = MotionModel(rng.normal(size=shape[1:]), 1 + rng.random((classes, longest)), noise, 0.6)
    x, extra = rng.normal(size=(frames, features)), rng.normal(size=(frames, classes))
    table = model.segment_scores(x, extra)
    for c in range(classes):
        running = np.zeros(frames + 1)
        for k in range(min(longest, frames)):
            density = multivariate_normal.logpdf(x[k:], model.means[c, k], model.inflation[c, k] * noise[c])
            running = running[:-1] + 0.6 * density + extra[k:, c]
            np.testing.assert_allclose(table[k:, c, k], running)


@pytest.mark.oracle
def test_a_step_given_its_past_has_the_joint_density_over_the_pasts():
    rng = np.random.default_rng(0)
    roots, x = rng.normal(size=(3, 5, 5)), rng.normal(size=(9, 5))
    noise = roots @ roots.transpose(0, 2, 1) + np.eye(5)
    model = MotionModel(rng.normal(size=(3, 4, 5)), 1 + rng.random((3, 4)), noise, 1.0, n_past=2)
    table = model.segment_scores(x, np.zeros((9, 3)))
    for c in range(3):
        running = np.zeros(10)
        for k in range(4):
            mean, spread = model.means[c, k], model.inflation[c, k] * noise[c]
            past = multivariate_normal.logpdf(x[k:, :2], mean[:2], spread[:2, :2])
            running = running[:-1] + multivariate_normal.logpdf(x[k:], mean, spread) - past
            np.testing.assert_allclose(table[k:, c, k], running)


def random_observations(rng, bounds):
    steps = np.sort(rng.choice(bounds[-1], bounds[-1] // 2, replace=False))
    silent = np.zeros(bounds[-1], np.int64)
    features = rng.normal(size=(bounds[-1], 2))
    return Observations(
        np.array(bounds), features, silent, silent > 0, steps, rng.integers(W, size=len(steps))
    )


class Problem:
    """A model estimated from 12 steps, and the terms of equation 18 for a new sequence of `frames`."""

    def __init__(self, frames):
        rng = np.random.default_rng(1)
        self.seen, self.new = random_observations(rng, [0, 12]), random_observations(rng, [0, frames])
        self.cuts = Segmentation(np.array([2, 5, 6, 9, 12]), np.array([0, 1, 1, 0, 1]))
        self.links, self.partner = np.array([[4.0, 1], [0, 3]]), np.arange(frames) // 2 % C
        counts, coupling = [tally(self.seen, self.cuts, PAPER)], paper_coupling(self.links)
        self.model = estimate(0, counts, np.arange(C), coupling, PAPER)
        self.view = PartnerView(Segmentation(np.arange(frames) + 1, self.partner), self.new.bounds, D)

    def transition(self, before, c):
        labels = [None, *self.cuts.labels]
        following = [b for a, b in itertools.pairwise(labels) if a == before]
        return (following.count(c) + LAMBDA) / (len(following) + C * LAMBDA)

    def segment(self, start, stop, c, d):
        """GP(x | c) · p(w | c) · p(c | partner) · p(d)."""
        own = self.cuts.frame_labels == c
        steps = np.concatenate([np.arange(length) for length in self.cuts.lengths])[own]
        mean, cov = textbook(steps, self.seen.features[own], np.arange(stop - start), NOISE, WIDTH)
        p = norm.pdf(self.new.features[start:stop], mean, np.sqrt(np.diag(cov) + NOISE)[:, None]).prod()
        heard = list(self.seen.word_ids[own[self.seen.word_steps]])
        for step, word in zip(self.new.word_steps, self.new.word_ids, strict=True):
            p *= (heard.count(word) + PHI) / (len(heard) + W * PHI) if start <= step < stop else 1
        other = self.partner[np.clip(stop - 1 + d, 0, len(self.partner) - 1)]
        p *= (self.links[c, other] + GAMMA) / (self.links[:, other].sum() + C * GAMMA)
        return p * norm.pdf(d, 0, D / 2) / norm.pdf(range(-D, D + 1), 0, D / 2).sum()


@pytest.mark.oracle
def test_forward_pass_equals_equation_18_summed_literally():
    problem, A = Problem(9), np.zeros((10, K + 1, C, 2 * D + 1))
    states = list(itertools.product(range(1, K + 1), range(C), range(-D, D + 1)))
    for t, (k, c, d) in itertools.product(range(1, 10), states):
        if k <= t:
            before = sum(problem.transition(c2, c) * A[t - k, k2, c2, d2] for k2, c2, d2 in states)
            A[t, k, c, d] = problem.segment(t - k, t, c, d) * (
                before if k < t else problem.transition(None, c)
            )
    ends = semimarkov.forward(problem.model.scores(problem.new, problem.view)).ends
    np.testing.assert_allclose(np.exp(ends), A[1:].sum(axis=(1, 3)), rtol=1e-9)


def test_draws_of_segments_classes_and_lags_match_the_enumerated_posterior():
    problem, n_draws = Problem(4), 6000
    terms = {
        (a, b, c, d): problem.segment(a, b, c, d)
        for a, b, c, d in itertools.product(range(4), range(5), range(C), range(-D, D + 1))
        if 0 < b - a <= K
    }

    def paths(start, before):
        if start == 4:
            yield (), 1.0
        for (a, b, c, d), p in terms.items():
            if a == start:
                for rest, q in paths(b, c):
                    yield ((b, c, d), *rest), problem.transition(before, c) * p * q

    exact, rng, drawn = dict(paths(0, None)), np.random.default_rng(0), Counter()
    for _ in range(n_draws):
        cuts, _ = problem.model.draw(problem.new, problem.view, rng)
        lags = problem.model.coupling.draw_lags(cuts, problem.view, rng)[0]
        drawn[tuple(zip(cuts.stops.tolist(), cuts.labels.tolist(), lags.tolist(), strict=True))] += 1
    expected = n_draws * np.array(list(exact.values())) / sum(exact.values())
    observed, common = np.array([drawn[path] for path in exact]), expected > 5
    assert common.sum() > 50
    pooled = [np.append(counts[common], counts[~common].sum()) for counts in (observed, expected)]
    assert chisquare(*pooled).pvalue > 0.001


@pytest.mark.oracle
def test_the_paper_takes_a_recording_out_of_every_statistic():
    rng = np.random.default_rng(0)
    tracks = [random_observations(rng, [0, 6, 12]) for _ in range(2)]
    start = [Segmentation(np.arange(2, 13, 2), rng.integers(C, size=6)) for _ in range(2)]
    chain = GibbsSampler(tracks, start, PAPER)
    list(chain.sweep(rng))
    found = chain.model(0, chain.views(0), without=1)
    counts = [
        tally(tracks[0].part(0, 1), chain.drawn[0][0], PAPER),
        tally(tracks[1], chain.segments()[1], PAPER),
    ]
    fresh = estimate(0, counts, np.arange(C), paper_coupling(chain.links[0][0]), PAPER)
    for name in ("words", "transition", "initial"):
        np.testing.assert_allclose(getattr(found, name), getattr(fresh, name))
    np.testing.assert_allclose(found.motion.means, fresh.motion.means, atol=1e-12)
    np.testing.assert_allclose(found.coupling.factors, fresh.coupling.factors)


def test_no_underflow_at_100_000_frames():
    game = dl.datasets.simulate_flag_game(3700)
    model = dl.CoupledGPHSMM(9, n_sweeps=1, n_restarts=1).fit(game)
    assert len(game) > 100_000
    assert np.isfinite(model.history_[1].log_likelihood)
    assert dl.datasets.score_flag_fit(model, game).solved


def test_what_is_kept_between_repeated_draws_changes_no_draw():
    given = replace(PAPER, longest=6, speaks=(False,), noise=0.05, coupled=False, leave_one_out=False)
    labels = np.arange(20) % 2
    features = np.repeat(labels, 6)[:, None] * np.tile(np.arange(1.0, 7), 20)[:, None]
    silent = np.zeros(120, np.int64)
    seen = Observations(np.array([0, 120]), features, silent, silent > 0, silent[:0], silent[:0])
    kept = GibbsSampler([seen], [Segmentation(6 * np.arange(1, 21), labels)], replace(given, shortest=6))
    for seed in range(4):
        fresh = GibbsSampler([seen], kept.segments(), kept.given)
        scores = [list(each.sweep(np.random.default_rng(seed))) for each in (kept, fresh)]
        assert scores[0] == pytest.approx(scores[1])
    assert kept._table is not None
