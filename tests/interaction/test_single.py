import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import dynseg_lab as dl
from dynseg_lab import semimarkov
from dynseg_lab.metrics import frame_error

SHAPES = {
    "jumps": lambda u, a: np.sin((5 + 2 * a[0]) * u + 3 * a[1]),
    "levels": lambda u, a: a[0] + 0 * u,
    "smooth": lambda u, a: sum(a[j] * np.sin(np.pi * (j + 1) * u) / (j + 1) for j in range(3)),
}


def strung(kind="jumps", n_classes=4, length=20, noise=0.1, seed=0):
    """Recordings of known shapes one after another, and each frame's class."""
    rng = np.random.default_rng(seed)
    weights, recordings, truth = rng.normal(size=(n_classes, 3, 4)), [], []
    for classes in rng.integers(n_classes, size=(5, 12)):
        lengths = rng.integers(0.9 * length, 1.1 * length + 1, 12)
        values = np.vstack(
            [
                SHAPES[kind](np.arange(n)[:, None] / n, weights[c])
                for c, n in zip(classes, lengths, strict=True)
            ]
        )
        recordings.append(values + noise * rng.normal(size=values.shape))
        truth.append(np.repeat(classes, lengths))
    return recordings, truth


@pytest.fixture(scope="module")
def data():
    return strung()[0]


@pytest.fixture(scope="module")
def model(data):
    return dl.GPHSMM(4).fit(data)


def same(first, second):
    return all(a.to_frame().equals(b.to_frame()) for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize("length", [20, 90])
@pytest.mark.parametrize("kind", SHAPES)
def test_defaults_recover_shapes_at_any_time_scale(kind, length):
    recordings, truth = strung(kind, length=length)
    assert frame_error(truth, dl.GPHSMM(4).fit(recordings).segmentations_) < 0.07


def test_one_chain_recovers_many_shapes_and_their_number():
    recordings, truth = strung(n_classes=9, noise=0.2)
    model = dl.GPHSMM(min_length=15, max_length=30, n_restarts=1).fit(recordings)
    assert model.n_classes_ == 9 and frame_error(truth, model.segmentations_) < 0.02


@pytest.mark.parametrize("settings", [{}, {"noise": 0.1}, {"fps": 5}, {"n_games": 1}], ids=str)
def test_movements_between_rests_are_read_by_velocity(settings):
    games = dl.datasets.simulate_flag_games(**settings)
    model = dl.GPHSMM(5).fit([game["performer"].motion for game in games])
    found = np.concatenate([s.labels[s.labels != model.rest_class_] for s in model.segmentations_])
    truth = np.unique([turn.movement for game in games for turn in game.turns], return_inverse=True)[1]
    assert model.features_ == "velocities" and frame_error(truth, found) == 0


def test_words_alone_and_video():
    games = dl.datasets.simulate_flag_games()
    names = dl.GPHSMM(5).fit([game["instructor"] for game in games]).class_names_
    assert sorted(names) == sorted(games[0].class_names[:5])
    clip = dl.datasets.synthetic_speaker()
    model = dl.GPHSMM(5).fit(clip)
    labels = [c for c in model.segmentations_[0].labels if c != model.rest_class_]
    assert labels == labels[:4] * 3 and model.class_curves()[1].mean.shape[1] == clip.n_channels


def test_curves_are_in_the_datas_units():
    rng, shape = np.random.default_rng(0), np.linspace(100, 160, 12)
    values = np.concatenate([shape if up else shape[::-1] - 200 for up in rng.random(60) < 0.5])
    model = dl.GPHSMM(2).fit(dl.Recording(values + 3 * rng.normal(size=720), 4, channels=("knee",)))
    rising = model.class_names_.index(next(name for name in model.class_names_ if "knee rises" in name))
    curve = model.class_curves()[rising]
    np.testing.assert_allclose(curve.mean[:, 0], shape, atol=4)
    assert curve.times[1] == 0.25 and 2.5 < curve.spread.mean() < 7


def test_tables_boundaries_and_score_agree_with_the_engine(data, model):
    tables = model.score_tables(data)
    assert same(map(semimarkov.viterbi, tables), model.segmentations_) and same(
        model.predict(data), model.segmentations_
    )
    total = sum(semimarkov.forward(table).log_likelihood for table in tables)
    assert model.score(data) == pytest.approx(total / sum(map(len, data)))
    assert model.score(data) > model.score([values[::-1] for values in data])
    chances = model.boundary_probabilities(data[0])[0]
    np.testing.assert_allclose(
        chances[1:], semimarkov.posteriors(tables[0]).starts[1:].sum(axis=1), atol=1e-9
    )


def test_history_progress_and_cancelling(data, model):
    assert len(model.history_) == 11 and not model.cancelled_
    assert frame_error(model.history_[-1].segmentations, model.segmentations_) < 0.02
    cancel, reports = threading.Event(), []

    def stop_early(report):
        reports.append(report)
        if report.done == 2:
            cancel.set()

    cut = dl.GPHSMM(4).fit(data, progress=stop_early, cancel=cancel)
    assert cut.cancelled_ and len(cut.history_) == 3 and reports[-1].total == 30
    assert reports[-1].segmentations[0].n_frames == len(data[0]) and np.isfinite(cut.score(data))
    assert dl.GPHSMM(4).fit(data, cancel=cancel).predict(data)[0].n_frames == len(data[0])


def test_the_start_is_cached_and_clone_works(data, model):
    cache = dl.StageCache()
    dl.GPHSMM(4, n_sweeps=1).fit(data, cache=cache)
    assert (
        same(clone(model).fit(data, cache=cache).segmentations_, model.segmentations_) and not cache.computed
    )


@pytest.mark.parametrize(
    "change", [lambda x: x * 1e-6, lambda x: x * 1e6 + 1e9, np.asfortranarray, pd.DataFrame, np.float32]
)
def test_units_and_containers_change_nothing(data, model, change):
    assert same(dl.GPHSMM(4, n_jobs=2).fit([change(x) for x in data]).segmentations_, model.segmentations_)


@given(
    st.sampled_from(["noise", "constant", "walk", "steps", "spikes"]),
    st.lists(st.integers(12, 150), min_size=1, max_size=3),
    st.sampled_from([None, 1, 3, 40]),
    st.sampled_from([(None, None), (1, 1), (7, 7), (5, 12), (None, 140)]),
    st.sampled_from(["default", "paper"]),
    st.sampled_from([None, "dynamics"]),
)
def test_any_data_gives_a_finite_model_within_the_lengths(kind, sizes, n_classes, lengths, preset, features):
    rng = np.random.default_rng(sizes)
    make = {
        "noise": lambda x: x,
        "constant": lambda x: 0 * x + 5,
        "walk": lambda x: x.cumsum(axis=0),
        "steps": lambda x: np.repeat(x, 9, axis=0)[: len(x)],
        "spikes": lambda x: (x > 2) * 1,
    }[kind]
    recordings = [make(rng.normal(size=(size, 2))) for size in sizes]
    settings = {"min_length": lengths[0], "max_length": lengths[1], "preset": preset, "features": features}
    model = dl.GPHSMM(n_classes, n_sweeps=2, n_restarts=2, **settings).fit(recordings)
    assert [found.n_frames for found in model.segmentations_] == sizes and np.isfinite(
        model.score(recordings)
    )
    labels = np.concatenate([found.labels for found in model.segmentations_])
    assert (
        list(dict.fromkeys(labels)) == list(range(model.n_classes_)) == list(range(len(model.class_names_)))
    )
    assert any("supports" in note for note in model.notes_) == (model.n_classes_ < (n_classes or 0))
    for found in model.segmentations_:
        assert (found.lengths[:-1] >= model.min_length_).all()
        assert (found.lengths <= (lengths[1] or np.inf)).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_length": 9, "max_length": 5}, "above max_length"),
        ({"min_length": 5000}, "fewer than one segment"),
        ({"n_classes": 10**6}, "at most 200"),
        ({"n_classes": 2.5}, "whole number"),
        ({"max_length": 900, "stride": 1}, "at most 400 steps"),
        ({"n_sweeps": 10**9}, "at most"),
        ({"n_jobs": 0}, "workers"),
        ({"preset": "best"}, "'paper'"),
        ({"noise": 0}, "at least"),
    ],
)
def test_bad_settings_are_refused(data, settings, message):
    with pytest.raises(dl.InputError, match=message):
        dl.GPHSMM(**settings).fit(data)


def test_a_table_that_would_not_fit_is_refused_before_any_work():
    reports = []
    with pytest.raises(dl.InputError, match="limit is 2 GB"):
        dl.GPHSMM(100, max_length=40).fit(np.zeros(1_000_000), progress=reports.append)
    assert not reports


@pytest.mark.parametrize("flags", [1, 2])
def test_flags_that_are_all_down_now_and_then_are_still_strokes(flags):
    for seed in range(8):
        games = dl.datasets.simulate_flag_games(n_commands=8, flags=flags, noise=0.04, random_state=seed)
        model = dl.GPHSMM(1 + 2 * flags, n_sweeps=0, n_restarts=1).fit([g["performer"].motion for g in games])
        assert model.features_ == "velocities"


def test_classes_that_the_data_does_not_support_are_dropped(data):
    model = dl.GPHSMM(20).fit(data)
    assert model.n_classes_ == 4 and "The data supports 4 of the 20 classes asked for." in model.notes_
