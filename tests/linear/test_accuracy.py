"""Floors for the defaults, given only arrays and at most the class count."""

import numpy as np
import pytest
from comparison import cases

import dynseg_lab as dl
from dynseg_lab.metrics import adjusted_mutual_information, frame_error

# The most mean error over the first ten seeds. Some draws of the rotations have two classes nearly alike.
SIMULATED = {
    "rotations": 0.04,
    "noisy rotations": 0.10,
    "glitches": 0.05,
    "decays": 0.01,
    "tremors": 0.01,
    "dance": 0.06,
    "foraging": 0.35,
    "levels": 0.04,
    "gaits": 0.03,
    "wearable": 0.03,
    "exercises": 0.04,
}


def error(problem):
    return frame_error(problem.recordings, dl.HDS(problem.n_classes).fit(problem.arrays).segmentations_)


def test_mocap6_wherever_it_starts_and_with_a_little_noise(data_dir):
    whole = cases.Problem(dl.datasets.load_mocap6())
    errors = [error(whole.perturbed(n)) for n in range(10)]
    assert errors[0] <= 0.2 and np.mean(errors) <= 0.17 and max(errors) <= 0.25


@pytest.mark.parametrize(("fps", "most"), [(10, 0.06), (120, 0.07)])
def test_cmu86(data_dir, fps, most):
    trials = cases.from_folder(data_dir / "cmu86", separately=True, block=120 // fps).problems
    assert len(trials) == 4 and np.mean(list(map(error, trials))) <= most
    assert sum(abs(dl.HDS().fit(trial.arrays).n_classes_ - trial.n_classes) <= 2 for trial in trials) >= 3


def test_six_people_with_a_phone(data_dir):
    assert error(cases.from_folder(data_dir / "hapt").problems[0]) <= 0.40


def test_rhythms_with_no_count_given(data_dir):
    series = cases.from_folder(data_dir / "rhythms", separately=True).problems
    scores = [
        adjusted_mutual_information(one.truth, dl.HDS().fit(one.arrays).segmentations_) for one in series
    ]
    assert len(scores) == 13 and np.mean(scores) >= 0.68


@pytest.mark.parametrize("kind", dl.datasets.SWITCHING_KINDS)
def test_simulated(kind):
    draws = [cases.Problem([dl.datasets.simulate_switching(kind, random_state=seed)]) for seed in range(10)]
    assert np.mean(list(map(error, draws))) <= SIMULATED[kind]


def test_a_noisy_dance_is_not_cut_by_heading():
    dances = [dl.datasets.simulate_switching("dance", random_state=seed) for seed in range(3)]
    rng = np.random.default_rng(0)
    jittered = [
        dance.values + np.array([0.3, 0.3, 0, 0]) * rng.standard_t(3, (len(dance), 4)) for dance in dances
    ]
    assert frame_error(dances, dl.HDS(3).fit(jittered).segmentations_) < 0.1


def test_lags_are_added_only_where_they_help_and_are_allowed():
    tremors, rotations = (dl.datasets.simulate_switching(kind).values for kind in ("tremors", "rotations"))
    hds = dl.HDS(3).fit(tremors)
    assert len(hds.systems_[0].F) >= 6
    assert hds.generate(3000).values.std() == pytest.approx(tremors.std(), rel=0.3)
    assert dl.HDS(3, observation="identity").fit(tremors).systems_[0].F.shape == (3, 3)
    assert dl.HDS(4).fit(rotations).encoding_.subspace is None


def test_the_noise_of_clean_systems_is_not_understated():
    recording = dl.datasets.simulate_switching("rotations", 6000)
    hds = dl.HDS(4).fit(recording.values)
    to_components = hds.projection_.transform(np.eye(recording.n_channels) + hds.projection_.mean)
    for system in hds.systems_:
        assert np.trace(system.Q) == pytest.approx(np.sum(to_components**2), rel=0.12)


def test_boundaries_of_long_activities_fall_on_single_steps():
    recording = dl.datasets.simulate_switching("wearable", random_state=1)
    hds = dl.HDS(6, stride=1).fit(recording.values)
    true_stops = dl.Segmentation.from_frame_labels(recording.truth).stops
    assert hds.chain_.grain > 10
    assert np.median(np.abs(hds.segmentations_[0].stops[:, None] - true_stops).min(axis=0)) <= 1
