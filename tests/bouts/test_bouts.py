import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import logm

import dynseg_lab as dl
from dynseg_lab.bouts import find_bouts, likeness, partition
from dynseg_lab.features import steps
from dynseg_lab.features.products import summed_products, summed_rows, unpacked

seeds = st.integers(0, 10**6)


def packed(x, bounds):
    return summed_products(np.column_stack([np.ones(len(x)), x]), np.array(bounds))


def slow_score(x):
    count, size = len(x) + 0.2, x.shape[1]
    scatter = x.T @ x - np.outer(x.sum(axis=0), x.sum(axis=0)) / (len(x) + 1e-3)
    return -count / 2 * np.log(np.linalg.det((scatter + (0.2 + 0.003 * len(x)) * np.eye(size)) / count))


@given(seeds, st.integers(1, 6))
def test_products_are_summed_by_block_and_group(seed, size):
    z = np.random.default_rng(seed).normal(size=(20, size))
    blocks = summed_products(z, np.array([2, 3, 9, 20]))
    np.testing.assert_allclose(
        unpacked(blocks, size), [z[a:b].T @ z[a:b] for a, b in [(2, 3), (3, 9), (9, 20)]]
    )
    sums = summed_rows(z, np.array([0, 4, 10]), np.array([3, 4, 20]), np.array([1, 0, 1]))
    np.testing.assert_allclose(sums, [np.zeros(size), z[:3].sum(axis=0) + z[10:].sum(axis=0)], atol=1e-12)


@settings(max_examples=10)
@given(seeds, st.integers(1, 7), st.integers(1, 4))
def test_every_interval_has_its_gaussian_score(seed, size, block):
    x = np.random.default_rng(seed).normal(size=(40 * block, size)) + 1
    blocks = packed(x, range(0, len(x) + 1, block))
    scores = partition.interval_scores(blocks, size)
    for last, back in itertools.product(range(0, 40, 3), range(partition.LONGEST)):
        if back <= last:
            expected = slow_score(x[(last - back) * block : (last + 1) * block])
            assert scores[last, back] == pytest.approx(expected, abs=1e-6)
    assert partition.gaussian_scores(blocks.sum(axis=0), size) == pytest.approx(slow_score(x))


@given(seeds, st.floats(0, 3))
def test_the_partition_is_the_best_of_all(seed, penalty):
    scores = np.random.default_rng(seed).normal(size=(9, partition.LONGEST))

    def total(stops):
        return sum(scores[b - 1, b - a - 1] - penalty for a, b in itertools.pairwise([0, *stops]))

    cuts = (cut for size in range(9) for cut in itertools.combinations(range(1, 9), size))
    best = max(([*cut, 9] for cut in cuts if 4 in cut), key=total)
    assert partition.partition(scores, np.array([0, 4, 9]), penalty).tolist() == best


@pytest.mark.filterwarnings("ignore:logm result")
@given(seeds, st.integers(1, 4))
def test_an_interval_is_described_by_a_matrix_logarithm(seed, size):
    x = np.random.default_rng(seed).normal(size=(30, size)) + 2
    floor, mean = (0.01 + 0.4 * size / 30) * np.eye(size), 2 * x.mean(axis=0)[None]
    spread = np.cov(x.T, bias=True) + floor
    embedded = np.block([[np.ones((1, 1)), mean], [mean.T, spread + mean.T @ mean]])
    for with_mean, matrix in ((True, embedded), (False, x.T @ x / 30 + floor)):
        found = likeness.describe(packed(x, [0, 30]), size, with_mean=with_mean)
        np.testing.assert_allclose(found[0], logm(matrix).ravel(), atol=1e-6)


@given(seeds, st.integers(2, 12))
def test_grouping_always_joins_the_cheapest_pair(seed, count):
    rng = np.random.default_rng(seed)
    points, sizes, sources = rng.normal(size=(count, 3)), rng.uniform(1, 50, count), rng.integers(0, 3, count)
    groups = {i: [i] for i in range(count)}

    def cost(pair):
        a, b = (groups[i] for i in pair)
        centre, mix = (
            [np.average(table[g], axis=0, weights=sizes[g]) for g in (a, b)]
            for table in (points, np.eye(3)[sources])
        )
        shared = mix[0] @ mix[1] / np.linalg.norm(mix[0]) / np.linalg.norm(mix[1])
        weight = (1 / sizes[a].sum() + 1 / sizes[b].sum()) ** -0.75
        return np.sum((centre[0] - centre[1]) ** 2) * weight * (1 + shared / 2)

    for first, second in likeness.group(points, sizes, sources).tolist():
        assert (first, second) == min(itertools.combinations(groups, 2), key=cost)
        groups[first] += groups.pop(second)


@pytest.mark.parametrize("length", [60, 400, 3000])
@pytest.mark.parametrize("n_classes", [3, None])
def test_bouts_are_found_at_any_time_scale(length, n_classes):
    rng = np.random.default_rng(length)
    truth = np.repeat([0, 1, 2, 1, 0, 2, 0, 1], length)
    x = rng.normal(size=(len(truth), 3)) * (0.3 + 1.3 * np.eye(3))[truth]
    bouts = find_bouts([x], [np.ones(len(x))], n_classes, 0, np.inf)
    assert bouts.n_classes == 3
    assert bouts.length == pytest.approx(length, rel=0.15)
    assert dl.metrics.frame_error(truth, np.repeat(bouts.labels, bouts.intervals.lengths)) < 0.08


def test_clips_too_short_to_cut_are_grouped_whole():
    rng, truth = np.random.default_rng(0), np.tile([0, 1, 2], 10)
    clips = [rng.normal(size=(12, 3)) * (0.1 + 2 * np.eye(3))[label] for label in truth]
    bouts = find_bouts(clips, [np.ones(12)] * 30, 3, 0, np.inf)
    assert dl.metrics.frame_error(np.repeat(truth, 12), np.repeat(bouts.labels, bouts.intervals.lengths)) == 0


def test_only_a_step_that_is_wild_among_its_neighbours_is_distrusted():
    errors = np.random.default_rng(0).normal(size=(400, 4)) * np.repeat([1, 30], 200)[:, None]
    errors[100] = 30
    weights = steps.trust(errors)
    assert weights[100] < 0.01
    assert np.mean(weights[215:] == 1) > 0.99
