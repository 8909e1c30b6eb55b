"""Rules against chance, on segmentations that are made by hand."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import binom

import dynseg_lab as dl
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.interaction import chance_test
from dynseg_lab.interaction.chance import bouts_of, evidence_by_window, lag_windows, neighbours
from dynseg_lab.interaction.rules import find_rules


def timeline(starts, labels, n_frames, length=8):
    frames = np.zeros(n_frames, np.int64)
    for start, label in zip(starts, labels, strict=True):
        frames[start : start + length] = label
    return Segmentation.from_frame_labels(frames)


def game(seed, n=24, lag=6, answer=lambda shown, rng: shown + 4, alternate=False):
    """Two timelines with rest as 0. The leader's classes are 1 to 4."""
    rng = np.random.default_rng(seed)
    starts = np.cumsum(rng.integers(25, 36, n))
    shown = 1 + (np.arange(n) % 2 if alternate else rng.integers(4, size=n))
    late = starts + lag + rng.integers(-1, 2, n)
    return timeline(starts, shown, 40 * n + 50), timeline(late, answer(shown, rng), 40 * n + 50)


def bouts(*timelines):
    return [bouts_of(own, np.array([0, own.n_frames]), 0) for own in timelines]


def rules_of(*timelines):
    return find_rules(bouts(*timelines), bouts(*timelines), (False, False), 10.0)[0]


@pytest.mark.oracle
def test_the_evidence_is_a_sum_of_binomial_ratios():
    first, second = bouts(*game(0, answer=lambda shown, rng: np.where(rng.random(24) < 0.7, shown + 4, 5)))
    sides = enumerate((first, second))
    events = sorted((own.starts[i], side, c) for side, own in sides for i, c in enumerate(own.labels))
    pairs = [(a, b) if b[1] else (b, a) for a, b in pairwise(events) if a[1] != b[1]]
    windows, expected = lag_windows(first, second), []
    for low, high in [*windows, *((2 * low - high, 2 * high - low) for low, high in windows)]:
        total = 0
        for i, j in np.ndindex(9, 9):
            hits = sum((a[2], b[2]) == (i, j) and low <= b[0] - a[0] < high for a, b in pairs)
            n, others = [np.sum(first.labels == i), np.sum(second.labels == j)][
                :: 1 if low + high >= 0 else -1
            ]
            chance = 1 - np.exp(-others * (high - low) / first.n_frames[0])
            if 1 < hits <= n and hits > n * chance:
                total += max(binom.logpmf(hits, n, hits / n) - binom.logpmf(hits, n, chance) - 2, 0)
            total = np.nan if hits > n else total
        expected.append(total)
    expected = np.reshape(expected, (2, -1)).mean(axis=0)
    found, known = evidence_by_window(first, second, neighbours(first, second), windows), ~np.isnan(expected)
    assert known.mean() > 0.6 and found.max() > 30
    np.testing.assert_allclose(found[known], expected[known], atol=1e-6)


@pytest.mark.parametrize("lag", [3, 6, 12])
def test_rules_carry_their_support_and_lag(lag):
    first, second = game(1, 48, lag=lag)
    rules = rules_of(first, second)
    assert [(r.agent, r.action, r.response) for r in rules] == [(0, c, c + 4) for c in (1, 2, 3, 4)]
    for rule in rules:
        assert rule.count == rule.out_of == np.sum(first.labels == rule.action) and not rule.together
        assert abs(rule.lag - lag / 10) <= 0.1 and rule.p_value <= 0.01 and rule.surprise > 8
    assert {(r.agent, r.action) for r in rules_of(second, first)} == {(1, c) for c in (1, 2, 3, 4)}


def test_starting_together_is_no_answer():
    rules = rules_of(*game(2, n=48, lag=0))
    assert len(rules) == 4 and all(rule.together and rule.lag <= 0.1 for rule in rules)


def test_the_way_round_to_the_next_turn_is_no_rule():
    assert [(r.agent, r.action, r.response) for r in rules_of(*game(3, alternate=True))] == [
        (0, 1, 5),
        (0, 2, 6),
    ]


def test_a_bout_counts_once_however_it_is_cut():
    first, second = game(4)
    frames = Segmentation(np.arange(first.n_frames) + 1, first.frame_labels)
    assert rules_of(frames, second) == rules_of(first, second)


@pytest.mark.parametrize("alternate", [False, True])
def test_strangers_with_one_start_and_tempo_seldom_get_a_rule(alternate):
    pairs = [
        (game(s, 12, alternate=alternate)[0], game(s + 500, 12, alternate=alternate)[1]) for s in range(100)
    ]
    assert sum(bool(rules_of(*pair)) for pair in pairs) <= 5


def test_a_partner_who_answers_on_time_but_at_random_seldom_gets_a_rule():
    games = [game(seed, 48, answer=lambda shown, rng: rng.integers(5, 9, 48)) for seed in range(40)]
    assert sum(bool(rules_of(*each)) for each in games) <= 2


def test_the_public_test_shows_its_shuffles():
    found = [dict(zip("ab", (replace(own, fps=10) for own in game(seed)), strict=True)) for seed in (5, 6)]
    test = chance_test(found, rest=0, n_shuffles=49)
    assert test.p_value == 1 / 50 and test.observed > 5 * np.median(test.null)
    shuffled = test.shuffled(7)
    assert shuffled[0]["a"] is found[0]["a"] and shuffled[1]["b"].fps == 10
    assert chance_test(shuffled, rest=0).observed == pytest.approx(test.null[7], abs=5)
    with pytest.raises(dl.InputError, match="two agents"):
        chance_test([found[0]["a"]])
