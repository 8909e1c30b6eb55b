"""No classes in noise, the same answer on dirty data, and notes that say how far to believe it."""

import numpy as np
import pytest
from comparison import cases, faults

import dynseg_lab as dl
from dynseg_lab.metrics import frame_error

both = pytest.mark.parametrize("model", [dl.HDS, dl.GPHSMM])


def noted(fitted, words):
    return any(words in note for note in fitted.notes_)


@both
def test_one_process_gets_one_class(model):
    fits = [model().fit(faults.one_process(kind, seed)) for kind in faults.PROCESSES for seed in range(8)]
    assert np.mean([fitted.n_classes_ == 1 for fitted in fits]) >= 0.95
    assert all(noted(fitted, "One class") for fitted in fits if fitted.n_classes_ == 1)


@both
def test_a_count_given_for_noise_is_said_to_explain_nothing(model):
    fitted = model(3).fit(faults.one_process("white noise", 0))
    assert noted(fitted, "explain nothing") or noted(fitted, "One class")


@both
def test_dirty_motion_capture_gives_the_clean_answer(data_dir, model):
    cmu86 = cases.from_folder(data_dir / "cmu86", separately=True, block=12).problems
    problems = [cases.Problem(dl.datasets.load_mocap6()), *cmu86]

    def error(fault):
        spoil = (lambda arrays: faults.spoilt(arrays, fault)) if fault else list
        return np.mean(
            [
                frame_error(p.recordings, model(p.n_classes).fit(spoil(p.arrays)).segmentations_)
                for p in problems
            ]
        )

    clean = error(None)
    assert {fault: rise for fault in faults.FAULTS if (rise := error(fault) - clean) > 0.04} == {}


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("length", [20, 200])
@pytest.mark.parametrize("repeats", [1, 4])
def test_plain_steps_are_found_even_in_a_fixed_order(noise, length, repeats):
    truth = np.repeat([0, 1, 2] * repeats, length)
    x = np.eye(3)[truth] + np.random.default_rng(0).normal(0, noise, (len(truth), 3))
    assert frame_error(truth, dl.HDS().fit(x).segmentations_) <= 0.02


@both
def test_either_level_can_be_asked_for(model):
    truth = np.repeat([0, 1, 0, 1], 600)
    phase = np.cumsum(np.array([0.15, 0.3])[truth])
    x = np.column_stack([np.abs(np.sin(phase)), np.cos(phase) ** 3]) + np.random.default_rng(0).normal(
        0, 0.02, (2400, 2)
    )
    usual, phases = model(2).fit(x), model(2, level="phases").fit(x)
    assert usual.level_ == "bouts" and frame_error(truth, usual.segmentations_) < 0.05
    assert phases.level_ == "phases" and noted(phases, "phases")


@both
def test_far_more_classes_than_the_data_has_are_not_given(model):
    fitted = model(20).fit(dl.datasets.simulate_switching("rotations"))
    assert fitted.n_classes_ <= 6 and noted(fitted, "of the 20 classes")


def test_people_with_offsets_share_their_classes():
    whole = dl.datasets.simulate_switching("decays", 3000)
    parts = [whole[start : start + 1000] for start in (0, 1000, 2000)]
    people = [
        part.values + 5 * np.random.default_rng(i).normal(size=whole.n_channels)
        for i, part in enumerate(parts)
    ]
    hds = dl.HDS(5).fit(people)
    assert frame_error(parts, hds.segmentations_) < 0.15 and noted(hds, "own mean")
    assert frame_error(parts[0], hds.predict(people[0] - 7)) < 0.15


def test_classes_that_follow_recordings_are_said_to():
    rng = np.random.default_rng(0)
    hds = dl.HDS(3).fit([rng.normal(0, size, (300, 2)) for size in (1, 4, 16)])
    assert noted(hds, "follow the recordings") and noted(hds, "No class recurs")


def test_the_gain_on_unseen_frames_peaks_at_the_true_count(data_dir):
    table = dl.sweep(
        dl.HDS(), {"n_classes": [4, 8, 12]}, dl.datasets.load_mocap6(), n_seeds=1, held_out=False
    )
    assert table["held_out_gain"].is_monotonic_increasing


def test_a_routine_that_is_repeated_exactly_keeps_its_bouts():
    routine = dl.datasets.simulate_switching("exercises")
    x = np.tile(routine.values, (8, 1)) + np.random.default_rng(0).normal(0, 0.01, (8 * len(routine), 6))
    assert frame_error(np.tile(routine.truth, 8), dl.HDS(6).fit(x).segmentations_) < 0.05
