import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dynseg_lab.search import constants, partition

pytestmark = pytest.mark.oracle

seeds = st.integers(0, 10**6)


def slow_score(x):
    centred = x - x.mean(axis=0)
    scatter = centred.T @ centred + (0.2 + constants.VARIANCE_FLOOR * len(x)) * np.eye(x.shape[1])
    return -len(x) / 2 * np.log(np.linalg.det(scatter / (len(x) + 0.2)))


@settings(max_examples=6)
@given(seeds, st.integers(1, 5), st.integers(1, 4))
def test_every_interval_has_its_gaussian_score(seed, size, block):
    x = np.random.default_rng(seed).normal(size=(36 * block - block // 2, size)) + 1
    blocks = partition.block_moments(x, np.append(np.arange(0, len(x), block), len(x)))
    scores = partition.interval_scores(blocks)
    for last, back in itertools.product(range(2, 36, 3), range(partition.LONGEST)):
        if back <= last:
            expected = slow_score(x[(last - back) * block : (last + 1) * block])
            assert scores[last, back] == pytest.approx(expected, abs=1e-6)
    assert partition.gaussian_scores(blocks.sum(axis=0)) == pytest.approx(slow_score(x))


@given(seeds, st.floats(0, 3))
def test_the_partition_is_the_best_of_all_without_single_blocks(seed, penalty):
    scores = np.random.default_rng(seed).normal(size=(11, partition.LONGEST))

    def total(stops):
        return sum(scores[b - 1, b - a - 1] - penalty for a, b in itertools.pairwise([0, *stops]))

    cuts = ([*cut, 11] for size in range(6) for cut in itertools.combinations(range(1, 11), size))
    best = max((cut for cut in cuts if 4 in cut and np.diff([0, *cut]).min() > 1), key=total)
    assert partition.partition(scores, np.array([0, 4, 11]), penalty).tolist() == best
