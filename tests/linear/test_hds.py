import threading

import naive_linear as naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

import dynseg_lab as dl
from dynseg_lab.metrics import frame_error
from dynseg_lab.models.hds import estimator


@pytest.fixture(scope="module")
def speaker():
    return dl.datasets.synthetic_speaker()


@pytest.fixture(scope="module")
def fitted(speaker):
    return dl.HDS().fit(speaker)


@pytest.mark.parametrize("seed", range(10))
def test_matsui_three_times(seed):
    clip = dl.datasets.synthetic_speaker(random_state=seed)
    hds = dl.HDS().fit(clip)
    assert hds.segmentations_[0].labels.tolist() == [0, *[1, 2, 3, 4, 0] * 3]
    assert frame_error(clip.truth, hds.segmentations_[0]) <= 0.15
    assert 5 in hds.candidates_


@pytest.mark.parametrize("simulate", [naive.switching_decays, naive.switching_rotations])
@pytest.mark.parametrize("n_classes", [3, None])
def test_switching_systems_are_recovered(simulate, n_classes):
    x, labels = simulate(7)
    hds = dl.HDS(n_classes).fit(x)
    assert hds.n_classes_ == 3
    assert frame_error(labels, hds.segmentations_[0]) < 0.05


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from(["default", "paper"]), st.sampled_from(["identity", "learned"]))
def test_em_never_falls_and_every_system_is_stable(seed, preset, observation):
    rng = np.random.default_rng(seed)
    data = [naive.switching_decays(seed, n_frames=150)[0], rng.normal(size=(47, 3)).cumsum(axis=0)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(estimator, "_SETTLED", -np.inf)
        hds = dl.HDS(3, preset=preset, observation=observation, n_iterations=8).fit(data)
    assert (np.diff(hds.objectives_) > -1e-6).all()
    assert hds.objectives_[-1] > hds.objectives_[0]
    assert all(system.spectral_radius < 1 for system in hds.systems_)
    np.testing.assert_allclose(hds.chain_.transition.sum(axis=1), 1)
    np.testing.assert_allclose(hds.chain_.durations.sum(axis=1), 1)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_score_sums_every_segmentation(preset):
    x, _ = naive.switching_decays(0, n_frames=200)
    hds = dl.HDS(2, preset=preset, min_length=2, max_length=4, observation="identity").fit(x)
    y, chain = hds.projection_.transform(x[20:27]), hds.chain_

    def density(c, t, opens):
        s = hds.systems_[c]
        if opens:
            return multivariate_normal(s.initial_mean, s.initial_covariance).logpdf(y[t])
        return multivariate_normal(s.F @ y[t - 1] + s.g, s.Q).logpdf(y[t])

    def rest(start, odds):
        terms = []
        for c in range(2):
            for stop in range(start + 1, min(start + 4, len(y)) + 1):
                k, last = stop - start - 1, stop == len(y)
                lasts = chain.durations[c, k:].sum() if last else chain.durations[c, k]
                if lasts > 0:
                    own = sum(
                        density(c, t, t == 0 or (t == start and preset == "paper"))
                        for t in range(start, stop)
                    )
                    terms.append(
                        np.log(odds[c] * lasts) + own + (0 if last else rest(stop, chain.transition[c]))
                    )
        return logsumexp(terms)

    assert hds.score(x[20:27]) == pytest.approx(rest(0, chain.initial) / len(y))


def test_the_papers_preset_has_no_offset_and_cuts_the_plain_tree(speaker):
    hds = dl.HDS(5, preset="paper").fit(speaker)
    features = hds.projection_.transform(speaker.values)
    tree = dl.linear.nearest_merge(features, hds.forward_.intervals, preset="paper")
    np.testing.assert_array_equal(hds.tree_.pairs, tree.pairs)
    assert not any(system.g.any() for system in hds.systems_)
    moving = hds.projection_.transform(hds.generate(600, noise=0).values)[300:]
    assert moving.std() > 0.3 * features.std()


def test_predict_and_score_on_new_clips(fitted, speaker):
    other = dl.datasets.synthetic_speaker(random_state=50)
    np.testing.assert_array_equal(fitted.predict(speaker)[0].stops, fitted.segmentations_[0].stops)
    assert frame_error(other.truth, fitted.predict(other)[0]) < 0.1
    assert fitted.score(other) > fitted.score(other[::-1]) + 1


@pytest.mark.parametrize("smooth", [False, True])
def test_given_lengths_hold(smooth):
    t = np.arange(4000)[:, None]
    x = np.sin(t / np.array([40, 67]) * (1 + (t > 2000))) if smooth else naive.switching_decays(0)[0]
    low, high = (61, 130) if smooth else (7, 15)
    lengths = dl.HDS(3, min_length=low, max_length=high).fit(x).segmentations_[0].lengths
    assert lengths[:-1].min() >= low
    assert lengths.max() <= high


@pytest.mark.parametrize("settings", [{}, {"preset": "paper"}, {"observation": "learned"}])
@pytest.mark.parametrize(
    "path",
    [np.arange(3000.0), 1.05 ** np.arange(400), np.repeat([0.0, 1, 0, 2], 100)],
    ids=["ramp", "growth", "steps"],
)
def test_noiseless_paths_fit_and_predict_the_same_again(path, settings):
    hds = dl.HDS(2, **settings).fit(path)
    assert np.isfinite(hds.score(path))
    assert (np.diff(hds.objectives_) > -1e-4).all()
    np.testing.assert_array_equal(hds.predict(path)[0].frame_labels, hds.segmentations_[0].frame_labels)


def test_generate_follows_a_script(fitted, speaker):
    made = fitted.generate(classes=[(0, 10), (1, 20), 2], noise=0)
    assert made.truth[:31].tolist() == [0] * 10 + [1] * 20 + [2]
    wide_open = speaker.values[fitted.segmentations_[0].stops[1] - 1]
    assert np.abs(made.values[29] - wide_open).mean() < 0.3 * np.abs(made.values[0] - wide_open).mean()
    assert len(fitted.generate(classes=[(0, 10), (1, 20)], speed=2)) == 15
    assert fitted.generate(5, classes=[(0, 1), (1, 1)]).truth.tolist() == [0, 1, 0, 1, 0]
    np.testing.assert_array_equal(fitted.generate(50).values, fitted.generate(50).values)
    with pytest.raises(dl.InputError, match="classes 0 to 4"):
        fitted.generate(classes=[9])


def test_progress_cancel_and_cache(speaker):
    cancel, cache, seen = threading.Event(), dl.StageCache(), []
    cancel.set()
    hds = dl.HDS(4).fit(speaker, progress=seen.append, cancel=cancel, cache=cache)
    assert len(hds.objectives_) == 1
    assert np.isfinite(hds.score(speaker))
    assert seen[-1].stage == "EM"
    cached = clone(hds).set_params(n_classes=5).fit(speaker, cache=cache)
    assert cache.computed == ["classes"]
    np.testing.assert_array_equal(cached.objectives_, dl.HDS(5).fit(speaker).objectives_)


def test_a_fit_takes_one_blas_thread_and_gives_the_rest_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    hds, during = dl.HDS(2), []
    with threadpool_limits(2):
        before = threads()
        hds.fit(naive.switching_decays(0)[0], progress=lambda _: during.append(threads()))
        assert (during[-1], threads()) == ({1}, before)


def test_tables_that_would_not_fit_in_memory_are_refused():
    with pytest.raises(dl.InputError, match="frames × classes"):
        dl.HDS(100).fit(np.zeros(1_000_000))


def test_the_state_is_the_frame_unless_h_is_to_be_learned(fitted, speaker):
    assert fitted.encoding_.subspace is None
    learned = dl.HDS(5, observation="learned").fit(speaker)
    assert len(learned.systems_[0].F) > len(learned.projection_.basis)


def test_em_never_falls_on_many_tiny_recordings():
    x = dl.datasets.simulate_switching("levels", 14, random_state=471).values
    hds = dl.HDS(observation="learned").fit([x[: 3 + i % 7] for i in range(30)])
    assert (np.diff(hds.objectives_) > -1e-4).all()


def test_a_stride_past_the_data_is_refused():
    with pytest.raises(dl.InputError, match="stride of 5"):
        dl.HDS(max_length=400, stride=5).fit(np.arange(3.0))


@pytest.mark.parametrize("seed", range(40))
def test_any_small_input_keeps_the_promises(seed):
    rng = np.random.default_rng(seed)
    kind, n_frames = rng.choice(dl.datasets.SWITCHING_KINDS), rng.choice([12, 60, 200, 700])
    x = dl.datasets.simulate_switching(kind, n_frames, random_state=seed).values
    data, shortest = [x, x[::-2]][: rng.integers(1, 3)], rng.choice([None, 2, 5])
    longest = rng.choice([None, 5, 7, 60])
    hds = dl.HDS(rng.choice([None, 1, 3, 40]), min_length=shortest, max_length=longest).fit(data)
    for found, again in zip(hds.segmentations_, hds.predict(data), strict=True):
        np.testing.assert_array_equal(found.frame_labels, again.frame_labels)
        assert (found.lengths[:-1] >= (shortest or 1)).all()
        assert found.lengths.max() <= (longest or n_frames)
    assert (np.diff(hds.objectives_) > -1e-4).all()
    assert all(system.spectral_radius < 1 for system in hds.systems_)
    assert np.isfinite(hds.score(data))
    assert np.isfinite(hds.generate(30).values).all()
