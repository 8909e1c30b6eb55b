"""Floors for the defaults, given only arrays and at most the class count."""

import numpy as np
import pytest
from support import averaged

import dynseg_lab as dl
from dynseg_lab.metrics import frame_error

# The regime, and the most error in the middle one of three draws.
SIMULATED = {
    "rotations": ("switching systems", 0.04),
    "noisy rotations": ("switching systems", 0.06),
    "glitches": ("switching systems", 0.05),
    "decays": ("switching systems", 0.01),
    "tremors": ("switching systems", 0.01),
    "dance": ("switching systems", 0.06),
    "foraging": ("switching systems", 0.35),
    "levels": (None, 0.04),
    "gaits": (None, 0.03),
    "wearable": ("activities", 0.03),
    "exercises": ("activities", 0.04),
}


def cmu86(data_dir, fps):
    for path in sorted((data_dir / "cmu86").glob("*.csv")):
        trial = averaged(dl.read_recording(path, fps=120), 120 // fps)
        yield trial.values, trial.truth


@pytest.mark.parametrize("dropped", [0, 1, 4])
def test_mocap6(data_dir, dropped):
    recordings = [recording[dropped:] for recording in dl.datasets.load_mocap6()]
    found = dl.HDS(12).fit([recording.values for recording in recordings]).segmentations_
    assert frame_error(recordings, found) <= 0.2


@pytest.mark.parametrize("fps", [10, 120])
def test_cmu86(data_dir, fps):
    errors, near = [], []
    for x, truth in cmu86(data_dir, fps):
        count = len(np.unique(truth))
        hds = dl.HDS(count).fit(x)
        assert (hds.stride_ > 4) == (fps == 120)
        errors.append(frame_error(truth, hds.segmentations_[0]))
        near.append(abs(dl.HDS().fit(x).n_classes_ - count) <= 2)
    assert len(errors) == 4
    assert np.mean(errors) <= 0.06
    assert sum(near) >= 3


@pytest.mark.parametrize("kind", dl.datasets.SWITCHING_KINDS)
def test_simulated(kind):
    (regime, most), errors = SIMULATED[kind], []
    for seed in (2, 3, 4):
        recording = dl.datasets.simulate_switching(kind, random_state=seed)
        hds = dl.HDS(len(np.unique(recording.truth))).fit(recording.values)
        assert regime in (hds.regime_, None)
        errors.append(frame_error(recording.truth, hds.segmentations_[0]))
    assert np.median(errors) <= most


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
    assert hds.systems_[0].F.shape[0] in (6, 9)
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
