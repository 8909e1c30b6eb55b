import numpy as np
import pytest
from harness.kernel import assert_sound, move_to_both_ends

import dynseg_lab as dl
from dynseg_lab import widgets
from dynseg_lab.course.commanding import Commander
from dynseg_lab.course.game_study import count_at_lags, secret_rules
from dynseg_lab.datasets import simulate_flag_games


def source(panel, name):
    return panel.views[0].root.select_one({"name": name})


def test_the_learned_model_plays_by_secret_rules():
    panel = widgets.flag_playground()
    panel.set(rules="secret", random_state=2)
    rules, raised = panel.games[0].rules, dict.fromkeys(("red", "white"), False)
    assert rules == secret_rules(("red", "white"), 2) and all(c != m for c, m in rules.items())
    for command in np.random.default_rng(0).choice(list(rules), 12):
        flag, way = rules[command].split()
        raised[flag] = way == "up"
        np.testing.assert_allclose(panel.command(str(command))[1::2], list(raised.values()), atol=0.1)
        assert "✓" in panel.status.text and panel.views[0].playing
    assert_sound(panel)
    with pytest.raises(dl.InputError, match="words that it has heard"):
        panel.command("jump")


def test_three_flags_in_japanese_with_a_table_of_ones_own():
    panel = widgets.flag_playground({"red up": "blue up", "blue up": "red up"}, flags=3, language="ja")
    np.testing.assert_allclose(panel.command("赤上げて")[1::2], [0, 0, 1], atol=0.1)
    animation, flags = panel.views[0].animation, source(panel, "stage flags")
    first, last = (animation.at(flags, frame)["y"].mean(axis=1) for frame in (0, animation.n_frames - 1))
    assert (last - first > 30).tolist() == [False, False, True]


def test_a_cancelled_fit_can_still_be_commanded():
    panel = widgets.flag_playground(n_games=2)
    panel.set(slowly=True)
    panel.runner.cancel()
    assert panel.result.cancelled_ and "Stopped early" in panel.status.text
    assert panel.command("red up")[1] > 0.9


def test_classes_take_the_colours_of_the_truth():
    panel = widgets.interaction_view(simulate_flag_games(random_state=5))
    assert_sound(panel)
    bars = source(panel, "sheet").data
    is_action, strips = bars["label"] >= 0, np.unique(bars["top"])
    said, truly_said, done, truly_done = (
        bars["color"][is_action & (bars["top"] == top)].tolist() for top in strips
    )
    assert said == truly_said and done == truly_done


def test_counts_at_each_lag():
    first = dl.Segmentation([2, 4, 6, 8], [0, -1, 1, -1], fps=2)
    second = dl.Segmentation([2, 4, 6, 8], [-1, 2, -1, 3], fps=2)
    study = count_at_lags([{"first": first, "second": second}], "second", reach=1)
    assert study.lags.tolist() == [-1, -0.5, 0, 0.5, 1]
    assert study.counts[0].tolist() == [[0, 1, 0], [0, 0, 1]] and study.counts[2].tolist() == [[1, 0, 0]] * 2
    np.testing.assert_allclose(study.information[:3], [1, 0, 0], atol=1e-12)


def two_people(kind):
    """Interactions that are not flag games."""
    rng = np.random.default_rng(0)
    for game in simulate_flag_games(2, n_commands=8):
        words, motion = game["instructor"].words, game["performer"].motion
        chatter = [(w.start + 1.2, w.stop + 1.2, f"$${rng.integers(12)}$$") for w in words[:-2]]
        wide = dl.Recording(np.roll(motion.values, 9, axis=0) @ rng.normal(size=(4, 20)), motion.fps)
        agents = {
            "words": (dl.Agent("a", words=words), dl.Agent("b", words=chatter)),
            "motion": (dl.Agent("a", motion), dl.Agent("b", wide)),
            "both": (dl.Agent("a", wide, words), dl.Agent("b", motion, chatter)),
        }
        yield dl.Interaction(agents[kind])


@pytest.mark.parametrize("kind", ["words", "motion", "both"])
def test_any_two_people(kind):
    games = list(two_people(kind))
    view = widgets.interaction_view(games, dl.CoupledGPHSMM(n_sweeps=2, n_restarts=1))
    for page in ("game", "sweeps", "coupling"):
        view.set(page=page)
        move_to_both_ends(view)
    move_to_both_ends(widgets.lag_slider(games, view.result))
    move_to_both_ends(widgets.watch_game(games))
    with pytest.raises(dl.InputError, match="fitted to other games"):
        widgets.interaction_view(games[0], view.result)


def test_a_model_without_commands_says_so():
    games = simulate_flag_games(2)
    model = dl.CoupledGPHSMM(1, preset="paper", max_length=3, n_sweeps=1, n_restarts=1).fit(games)
    with pytest.raises(dl.InputError, match="found no commands"):
        Commander(model, games[0]).command("red up")


def test_a_class_that_both_agents_use_has_each_ones_own_name():
    games = simulate_flag_games(2, n_commands=8)
    model = dl.CoupledGPHSMM(5, start="random", n_restarts=1).fit(games)
    found = model.segmentations_[0]
    expected = [[model.names_for(agent)[c] for c in found[agent].labels] for agent in found]
    assert expected[1] != [model.class_names_[c] for c in found["performer"].labels]
    sheet = source(widgets.interaction_view(games, model), "sheet").data
    said, truly_said, done, _ = (list(sheet["name"][sheet["top"] == top]) for top in np.unique(sheet["top"]))
    assert [said, done] == expected
    assert truly_said == [games[0].class_names[c] for c in games[0].truth["instructor"].labels]
    probed = source(widgets.lag_slider(games, model), "lag timeline").data["name"]
    assert sorted(probed) == sorted(said + done)
