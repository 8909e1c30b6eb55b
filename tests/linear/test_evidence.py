import naive_linear as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

import dynseg_lab as dl
from dynseg_lab.linear import moments
from dynseg_lab.linear.departures import departure_labellings
from dynseg_lab.linear.encoding import Encoding
from dynseg_lab.linear.evidence import Evidence
from dynseg_lab.linear.fits import Fits
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.prior import make_prior, with_lags
from dynseg_lab.linear.subspace import Subspace
from dynseg_lab.linear.weighing import Weighing, wary_of_noise

seeds, lag_counts = st.integers(0, 10**6), st.integers(1, 3)


def two_classes(seed, n, lags):
    """A heavy-tailed walk whose halves are classes, with its frames, prior and systems."""
    x = np.random.default_rng(seed).standard_t(2, size=(80, n)).cumsum(axis=0) / 10
    frames, prior = Frames([x], lags=lags), with_lags(make_prior([x]), [x], lags)
    halves = Labelling.of_rows([np.repeat([0, 1], 40)])
    return x, frames, prior, Fits.of(halves.moments(frames, prior), prior)


def past(x, t, lags):
    return np.concatenate([x[max(t - lag, 0)] for lag in range(1, lags + 1)])


@given(seeds, st.integers(1, 4), lag_counts)
def test_a_system_with_lags_is_a_ridge_regression(seed, n, lags):
    x, _, prior, fits = two_classes(seed, n, lags)
    F, g, Q = naive.batch_fit(np.array([past(x, t, lags) for t in range(40, 80)]), x[40:], prior)
    np.testing.assert_allclose(fits.steps[1], np.column_stack([g, Q, F]), atol=1e-6)


@given(seeds, st.integers(1, 4), lag_counts)
def test_fitting_and_decoding_weigh_each_step_alike(seed, n, lags):
    x, frames, prior, fits = two_classes(seed, n, lags)
    weighing, expected, weights = wary_of_noise(prior), np.zeros((80, 2)), np.zeros((80, 2))
    for c, step in enumerate(fits.steps):
        g, Q, F = np.hsplit(step, [1, 1 + n])
        Q = 0.6 * Q + 0.4 * np.trace(np.linalg.solve(prior.noise, Q)) / n * prior.noise
        for t in range(1, 80):
            density = multivariate_normal(F @ past(x, t, lags) + g[:, 0], Q)
            peak = density.logpdf(density.mean)
            drop, tail = peak - density.logpdf(x[t]), weighing.tail
            expected[t, c] = peak - (drop if drop < tail else tail * (1 + np.log(drop / tail)))
            weights[t, c] = min(1, tail / drop)
    evidence = Evidence.of(frames, fits, prior, weighing)
    decoded, _ = Encoding(None, 1, Subspace.of_lags(n, lags)).log_densities(
        [x], fits.systems(), False, weighing
    )
    np.testing.assert_allclose(evidence.inside[1:], expected[1:], atol=1e-5)
    np.testing.assert_allclose(evidence.weights[1:], weights[1:], atol=1e-5)
    np.testing.assert_allclose(decoded[1:], expected[1:], atol=1e-5)


@pytest.mark.parametrize("kept", [0, 10**6])
def test_a_block_holds_the_weighted_sum_of_its_steps(kept, monkeypatch):
    monkeypatch.setattr(moments, "_KEPT_VALUES", kept)
    x, frames, prior, fits = two_classes(0, 2, 1)
    weights, prior = np.random.default_rng(0).random(80), prior._replace(position_weight=1.0)
    single = Evidence.of(frames, fits, prior, Weighing()).inside * weights[:, None]
    blocks = Evidence.of(Frames([x], weights=[weights], grain=7), fits, prior, Weighing(share=0.5)).inside
    np.testing.assert_allclose(blocks[1:], 0.5 * np.add.reduceat(single, range(0, 80, 7))[1:])


@pytest.mark.parametrize("seed", range(3))
def test_departures_alone_tell_overlapping_systems_apart(seed):
    x, truth = naive.switching_rotations(seed)
    (found,) = departure_labellings(Frames([x]), make_prior([x]), 8, [3])
    assert dl.metrics.frame_error(truth, found.row_labels()) < 0.15
