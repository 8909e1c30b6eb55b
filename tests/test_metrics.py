from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import dynseg_lab as dl
from dynseg_lab import metrics

pairs = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=30).map(np.transpose)


@given(pairs)
def test_error_and_matching_equal_the_best_of_all_permutations(pair):
    truth, found = pair
    best = min(np.mean(np.array(order)[found] != truth) for order in permutations(range(4)))
    assert metrics.frame_error(truth, found) == pytest.approx(best)
    renamed = metrics.match_labels(truth, found)
    assert len(set(renamed)) == len(renamed)
    assert np.mean(renamed[found] != truth) == pytest.approx(best)


@given(pairs, st.integers(0, 3))
def test_boundary_f1_uses_the_largest_matching(pair, tolerance):
    expected, seen = (np.flatnonzero(np.diff(labels)) for labels in pair)
    close = np.abs(expected[:, None] - seen) <= tolerance
    hits, total = close[linear_sum_assignment(close, maximize=True)].sum(), len(expected) + len(seen)
    assert metrics.boundary_f1(*pair, tolerance=tolerance) == pytest.approx(2 * hits / total if total else 1)


def test_worked_example_in_every_form():
    truth, found = ["a", "a", "b", "b"], dl.Segmentation([2, 3, 4], [5, 1, 2])
    recording = dl.Recording(np.zeros(4), truth=np.array([0, 0, 1, 1]))
    assert metrics.frame_error(truth, found) == metrics.frame_error([recording], [found]) == 0.25
    assert metrics.purity(truth, found) == 1
    assert metrics.adjusted_rand_index(truth, found) == pytest.approx(4 / 7)


def test_classes_are_matched_once_for_all_recordings_and_joins_are_no_boundaries():
    truth, found = [np.zeros(4), np.ones(4)], [np.zeros(4), np.zeros(4)]
    assert metrics.frame_error(truth, found) == 0.5
    assert metrics.boundary_f1(truth, found) == 1


def test_unequal_lengths_and_absent_truth_are_refused():
    with pytest.raises(dl.InputError, match=r"\[3\] and \[2\]"):
        metrics.frame_error([0, 0, 1], [0, 1])
    with pytest.raises(dl.InputError, match="no true labels"):
        metrics.frame_error(dl.Recording(np.zeros(2)), [0, 1])


def test_the_adjusted_rand_index_is_scikit_learns():
    from sklearn.metrics import adjusted_rand_score

    rng = np.random.default_rng(0)
    for size, n_classes in ((1, 1), (2, 2), (9, 1), (9, 30), (40, 3), (300_000, 2)):
        truth = rng.integers(n_classes, size=size)
        found = np.where(rng.random(size) < 0.7, truth, rng.integers(n_classes, size=size))
        assert metrics.adjusted_rand_index(truth, found) == pytest.approx(adjusted_rand_score(truth, found))


@pytest.mark.parametrize(
    "name", ["frame_error", "purity", "adjusted_rand_index", "adjusted_mutual_information", "boundary_f1"]
)
def test_unlabelled_frames_are_left_out(name):
    truth, found = [0, 0, 1, 1, -1, -1, -1, 0], [2, 2, 1, 1, 1, 0, 2, 2]
    assert getattr(metrics, name)(truth, found) == pytest.approx(float(name != "frame_error"))
