"""Accuracy floors and behaviour on movement without rests or jumps."""

import numpy as np
import pytest
from scipy.signal import lfilter
from support import averaged

import dynseg_lab as dl
from dynseg_lab.datasets import simulate_switching
from dynseg_lab.metrics import frame_error


def fitted(recordings, **settings):
    """The model, given bare arrays and the true count, and its frame error."""
    truth = [recording.truth for recording in recordings]
    model = dl.GPHSMM(len(np.unique(np.concatenate(truth))), **settings).fit([r.values for r in recordings])
    return model, frame_error(truth, model.segmentations_)


def test_real_exercises_wherever_they_begin(data_dir):
    recordings = dl.datasets.load_mocap6()
    errors = [fitted([recording[first:] for recording in recordings])[1] for first in range(10)]
    assert np.mean(errors) < 0.18 and max(errors) < 0.25


def test_a_few_flips_of_a_joint_angle_are_no_jumps_between_shapes(data_dir):
    recordings = dl.datasets.load_mocap6()
    assert fitted(recordings[:2] + recordings[3:])[1] < 0.27


@pytest.mark.parametrize("block", [1, 12])
def test_real_trials_and_their_counts(data_dir, block):
    trials = [
        averaged(trial, block) for trial in dl.read_recordings(sorted((data_dir / "cmu86").glob("*.csv")))
    ]
    assert np.mean([fitted([trial])[1] for trial in trials]) < 0.07
    assert sum(abs(dl.GPHSMM().fit(trial).n_classes_ - len(set(trial.truth))) <= 2 for trial in trials) >= 3


@pytest.mark.parametrize(
    ("kind", "most"),
    [
        ("wearable", 0.03),
        ("decays", 0.03),
        ("exercises", 0.03),
        ("gaits", 0.05),
        ("rotations", 0.1),
        ("glitches", 0.2),
        ("tremors", 0.02),
        ("dance", 0.1),
    ],
)
def test_simulated_kinds(kind, most):
    models, errors = zip(
        *[fitted([simulate_switching(kind, random_state=s)], n_restarts=1) for s in range(4)], strict=True
    )
    assert np.mean(errors) < most and all(model.rest_class_ is None for model in models)


ONE_PROCESS = {
    "white": lambda rng: rng.normal(size=(1500, 3)),
    "heavy": lambda rng: rng.standard_t(2, size=(1500, 3)),
    "AR": lambda rng: lfilter([1], [1, -1.6, 0.8], rng.normal(size=(1500, 2)), axis=0),
    "cycle": lambda rng: np.sin(np.arange(1500)[:, None] / 5 + [0, 1]) + 0.05 * rng.normal(size=(1500, 2)),
    "pulses": lambda rng: np.exp(2 * np.sin(np.arange(1500) / 7)) + 0.05 * rng.normal(size=1500),
    "heavy walk": lambda rng: rng.standard_t(3, size=(1500, 2)).cumsum(axis=0),
    "walk": lambda rng: rng.normal(size=(1500, 2)).cumsum(axis=0),
}


@pytest.mark.parametrize("kind", ONE_PROCESS)
def test_one_process_is_one_class(kind):
    for seed in range(3):
        model = dl.GPHSMM(n_restarts=1, n_sweeps=2).fit(ONE_PROCESS[kind](np.random.default_rng(seed)))
        assert model.n_classes_ == 1 and model.notes_[0].startswith("One class")


def test_dirty_data_is_mended_in_fit_and_in_predict():
    recording = simulate_switching("exercises", 6000)
    degrees = 40 * recording.values
    dirty = np.column_stack([degrees % 360, np.arange(6000)])
    dirty[700, 2] = -9999
    clean, model = (dl.GPHSMM(6, n_restarts=1).fit(values) for values in (degrees, dirty))
    assert frame_error(clean.segmentations_, model.segmentations_) < 0.02
    assert all(word in " ".join(model.notes_) for word in ("Unwrapped", "Ignored channel 7", "frame 700"))
    assert frame_error(model.predict(dirty), model.segmentations_) < 0.005
    with pytest.warns(match="radians"):
        clean.predict(np.radians(degrees))


@pytest.mark.parametrize("level", ["phases", "bouts"])
def test_either_level_can_be_asked_for(level):
    model = dl.GPHSMM(3, level=level, n_restarts=1).fit(simulate_switching("wearable", 4000))
    assert model.level_ == level and f"The classes are {level}" in model.notes_[0]


def test_a_few_jumps_of_the_noise_do_not_cut_levels_into_shapes():
    assert fitted([simulate_switching("levels", random_state=6)])[0].level_ != "actions"


def test_a_long_activity_between_still_postures_is_no_single_action():
    model, error = fitted([simulate_switching("wearable", random_state=2)])
    assert model.rest_class_ is None and error < 0.03


def test_the_legs_of_a_track_are_no_repeated_actions():
    model, error = fitted([simulate_switching("foraging", random_state=1)])
    assert model.features_ == "dynamics" and error < 0.35


def test_a_fixed_noise_rules_out_dynamics():
    assert dl.GPHSMM(4, noise=0.1, n_sweeps=1).fit(simulate_switching("rotations")).features_ == "positions"


def test_recordings_that_are_shorter_than_a_cycle():
    whole = simulate_switching("exercises", random_state=3)
    assert fitted([whole[first : first + 150] for first in range(0, 9900, 150)])[1] < 0.05


@pytest.mark.parametrize("kind", ["gaits", "tremors"])
def test_long_recordings(kind):
    recording = simulate_switching(kind, 30_000, random_state=1)
    model, error = fitted([recording], n_sweeps=2, n_restarts=2)
    assert error < 0.05 and frame_error([recording.truth], model.history_[0].segmentations) < 0.1


def test_dynamics_are_saved_predicted_and_shown_in_the_datas_units(tmp_path):
    recording = simulate_switching("tremors")
    values = 100 * recording.values + 7
    model = dl.GPHSMM(3).fit(dl.Recording(values, 100))
    labels = model.segmentations_[0].frame_labels
    model.save(tmp_path / "tremors.dynseg")
    np.testing.assert_array_equal(
        dl.load(tmp_path / "tremors.dynseg").predict(values)[0].frame_labels, labels
    )
    for c, curve in model.class_curves().items():
        np.testing.assert_allclose(curve.spread.mean(axis=0), values[labels == c].std(axis=0), rtol=0.15)
        _, channel, *words = model.class_names_[c].split()
        own = values[:, int(channel) - 1]
        period = 2 * np.pi * own[labels == c].std() / np.diff(own)[labels[1:] == c].std() / 100
        assert words[0] == "swings" and float(words[words.index("every") + 1]) == pytest.approx(
            period, rel=0.5
        )


@pytest.mark.parametrize("features", ["positions", "velocities", "dynamics"])
@pytest.mark.parametrize("kind", ["rotations", "foraging"])
def test_features_that_are_asked_for_are_used(kind, features):
    model = dl.GPHSMM(3, features=features, stride=2, n_sweeps=1).fit(simulate_switching(kind, 600))
    assert (model.features_, model.stride_) == (features, 2)


@pytest.mark.parametrize("n_classes", [None, 8])
def test_unbroken_movement_gets_the_classes_that_the_partners_words_leave(n_classes):
    game = dl.datasets.simulate_flag_game(n_commands=48)
    motion = simulate_switching("tremors", game.n_frames)
    pair = dl.Interaction([game["instructor"], dl.Agent("pupil", dl.Recording(motion.values, game.fps))])
    model = dl.CoupledGPHSMM(n_classes).fit(pair)
    assert len(model.classes_["instructor"]) == 5
    assert frame_error(motion.truth, model.segmentations_[0]["pupil"]) < 0.05


def test_two_agents_in_unbroken_movement_share_their_classes():
    whole = simulate_switching("exercises", 16_000)
    halves = {"one": whole[:8000], "other": whole[8000:]}
    found = dl.CoupledGPHSMM(6).fit(dl.Interaction([dl.Agent(*half) for half in halves.items()]))
    assert (
        frame_error([half.truth for half in halves.values()], list(found.segmentations_[0].values())) < 0.05
    )
