import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.datasets import read_flag_game, simulate_flag_game, write_flag_game


@pytest.mark.parametrize(
    "rules", ["obey", "opposite", "other flag", {"red up": "blue up", "blue up": "red up"}]
)
def test_the_motion_is_what_the_rules_call_for(rules):
    game = simulate_flag_game(60, flags=3, rules=rules, noise=0, fps=25)
    values, truth = game["performer"].motion.values, game.truth["performer"].frame_labels
    assert {turn.command for turn in game.turns} == set(game.actions)
    assert values[:, 1::2].min() > -1e-9 and values[:, 1::2].max() < 1 + 1e-9
    for turn in game.turns:
        frames = game.frames(turn.movement_start, turn.movement_stop)
        assert game.movement_in(values[frames]) == turn.movement == game.rules[turn.command]
        assert {game.class_names[label] for label in truth[frames]} == {turn.movement}


def test_rates_of_mistakes_mishearing_noise_and_lag():
    clean, game = (
        simulate_flag_game(600, mistakes=0.2, lag=1.1, **s)
        for s in ({"noise": 0}, {"noise": 0.3, "misheard": 0.1})
    )
    assert game.turns == clean.turns
    assert np.mean([turn.command != turn.movement for turn in game.turns]) == pytest.approx(0.2, abs=0.05)
    assert np.mean([t.movement_start - t.command_start for t in game.turns]) == pytest.approx(1.1, abs=0.02)
    pairs = zip(game["instructor"].words, clean["instructor"].words, strict=True)
    assert np.mean([a != b for a, b in pairs]) == pytest.approx(0.1, abs=0.03)
    noise = game["performer"].motion.values - clean["performer"].motion.values
    assert noise.std() == pytest.approx(0.3, rel=0.02)


def test_a_game_survives_its_folder(tmp_path):
    game = simulate_flag_game(20, language="ja", instants=True, rules="opposite")
    write_flag_game(tmp_path, game)
    back = read_flag_game(tmp_path)
    assert (back.flags, back.rules, back.phrases) == (game.flags, game.rules, game.phrases)
    assert np.array_equal(back.truth["instructor"].frame_labels, game.truth["instructor"].frame_labels)


def test_the_score_sees_wrong_classes():
    games = dl.datasets.simulate_flag_games()
    score = dl.datasets.score_flag_fit(dl.CoupledGPHSMM(5, n_restarts=1).fit(games), games)
    assert max(score.commands, score.movements) < 0.7 and score.rules == 0 and not score.solved


@pytest.mark.parametrize(
    "settings",
    [
        {"flags": ["red", "red"]},
        {"rules": {"red up": "jump"}},
        {"rules": {"red down": "red up", "white down": "white up"}},
        {"flags": 3, "rules": {"red up": "red down", "white up": "white down", "blue up": "blue down"}},
        {"misheard": 2},
        {"language": "fr"},
        {"n_commands": 10**9},
        {"random_state": -1},
    ],
    ids=str,
)
def test_impossible_games_are_refused(settings):
    with pytest.raises(dl.InputError):
        simulate_flag_game(**settings)
