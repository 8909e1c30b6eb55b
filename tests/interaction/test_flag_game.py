from dataclasses import replace

import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.datasets import read_flag_game, score_flag_fit, simulate_flag_game, simulate_flag_games


@pytest.fixture(scope="module")
def games():
    return simulate_flag_games()


@pytest.fixture(scope="module")
def model(games):
    return dl.CoupledGPHSMM(9).fit(games)


def quick_fit(games, n_classes=9, **settings):
    return dl.CoupledGPHSMM(n_classes, **{"n_restarts": 1, "n_sweeps": 5} | settings).fit(games)


def with_motion(games, change):
    """The games with `change(values, rng)` as the performer's motion."""
    changed = []
    for seed, game in enumerate(games):
        motion = game["performer"].motion
        motion = dl.Recording(change(motion.values, np.random.default_rng(seed)), motion.fps)
        changed.append(replace(game, agents=(game["instructor"], dl.Agent("performer", motion))))
    return changed


@pytest.mark.parametrize("style", ["spans", "instants"])
def test_recorded_games_are_solved_in_19_of_20_seeds(data_dir, style):
    games = [read_flag_game(folder) for folder in sorted((data_dir / "flag-game" / style).iterdir())]
    scores = [score_flag_fit(dl.CoupledGPHSMM(9, random_state=seed).fit(games), games) for seed in range(20)]
    assert sum(score.solved and score.answers == 1 for score in scores) >= 19


@pytest.mark.parametrize(
    "settings",
    [
        {"fps": 5},
        {"fps": 30, "instants": True, "language": "ja"},
        {"fps": 60},
        {"flags": 3},
        {"lag": 0.05},
        {"lag": 2.5},
        {"move_seconds": 2.5, "lag": 1.2},
        {"n_games": 1, "n_commands": 48},
        {"noise": 0},
        {"noise": 0.08},
        {"pause": 0.2, "instants": True},
        {"mistakes": 0.15},
        {"rules": "opposite"},
        {"rules": {"red up": "white up", "white up": "red up"}},
    ],
    ids=str,
)
def test_defaults_solve_other_games(settings):
    games = simulate_flag_games(random_state=1, **settings)
    score = score_flag_fit(dl.CoupledGPHSMM(1 + 4 * len(games[0].flags)).fit(games), games)
    assert score.solved and score.answers == 1, score


@pytest.mark.parametrize(
    "change",
    [
        lambda x, rng: x * [1e-6, 1, 1e6, 3] + [0, 1e6, 0, -5],
        lambda x, rng: np.column_stack([x, np.ones(len(x)), x[:, 1], rng.normal(size=(len(x), 2))]),
        lambda x, rng: np.column_stack([x, rng.normal(size=(len(x), 30))]),
        lambda x, rng: x[:, 1::2],
        lambda x, rng: x + (rng.random(x.shape) < 0.002) * rng.normal(size=x.shape),
        lambda x, rng: x + 0.05 * np.sin(np.arange(len(x))[:, None] * rng.uniform(0.03, 0.1, 4)),
    ],
    ids=["units", "useless channels", "many noisy channels", "no swing", "glitches", "sway"],
)
def test_awkward_motion_gives_the_same_actions_and_rules(games, model, change):
    found = quick_fit(with_motion(games, change))
    for ours, theirs in zip(found.segmentations_, model.segmentations_, strict=True):
        assert np.array_equal(ours["performer"].labels, theirs["performer"].labels)
    assert np.array_equal(found.rules().response, model.rules().response)
    np.testing.assert_allclose(found.rules().lag, 0.6, atol=0.2)


def test_a_generous_max_length_does_no_harm(games):
    model = quick_fit(games, max_length=10**6, n_sweeps=2)
    assert model.stride_ == 1 and score_flag_fit(model, games).solved


@pytest.mark.parametrize("flags", [1, 2, 3])
def test_the_number_of_classes_is_found(flags):
    assert quick_fit(simulate_flag_games(flags=flags), None).n_classes_ == 1 + 4 * flags


@pytest.mark.parametrize("rules", ["obey", "opposite"])
def test_a_long_run_of_new_commands_is_answered_without_drift(rules):
    model = quick_fit(simulate_flag_games(rules=rules, language="ja"))
    new = simulate_flag_game(100, rules=rules, language="ja", random_state=7)
    pose = new.pose()
    for turn in new.turns:
        values = model.respond("".join(new.phrases[turn.command]), pose).values
        assert np.allclose(values[0], pose) and new.movement_in(values) == turn.movement
        pose = values[-1]
        assert np.abs(pose - np.clip(pose.round(), 0, 1)).max() < 0.1


def test_respond_reads_sentences_and_refuses_what_it_cannot_use(games, model):
    assert model.interpret("Red UP, please!") == model.interpret(["red", "up"])
    assert np.ptp(model.respond("red up", games[0].pose(["red"])).values[:, 1]) < 0.1
    for call, message in [
        (lambda: model.respond("tired supper"), "has heard"),
        (lambda: model.respond("red up", [0, 1]), "4 finite"),
        (lambda: model.respond("red up", speaker="performer"), "no words"),
        (lambda: model.respond("red up", speaker="umpire"), "instructor"),
        (lambda: dl.CoupledGPHSMM().respond("red up"), "not fitted"),
    ]:
        with pytest.raises(dl.InputError, match=message):
            call()


def test_rules_are_in_plain_words(model):
    rules = model.rules().set_index("action_name")
    assert rules.response_name["“red down”"].startswith("red_y falls by")
    assert len(rules) == len(model.explain()) == 4 and (rules.probability == 1).all()
    assert model.class_names_[model.rest_class_] == "rest"
    assert set(model.names_for("instructor").values()) == {"rest", *rules.index}
    assert (model.coupling_["performer"][rules.action].argmax(axis=1) == rules.response).all()
    lags, labels = model.lags_[0]["performer"], model.segmentations_[0]["performer"].labels
    assert np.array_equal(np.isnan(lags), labels == model.rest_class_) and -2 < np.nanmedian(lags) < -0.4


def test_rules_run_in_either_direction():
    games = []
    for game in simulate_flag_games(pause=3):
        remarks = [
            (t.movement_stop + 0.5, t.movement_stop + 0.9, t.movement.split()[1] + "!") for t in game.turns
        ]
        games.append(
            dl.Interaction(
                [game["performer"], dl.Agent("coach", words=[*game["instructor"].words, *remarks])]
            )
        )
    rules = quick_fit(games, 11).rules()
    assert rules.agent.value_counts().to_dict() == {"coach": 4, "performer": 4}
    np.testing.assert_allclose(rules.lag, np.where(rules.agent == "coach", 0.6, 1.5), atol=0.2)


def test_two_movers_share_classes_and_two_speakers_need_no_motion(games):
    def copycat(game):
        motion = game["performer"].motion
        return dl.Agent("copycat", replace(motion, values=1000 * np.roll(motion.values, 7, axis=0)))

    rules = quick_fit([dl.Interaction([copycat(game), game["performer"]]) for game in games], 5).rules()
    assert len(rules) == 4 and (rules.action == rules.response).all() and (rules.agent == "performer").all()
    echoes = [[(t.command_stop, t.command_stop + 0.5, t.command[::-1]) for t in game.turns] for game in games]
    talks = [
        dl.Interaction([g["instructor"], dl.Agent("echo", words=e)])
        for g, e in zip(games, echoes, strict=True)
    ]
    rules = quick_fit(talks).rules()
    assert len(rules) == 4 and list(rules.action_name.str[-2:0:-1]) == list(rules.response_name.str[1:-1])


def test_strangers_have_no_rules(games):
    others = simulate_flag_games(random_state=5, pause=0.8, n_commands=15)
    mixed = [dl.Interaction([a["instructor"], b["performer"]]) for a, b in zip(games, others, strict=True)]
    assert quick_fit(mixed).rules().empty


def test_coupling_repairs_misheard_words_and_changes_nothing_when_all_is_clear(games):
    assert score_flag_fit(dl.CoupledGPHSMM(9, coupling=False).fit(games), games).solved
    noisy = simulate_flag_games(misheard=0.1)
    alone, together = (
        score_flag_fit(dl.CoupledGPHSMM(9, coupling=on).fit(noisy), noisy) for on in (False, True)
    )
    # The lower bound holds only if the uncoupled classes do not blur into each other.
    assert 0.75 < alone.commands < together.commands


def test_the_papers_random_start_does_not_find_the_commands(games):
    model = quick_fit(games, preset="paper")
    assert model.features_["performer"] == "positions" and model.rest_class_ is None
    assert not score_flag_fit(model, games).solved


def test_units_workers_and_saving_change_nothing(games, model, tmp_path):
    model.save(tmp_path / "game.dynseg")
    loaded, parallel = dl.load(tmp_path / "game.dynseg"), dl.CoupledGPHSMM(9, n_jobs=2).fit(games)
    scaled = dl.CoupledGPHSMM(9).fit(with_motion(games, lambda x, _: 1e6 * x + 1e9))
    for found in (loaded.predict(games), parallel.segmentations_, scaled.segmentations_):
        for ours, theirs in zip(found, model.segmentations_, strict=True):
            assert all(ours[name].to_frame().equals(theirs[name].to_frame()) for name in model.agents_)
    assert loaded.rules().equals(model.rules()) and loaded.score(games) == model.score(games)
    assert np.array_equal(loaded.respond("red up").values, model.respond("red up").values)


def test_new_games_with_unseen_and_stray_words(model):
    game = simulate_flag_game(random_state=9)
    first = game.turns[0]
    words = [
        *game["instructor"].words,
        (first.command_start, first.command_start + 0.1, "erm"),
        (900, 901, "up"),
    ]
    odd = dl.Interaction([game["performer"], dl.Agent("instructor", words=words)])
    assert "clipped" in odd.notes[0] and "clipped" in quick_fit(odd).notes_[0]
    assert dl.metrics.frame_error(game.truth["instructor"], model.predict(odd)[0]["instructor"]) < 0.02
    assert model.score(game) > model.score(simulate_flag_game(random_state=9, rules="opposite"))


def test_mismatched_interactions_are_refused(games, model):
    instructor, performer = games[0].agents
    for call, message in [
        (lambda: model.predict(dl.Interaction([instructor, replace(performer, name="dancer")])), "dancer"),
        (lambda: model.predict(simulate_flag_game(fps=30)), "frames per second"),
        (lambda: model.predict(simulate_flag_game(flags=3)), "channels"),
        (lambda: quick_fit(performer.motion), "GPHSMM"),
        (lambda: dl.GPHSMM().fit(games), "CoupledGPHSMM"),
        (lambda: quick_fit(dl.Interaction([dl.Agent("mute"), performer])), "no words"),
        (lambda: quick_fit([games[0], dl.Interaction([instructor, dl.Agent("performer")])]), "all or none"),
    ]:
        with pytest.raises(dl.InputError, match=message):
            call()
