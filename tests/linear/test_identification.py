import naive_linear as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import subspace_angles

import dynseg_lab as dl
from dynseg_lab import linear
from dynseg_lab.features import fit_projection
from dynseg_lab.linear import likelihood
from dynseg_lab.linear.identification import identify_each
from dynseg_lab.linear.prior import make_prior
from dynseg_lab.linear.statistics import Steps
from dynseg_lab.linear.system import Systems
from dynseg_lab.linear.tempering import Tempering

seeds = st.integers(0, 10**6)


def walks(seed, count, frames, n):
    return list(np.random.default_rng(seed).normal(size=(count, frames, n)).cumsum(axis=1))


@given(seeds, st.integers(1, 4), st.integers(2, 12), st.integers(1, 8), st.sampled_from([0, 0.1, 3.0]))
def test_identify_is_equations_4_and_5(seed, count, frames, n, delta):
    sequences = walks(seed, count, frames, n)
    system = dl.identify(sequences, delta=delta, offset=False)
    np.testing.assert_allclose(system.F, naive.equation_5(sequences, delta), atol=1e-8)
    assert not system.g.any()


@given(seeds, st.integers(2, 30), st.integers(1, 16), st.floats(0.9, 1.6), st.booleans(), st.integers(-6, 6))
def test_default_is_stable_with_positive_noise_in_any_units(seed, frames, n, growth, offset, power):
    sequences = [x * growth ** np.arange(frames)[:, None] for x in walks(seed, 2, frames, n)]
    system = dl.identify(sequences, offset=offset)
    assert system.spectral_radius < 1
    np.linalg.cholesky(system.Q)
    rescaled = dl.identify([x * 10.0**power for x in sequences], offset=offset)
    np.testing.assert_allclose(rescaled.F, system.F, atol=1e-5)


def test_a_stable_system_is_recovered_untouched():
    rng = np.random.default_rng(0)
    F, g, x = np.array([[0.9, -0.3], [0.3, 0.9]]), np.array([1.0, -2.0]), np.zeros((4000, 2))
    for t in range(1, len(x)):
        x[t] = F @ x[t - 1] + g + 0.1 * rng.normal(size=2)
    system = dl.identify(x)
    assert system.delta == 0
    np.testing.assert_allclose(system.F, F, atol=0.01)
    np.testing.assert_allclose(system.g, g, atol=0.05)
    np.testing.assert_allclose(system.Q, 0.01 * np.eye(2), atol=0.001)


@pytest.mark.parametrize("states", [np.zeros((5, 3)), np.full((5, 3), 0.1), np.arange(6.0).reshape(2, 3)])
def test_noise_is_never_singular(states):
    assert np.linalg.eigvalsh(dl.identify(states).Q).min() > 0


def test_delta_path_and_rollout_agree_with_single_fits():
    sequences = walks(1, 3, 5, 6)
    path = linear.delta_path(sequences, offset=False)
    for i in (0, 60, 100):
        F = naive.equation_5(sequences, path.deltas[i])
        np.testing.assert_allclose(path.F[i], F, atol=1e-8)
        assert path.radii[i] == pytest.approx(np.abs(np.linalg.eigvals(F)).max())
    assert (np.diff(path.errors) >= -1e-12).all()
    system = dl.identify(sequences)
    states = system.rollout(sequences[0][0], 4)
    np.testing.assert_allclose(states[1:], states[:-1] @ system.F.T + system.g)


@given(seeds, st.integers(1, 4), st.integers(1, 4), st.integers(1, 7))
def test_kalman_likelihood_is_the_joint_gaussian(seed, n, m, frames):
    rng = np.random.default_rng(seed)
    s, H, y = dl.identify(walks(seed, 3, 12, n)), rng.normal(size=(m, n)), rng.normal(size=(frames, m))
    R = np.cov(rng.normal(size=(m, 20))).reshape(m, m)
    expected = naive.joint_log_density(y, s.F, s.g, s.Q, H, R, s.initial_mean, s.initial_covariance)
    assert linear.kalman_filter(s, y, H=H, R=R).log_likelihood == pytest.approx(expected)


@given(seeds, st.integers(1, 5))
def test_second_moments_give_the_kalman_likelihood(seed, n):
    sequences = walks(seed, 2, 15, n)
    system, prior = dl.identify(sequences), make_prior(sequences, "paper")
    steps, systems = Steps.of(sequences), Systems.of([system])
    moments = steps.of_intervals(np.array([3, 15]), np.array([9, 22]), prior.restarts).pooled(
        np.array([0, 0])
    )
    each = [linear.kalman_filter(system, y).log_likelihood for y in (sequences[0][3:9], sequences[1][:7])]
    assert likelihood.coefficients(systems)[0] @ likelihood.flattened(moments)[0] == pytest.approx(sum(each))
    inside, first, _ = likelihood.log_densities(steps, systems, True, Tempering())
    assert first[3, 0] + inside[4:9].sum() == pytest.approx(each[0])


@given(seeds, st.integers(1, 5), st.sampled_from(["default", "paper"]))
def test_the_batched_form_is_equation_5(seed, n, preset):
    (x,) = walks(seed, 1, 30, n)
    prior = make_prior([x], preset)
    found = identify_each(Steps.of([x]).of_intervals(np.array([0]), np.array([30]), True), prior)
    for ours, expected in zip(found, naive.batch_fit(x[:-1], x[1:], prior), strict=False):
        np.testing.assert_allclose(ours[0], expected, atol=1e-7)
    if preset == "paper":
        np.testing.assert_allclose(found.F[0], dl.identify(x, delta=prior.delta, offset=False).F, atol=1e-9)


def test_only_a_step_that_is_wild_among_its_neighbours_counts_for_less():
    x = np.random.default_rng(0).normal(size=(400, 4)) * np.repeat([1, 30], 200)[:, None]
    x[100] = 30
    weights = Tempering(errors=np.eye(4, 9)).robust_weights(x)
    assert weights[100] < 0.01
    assert np.mean(weights[215:] == 1) > 0.99


def test_subspace_identification_finds_h_and_a_hidden_velocity():
    rng = np.random.default_rng(0)
    turn = 0.98 * np.array([[np.cos(0.4), -np.sin(0.4)], [np.sin(0.4), np.cos(0.4)]])
    x, H = 0.1 * rng.normal(size=(3000, 2)), rng.normal(size=(5, 2))
    for t in range(1, len(x)):
        x[t] += turn @ x[t - 1]
    found = linear.identify_subspace(x @ H.T + 0.02 * rng.normal(size=(3000, 5)), 2)
    assert subspace_angles(found.H, H).max() < 0.02
    one_channel = linear.identify_subspace(x[:, :1], 2).states(x[:, :1])
    assert abs(np.angle(dl.identify(one_channel).eigenvalues[0])) == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("first_clip", [0, 4, 8])
def test_figure_2_on_real_mouth_openings(grid_clips, first_clip):
    clips = grid_clips[first_clip : first_clip + 4]
    projection = fit_projection(grid_clips, 16)
    onsets = [int(np.argmax(clip.truth)) for clip in clips]
    openings = [projection.transform(clip.values[t : t + 5]) for clip, t in zip(clips, onsets, strict=True)]
    free, constrained = dl.identify(openings, delta=0, offset=False), dl.identify(openings, offset=False)
    size = np.abs(np.vstack(openings)).max()
    assert free.spectral_radius > 1.2
    assert np.abs([free.rollout(x[0], 40) for x in openings]).max() > 100 * size
    assert 0.9 < constrained.spectral_radius < 1
    assert np.abs([constrained.rollout(x[0], 40) for x in openings]).max() < 2 * size
