"""Motion with motion: the game of mime, and two real pairs."""

import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.datasets import MIME_RULES, simulate_mime, simulate_mimes
from dynseg_lab.metrics import frame_error


@pytest.fixture(scope="module")
def games():
    return simulate_mimes()


@pytest.fixture(scope="module")
def model(games):
    return dl.CoupledGPHSMM(9).fit(games)


def true_names(model, games, agent):
    """The gesture that each class of `agent` mostly covers."""
    truth = np.concatenate([game[agent].motion.truth for game in games])
    found = np.concatenate([each[agent].frame_labels for each in model.segmentations_])
    return {
        c: games[0][agent].motion.truth_names[np.bincount(truth[found == c]).argmax()] for c in set(found)
    }


def table_of(model, games):
    shown, answered = (true_names(model, games, agent) for agent in ("leader", "follower"))
    return sorted(
        (r.agent, shown.get(r.action), answered.get(r.response)) for r in model.rules().itertuples()
    )


@pytest.mark.parametrize(
    ("n_classes", "settings"),
    [(9, {}), (None, {}), (5, {}), (9, {"noise": 0.1}), (9, {"fps": 30, "lag": 0.3}), (9, {"pause": 0.7})],
    ids=str,
)
def test_exactly_the_four_rules_of_mime_come_out(n_classes, settings):
    for seed in range(3):
        games = simulate_mimes(random_state=seed, **settings)
        model = dl.CoupledGPHSMM(n_classes, n_restarts=1).fit(games)
        assert table_of(model, games) == sorted(("leader", *rule) for rule in MIME_RULES.items())
        np.testing.assert_allclose(model.rules().lag, settings.get("lag", 0.6), atol=0.25)


def test_a_held_pose_and_a_wave_are_single_actions_that_both_share(model, games):
    assert model.n_classes_ == 5 and set(model.features_.values()) == {"positions"}
    assert true_names(model, games, "leader") == true_names(model, games, "follower")
    assert all(
        len(found["leader"]) == 2 * len(game.turns) + 1
        for game, found in zip(games, model.segmentations_, strict=False)
    )
    names = {gesture: model.class_names_[c] for c, gesture in true_names(model, games, "leader").items()}
    assert names["jab"].startswith("z rises by") and "x swings" in names["wave"] and names["rest"] == "rest"


def test_sentences_use_the_users_names(model, games):
    names = true_names(model, games, "leader")
    assert set(model.rules(class_names=names).action_name) == set(MIME_RULES)
    said = [line for line in model.explain(class_names=names) if line.startswith("When leader does “wave”")]
    assert len(said) == 1 and "s later with “circle” (" in said[0]
    assert (
        model.explain(class_names=[""] * 5)
        == model.explain(class_names=model.class_names_)
        == model.explain()
    )


def test_a_movement_is_read_and_answered(model, games):
    names, new = true_names(model, games, "leader"), simulate_mime(random_state=50)
    for turn in new.turns:
        shown = new["leader"].motion[round(turn.command_start * 15) : round(turn.command_stop * 15)]
        reply = model.interpret(shown)
        assert (names[reply.action], names[reply.response]) == (turn.command, turn.movement)
        answer = model.respond(shown.values, pose=[0, 0, 0])
        assert model.interpret(answer, speaker="follower").action == reply.response
    assert model.interpret(np.zeros((20, 3))).response is None
    for call, message in [
        (lambda: model.interpret("wave"), "no words"),
        (lambda: model.respond(np.zeros((9, 2))), "3"),
    ]:
        with pytest.raises(dl.InputError, match=message):
            call()


def test_mimes_of_strangers_have_no_rules():
    for seed in range(5):
        one, other = (simulate_mime(random_state=s) for s in (seed, seed + 100))
        n = min(len(one), len(other))
        pair = dl.Interaction(
            [dl.Agent("a", one["leader"].motion[:n]), dl.Agent("b", other["follower"].motion[:n])]
        )
        model = dl.CoupledGPHSMM(9).fit(pair)
        assert model.rules(0).empty and any("no rules" in note for note in model.notes_)


@pytest.mark.parametrize("n_classes", [10, None])
def test_pointing(data_dir, n_classes):
    games = [dl.read_interaction(folder) for folder in sorted((data_dir / "pairs" / "pointing").iterdir())]
    model = dl.CoupledGPHSMM(n_classes).fit(games)
    for agent in model.agents_:
        names = np.concatenate([np.array(g[agent].motion.truth_names)[g[agent].motion.truth] for g in games])
        found = np.concatenate([each[agent].frame_labels for each in model.segmentations_])
        assert frame_error(np.unique(names, return_inverse=True)[1], found) <= 0.1
    rules = model.rules()
    assert rules.together.any() and rules["count"].between(5, 30).all()
    assert not any(" s later" in line for line in model.explain())  # These files have no rate.


@pytest.mark.parametrize("n_classes", [None, 3, 9])
def test_the_fist_bump(data_dir, n_classes):
    model = dl.CoupledGPHSMM(n_classes).fit(dl.read_interaction(data_dir / "pairs" / "fist-bump"))
    for found in model.segmentations_[0].values():
        assert 24 <= 1 + np.count_nonzero(np.diff(found.labels)) <= 80
    rules = model.rules()
    assert (
        len(rules) == 1
        and rules.lag[0] < 1
        and rules["count"][0] >= 11
        and rules.action[0] == rules.response[0]
    )
