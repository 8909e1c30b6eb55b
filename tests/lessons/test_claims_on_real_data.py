"""What the prose says of the real recordings, and of the tests against chance."""

import numpy as np
import pytest
from harness.kernel import assert_sound, move_to_both_ends

import dynseg_lab as dl
from dynseg_lab import course, widgets
from dynseg_lab.course.commanding import Commander
from dynseg_lab.course.lessons import read_lesson
from dynseg_lab.course.real_data import spoken_words
from dynseg_lab.course.word_study import Sayings


def run_cells(lesson, *ids, **names):
    """The variables that some of a lesson's cells leave."""
    names |= {"np": np, "dl": dl, "course": course, "widgets": widgets}
    cells = {cell.id: cell.source for cell in read_lesson(course.lesson_paths()[lesson]).cells}
    for cell in ids:
        exec(cells[cell], names)
    return names


@pytest.fixture
def real_lips(grid_clips, monkeypatch):
    monkeypatch.setattr(dl.datasets, "load_grid", lambda: grid_clips)


def test_the_ranking_of_lesson_04(real_lips, capsys):
    names = run_cells(4, "real-clips", "real-scores", "real-words")
    rows = capsys.readouterr().out.partition("flicker\n")[2].splitlines()[:4]
    merges, pose, velocity, ours = (float(row[28:].split()[0]) for row in rows)
    assert merges < 0.55 and pose < 0.7 and 0.8 < velocity < ours
    kinds = sorted(name.split()[0] for name in names["ours"].class_names_)
    assert kinds == ["closes", "closes", "opens", "opens", "rest"]

    clips, panel = names["clips"], names["repeats"]
    sayings = Sayings.of(clips, list(map(spoken_words, clips)))
    assert panel.parameters["word"] == "now"
    move_to_both_ends(panel)
    for method in ("hds", "pose", "velocity"):
        panel.set(method=method)
        shares = [sayings.agreement(word, panel.result, 12) for word, _ in panel.controls["word"].options]
        repeats, others = np.mean(shares, axis=0)
        assert 0.4 < repeats < 0.6 and repeats > 1.6 * others


def test_what_the_dynamics_add_in_lesson_05(real_lips):
    names = run_cells(5, "real-clips", "real-mouths", "real-score")
    assert names["real"].score(names["unseen"]) > names["one_system"] + 3
    made, recorded = (np.linalg.norm(np.diff(names["runs"][run], axis=0), axis=1).mean() for run in "AC")
    assert 0.6 < made / recorded < 1.4


def test_the_fist_bump_of_lesson_07(data_dir):
    names = run_cells(7, "cell-01", "real-bump", "real-pair", "real-coupling")
    for fit in (names["coupled"], names["apart"]):
        (rule,) = fit.rules().itertuples()
        assert fit.n_classes_ == 2 and rule.count == rule.out_of == 12 and rule.lag < 0.25


def test_one_pair_of_strangers_fools_plain_shifts_and_none_the_library(capsys):
    names = run_cells(7, "cell-01", "shift-test", "shuffle", games=dl.datasets.simulate_flag_games())
    rows = [row.split()[-3:] for row in capsys.readouterr().out.splitlines()[1:]]
    shifts, library, rules = np.array(rows, float).T
    assert shifts[0] < 0.025 and np.sum(shifts[1:] < 0.025) == 1
    assert (library <= 0.025).tolist() == [True, False, False, False] and rules.tolist() == [4, 0, 0, 0]
    assert names["shuffles"].result.p_value == library[0]


def test_the_speaker_passes_the_test_of_lesson_08_and_the_walk_does_not(capsys):
    names = run_cells(8, "cell-01", "cell-15", "nothing-test", "cell-17", "level")
    speaker, walk = (np.array(row.split()[-2:], float) for row in capsys.readouterr().out.splitlines()[1:])
    assert (speaker > 1).all() and (walk < 0).all() and names["free"].n_classes_ == 1
    gains = names["speech"]["held_out_gain"].to_numpy()
    assert (np.diff(gains[:5]) > 0).all() and np.allclose(gains[5:], gains[4], atol=0.1)
    assert [len(set(found.labels)) for found in names["levels"].values()] == [4, 2]


def test_agreement_by_hand():
    sayings = Sayings(["a", "b", "a"], np.array([0, 0, 0]), np.array([0, 2, 4]), np.array([2, 4, 6]))
    found = [dl.Segmentation.from_frame_labels([0, 1, 2, 2, 0, 2])]
    assert sayings.repeated() == ["a"] and sayings.agreement("a", found, 2) == (0.5, 0.25)


def test_the_new_views_refuse_what_they_cannot_show():
    clip = dl.datasets.synthetic_speaker(repeats=1)
    with pytest.raises(dl.InputError, match="fitted to them"):
        widgets.word_repeats([clip], dl.HDS())
    with pytest.raises(dl.InputError, match="said twice"):
        widgets.word_repeats([clip], dl.HDS(3).fit(clip))
    with pytest.raises(dl.InputError, match="at least one"):
        widgets.shuffled_partner({})
    assert_sound(widgets.shuffled_partner(dl.datasets.simulate_flag_game(n_commands=4)))


def test_the_playground_names_doubt_and_unknown_words():
    games = dl.datasets.simulate_flag_games()
    commander = Commander(dl.CoupledGPHSMM(9).fit(games), games[0])
    assert commander.command("red up please").startswith("“please” is new")
    with pytest.raises(dl.InputError, match=r"could be .* never heard “dwon”"):
        commander.command("red dwon")
