"""The engine against a list of every segmentation."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import chisquare

from dynseg_lab import InputError
from dynseg_lab import semimarkov as sm

pytestmark = pytest.mark.oracle


def random_scores(seed, frames=6, classes=2, longest=3, spread=1.0, forbidden=0.0, table=True):
    rng = np.random.default_rng(seed)

    def draw(*shape, holes=0.0):
        return np.where(rng.random(shape) < holes, -np.inf, spread * rng.normal(size=shape))

    return sm.Scores(
        draw(classes),
        draw(classes, classes, holes=forbidden),
        draw(classes, longest, holes=forbidden),
        draw(classes, longest),
        draw(frames, classes),
        draw(frames, classes),
        draw(frames, classes, longest) if table else None,
    )


def enumerate_all(scores, start=0, previous=None):
    """Yield ((start, stop, class), ...) with its score."""
    frames, (classes, longest) = len(scores.begin), scores.duration.shape
    if start == frames:
        yield (), 0.0
    for stop in range(start + 1, min(start + longest, frames) + 1):
        for c in range(classes):
            k = stop - start - 1
            score = scores.initial[c] if previous is None else scores.transition[previous, c]
            score += (scores.last_duration if stop == frames else scores.duration)[c, k]
            score += scores.begin[start, c] + scores.end[stop - 1, c]
            score += 0 if scores.segment is None else scores.segment[stop - 1, c, k]
            for rest, rest_score in enumerate_all(scores, stop, c):
                yield ((start, stop, c), *rest), score + rest_score


def as_path(segmentation):
    return tuple(zip(segmentation.starts, segmentation.stops, segmentation.labels, strict=True))


@given(
    st.integers(0, 10**6),
    st.integers(1, 6),
    st.integers(1, 3),
    st.integers(1, 4),
    st.sampled_from([1.0, 30.0, 2000.0]),
    st.sampled_from([0.0, 0.4]),
    st.booleans(),
)
@example(215, 4, 2, 1, 2000.0, 0.0, False)
def test_sums_posteriors_and_best_path_equal_enumeration(
    seed, frames, classes, longest, spread, holes, table
):
    scores = random_scores(seed, frames, classes, longest, spread, holes, table)
    paths = dict(enumerate_all(scores))
    assume(max(paths.values()) > -np.inf)
    total = logsumexp(list(paths.values()))
    occupied, starts = np.zeros((2, frames, classes))
    transitions, durations = np.zeros((classes, classes)), np.zeros((2, classes, longest))
    for path, score in paths.items():
        p = np.exp(score - total)
        for i, (start, stop, c) in enumerate(path):
            occupied[start:stop, c] += p
            starts[start, c] += p
            durations[int(stop == frames), c, stop - start - 1] += p
            if i:
                transitions[path[i - 1][2], c] += p

    found = sm.posteriors(scores)
    assert sm.forward(scores).log_likelihood == pytest.approx(total)
    assert sm.backward(scores).log_likelihood == pytest.approx(total)
    np.testing.assert_allclose(found.frames, occupied, atol=1e-9)
    np.testing.assert_allclose(found.starts, starts, atol=1e-9)
    np.testing.assert_allclose(found.transitions, transitions, atol=1e-9)
    np.testing.assert_allclose([found.durations, found.last_durations], durations, atol=1e-9)
    assert as_path(sm.viterbi(scores)) == max(paths, key=paths.get)


@pytest.mark.parametrize("table", [False, True])
def test_draws_follow_the_enumerated_posterior(table):
    scores = random_scores(3, frames=4, spread=0.3, table=table)
    scores.transition[0, 0] = -np.inf
    paths = {path: score for path, score in enumerate_all(scores) if score > -np.inf}
    rng, messages, draws = np.random.default_rng(0), sm.forward(scores), 8000
    counts = Counter(as_path(sm.sample(scores, rng, messages)) for _ in range(draws))
    expected = draws * np.exp(np.array(list(paths.values())) - messages.log_likelihood)
    assert set(counts) <= set(paths)
    assert chisquare([counts[path] for path in paths], expected).pvalue > 0.001


def test_frame_sums_add_up_each_segment():
    frame, first = np.random.default_rng(0).normal(size=(2, 7, 3))
    begin, end = sm.frame_sums(frame, first)
    np.testing.assert_allclose(begin[2] + end[5], first[2] + frame[3:6].sum(axis=0))


def test_long_recordings_do_not_underflow():
    begin, end = sm.frame_sums(np.full((100_000, 2), -50.0))
    half = np.log([0.5, 0.5])
    lengths, survival = np.log([[0.5, 0.5]] * 2), np.log([[1, 0.5]] * 2)
    scores = sm.Scores(half, np.array([half, half]), lengths, survival, begin, end)
    assert sm.forward(scores).log_likelihood == pytest.approx(-50.0 * 100_000, abs=1e-3)
    np.testing.assert_allclose(sm.posteriors(scores).frames, 0.5, atol=1e-4)


def test_impossible_lengths_and_wrong_shapes_are_refused():
    scores = random_scores(0, frames=5, longest=2)
    pairs_only = np.array([[-np.inf, 0.0]] * 2)
    with pytest.raises(InputError, match="No segmentation"):
        sm.viterbi(replace(scores, duration=pairs_only, last_duration=None))
    with pytest.raises(InputError, match="shape"):
        sm.forward(replace(scores, end=np.zeros((4, 2))))


@pytest.mark.parametrize("seed", [None, 0, 1])
def test_a_table_made_in_chunks_gives_the_draws_of_the_whole_table(seed, monkeypatch):
    monkeypatch.setattr(sm.inference, "_CHUNK_ENTRIES", 1)
    scores, bounds = random_scores(5, frames=300, classes=5, longest=4, table=True), [0, 1, 32, 33, 200, 300]
    asked = []

    def make(own):
        asked.append(own.stop - own.start)
        table = scores.segment[own].copy()
        table[np.arange(len(table))[:, None, None] + np.zeros((5, 1)) < np.arange(4)] = np.nan
        return table

    def rng():
        return None if seed is None else np.random.default_rng(seed)

    stops, labels, total = sm.draw_each(replace(scores, segment=None), np.array(bounds), rng(), make)
    assert max(asked) < 40
    shared, paths, likelihood = rng(), [], 0
    for a, b in itertools.pairwise(bounds):
        own = replace(scores, begin=scores.begin[a:b], end=scores.end[a:b], segment=scores.segment[a:b])
        found = sm.sample(own, shared) if shared else sm.viterbi(own)
        paths += zip(found.stops + a, found.labels, strict=True)
        likelihood += sm.forward(own).log_likelihood
    assert list(zip(stops, labels, strict=True)) == paths
    assert total < likelihood if seed is None else total == pytest.approx(likelihood)


@pytest.mark.oracle
@pytest.mark.parametrize("spread", [1.0, 30.0, 2000.0])
@pytest.mark.parametrize("sampled", [False, True])
def test_skipping_hopeless_classes_changes_no_draw(spread, sampled):
    for seed in range(30):
        scores = random_scores(seed, 12, 4, 3, 1.0, 0.0, True)
        scores = replace(scores, segment=spread * scores.segment)
        whole, in_parts = (
            sm.draw_each(
                scores, np.array([0, 5, 12]), np.random.default_rng(seed) if sampled else None, table
            )
            for table in (None, scores.segment.__getitem__)
        )
        np.testing.assert_array_equal(whole[:2], in_parts[:2])
        assert whole[2] == pytest.approx(in_parts[2])
