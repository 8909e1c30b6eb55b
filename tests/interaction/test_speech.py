"""Speech as it is spoken: word order, fillers, unknown words and doubt."""

from dataclasses import replace

import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.datasets import score_flag_fit, simulate_flag_games


def saying(game, words, **changes):
    return replace(game, agents=(dl.Agent("instructor", words=words), game["performer"]), **changes)


def fit(games, n_classes=9):
    return dl.CoupledGPHSMM(n_classes, n_restarts=1).fit(games)


def test_the_same_words_in_another_order_are_another_command(tmp_path):
    texts = ["red up white down", "red down white up", "white up red up", "white down red down"]
    phrases = {" ".join(text.split()[:2]): tuple(text.split()) for text in texts}
    games = [
        saying(
            game,
            [
                (turn.command_start + i / 4, turn.command_start + (i + 1) / 4, word)
                for turn in game.turns
                for i, word in enumerate(phrases[turn.command])
            ],
            phrases=phrases,
        )
        for game in simulate_flag_games()
    ]
    model = fit(games)
    score = score_flag_fit(model, games)
    assert score.solved and score.answers == 1
    model.save(tmp_path / "order.dynseg")
    reply = dl.load(tmp_path / "order.dynseg").interpret("Red down, white up!")
    assert model.class_names_[reply.action] == "“red down white up”" and reply.probability > 0.99


@pytest.mark.parametrize("share", [0.3, 0.7])
@pytest.mark.parametrize(
    "offsets", [(-0.28, -0.28), (-0.75, -0.75), (0, 2.8)], ids=["first", "alone", "anywhere"]
)
def test_a_filler_costs_no_command(offsets, share):
    rng, games = np.random.default_rng(0), []
    for game in simulate_flag_games():
        times = [turn.command_start + rng.uniform(*offsets) for turn in game.turns if rng.random() < share]
        games.append(saying(game, [*game["instructor"].words, *((t, t + 0.28, "um") for t in times)]))
    model = fit(games)
    score = score_flag_fit(model, games)
    assert score.solved and score.answers == 1 and any("“um”" in note for note in model.notes_)
    assert model.interpret("um, red up") == model.interpret("red up")


def test_an_optional_word_that_changes_the_answer_is_no_filler():
    games = simulate_flag_games(2)
    for game in simulate_flag_games(2, rules="opposite", random_state=1):
        marks = [(turn.command_start - 0.3, turn.command_start, "not") for turn in game.turns]
        games.append(saying(game, [*game["instructor"].words, *marks]))
    model = fit(games, 13)
    assert model.interpret("not red up").response == model.interpret("red down").response is not None


def test_unknown_words_are_named_and_doubt_is_shown():
    model = fit(simulate_flag_games())
    assert model.interpret("red up").probability > 0.98 and not model.interpret("red up").ambiguous
    for words, unknown, rivals in [
        ("red dwon", ("dwon",), {"“red up”", "“red down”"}),
        ("blue up", ("blue",), {"“red up”", "“white up”"}),
        ("red", (), {"“red up”", "“red down”"}),
    ]:
        reply = model.interpret(words)
        assert (
            reply.ambiguous and reply.unknown == unknown and reply.probability == pytest.approx(0.5, abs=0.1)
        )
        assert {model.class_names_[c] for c, p in reply.candidates.items() if p > 0.1} == rivals
        with pytest.raises(dl.InputError, match="could be.*" + "".join(unknown)):
            model.respond(words)
    assert "please" in model.respond("red up please").notes[0]
