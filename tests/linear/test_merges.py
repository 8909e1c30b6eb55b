import naive_linear as naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import is_valid_linkage
from scipy.spatial.distance import pdist, squareform

from dynseg_lab import InputError, linear
from dynseg_lab.linear.prior import make_prior

pytestmark = pytest.mark.oracle

seeds, presets = st.integers(0, 10**6), st.sampled_from(["default", "paper"])


def states(seed, n_frames=70):
    x, _ = naive.switching_decays(seed, n_frames=n_frames)
    return x - x.mean(axis=0)


@settings(max_examples=10)
@given(seeds, presets, st.integers(2, 6), st.integers(6, 20))
def test_forward_merge_is_algorithm_1(seed, preset, shortest, longest):
    x = states(seed)
    usual = linear.forward_merge(x, min_length=shortest, max_length=longest, preset=preset)
    low, high = usual.merge_threshold - 1e-3, usual.update_threshold + 0.05
    found = linear.forward_merge(
        x, min_length=shortest, max_length=longest, preset=preset, merge_threshold=low, update_threshold=high
    )
    intervals, likelihoods = naive.forward_merge(x, make_prior([x], preset), shortest, longest, low, high)
    assert np.column_stack([found.intervals.starts, found.intervals.stops]).tolist() == intervals
    np.testing.assert_allclose(found.decisions[0].likelihoods[shortest:], likelihoods, rtol=1e-6, atol=1e-6)
    assert (found.intervals.stops[:-1] - found.intervals.starts[1:] == shortest - 1).all()


@given(seeds, presets)
def test_recursive_update_equals_the_batch_fit(seed, preset):
    x = states(seed, 40)
    merger = linear.ForwardMerger(
        x, max_length=99, merge_threshold=-1e9, update_threshold=-1e9, preset=preset
    )
    merger.push(x)
    for found, expected in zip(merger.system, naive.batch_fit(x[:-1], x[1:], merger.prior), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-8)
    if preset == "paper":
        np.testing.assert_allclose(merger.system[0], naive.equation_5([x], merger.prior.delta), atol=1e-8)


@pytest.mark.parametrize("shortest", [2, 5])
def test_frame_by_frame_equals_all_at_once(shortest):
    x = states(0)
    merger = linear.ForwardMerger(x, min_length=shortest)
    online = [merger.push(frame) for frame in x]
    whole = linear.forward_merge(x, min_length=shortest).decisions[0]
    assert [one.actions[0] for one in online] == whole.actions.tolist()
    np.testing.assert_allclose([one.likelihoods[0] for one in online], whole.likelihoods)


@pytest.mark.parametrize(("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e4)])
def test_merges_are_unit_free(scale, shift):
    x = states(1, 200)
    plain, other = (
        linear.forward_merge(y, merge_threshold=-0.2, update_threshold=0) for y in (x, x * scale + shift)
    )
    np.testing.assert_array_equal(plain.intervals.starts, other.intervals.starts)
    trees = [linear.nearest_merge(y, plain.intervals) for y in (x, x * scale + shift)]
    np.testing.assert_array_equal(trees[0].cut(3), trees[1].cut(3))


def test_no_interval_crosses_a_join():
    found = linear.forward_merge([states(0, 30), states(1, 2), states(2, 41)]).intervals
    assert [found.stops[found.sequences == i].max() for i in range(3)] == [30, 2, 41]
    assert all(found.starts[found.sequences == i].min() == 0 for i in range(3))


@settings(max_examples=6)
@given(seeds, presets)
def test_nearest_merge_is_algorithm_2(seed, preset):
    x = states(seed)
    intervals = linear.forward_merge(x, min_length=5, max_length=16, preset=preset).intervals
    tree = linear.nearest_merge(x, intervals, preset=preset)
    spans = list(zip(intervals.starts, intervals.stops, strict=True))
    for groups, distances, H in naive.nearest_merge(x, spans, make_prior([x], preset), preset == "default"):
        n = len(groups)
        assert tree.cut(n).tolist() == [next(c for c in range(n) if span in groups[c]) for span in spans]
        np.testing.assert_allclose(tree.distances(n), distances, rtol=1e-6, atol=1e-6)
        assert tree.H[n] == pytest.approx(H)
    assert is_valid_linkage(tree.linkage())


def test_candidates_are_the_local_minima_of_equation_11():
    tree = linear.nearest_merge(states(3, 400))
    step = {n: tree.H[n + 1] - tree.H[n] for n in range(1, 12)}
    minima = [n for n in range(2, 11) if step[n] < min(step[n - 1], step[n + 1])]
    assert minima
    assert tree.candidates() == sorted(minima, key=step.get)


def test_the_map_keeps_distances_and_its_bearing():
    tree = linear.nearest_merge(states(3, 400))
    firsts = np.unique(tree.cut(2), return_index=True)[1]
    np.testing.assert_allclose(squareform(pdist(tree.coordinates(2)[firsts])) ** 2, tree.distances(2))
    turned = tree.coordinates(5)[:, ::-1] + 3
    np.testing.assert_allclose(tree.coordinates(5, turned), turned, atol=1e-8)


def test_intervals_outside_the_data_are_refused():
    with pytest.raises(InputError, match="inside"):
        linear.nearest_merge(states(0), linear.Intervals(*np.array([[0, 0], [0, 60], [10, 99]])))
