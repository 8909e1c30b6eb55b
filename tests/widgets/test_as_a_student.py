"""Steps that a student takes and a lesson's author does not."""

from collections import Counter

import av
import ipywidgets
import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.course.commanding import Commander
from dynseg_lab.course.game_study import secret_rules
from dynseg_lab.datasets.flag_game import flag_rules
from dynseg_lab.widgets.panel import descendants


def press(panel, label):
    next(w for w in descendants(panel) if isinstance(w, ipywidgets.Button) and w.description == label).click()


@pytest.fixture
def speaker():
    panel = dl.widgets.generated_lips(dl.datasets.synthetic_speaker(repeats=2))
    panel.wait()
    return panel


def test_a_free_run_shows_the_model_that_a_sequence_did_not_fit(speaker):
    speaker.controls["sequence"].value = "0 1 4"
    speaker.controls["n_classes"].value = 3
    speaker.wait()
    assert "0 to 2" in speaker.status.text
    press(speaker, "Free run")
    assert (speaker.model.n_classes_, speaker.error) == (3, None)


def test_a_long_sequence_is_played_whole_or_refused(speaker):
    speaker.controls["sequence"].value = "0:120 1:120 2:120 3:120"
    assert np.bincount(speaker.result.truth).tolist() == pytest.approx([120] * 4, abs=2)
    speaker.controls["speed"].value = 0.5
    assert len(speaker.result) == 960
    speaker.controls["sequence"].value = "0:999999"
    assert "player holds 3,000" in speaker.status.text


def test_both_movies_are_saved_at_the_players_speed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = dl.widgets.nearest_merge_player(dl.datasets.synthetic_speaker("a", 2))
    panel.wait()
    view = panel.views[0]
    view.speed = 4
    press(panel, "Save MP4")
    press(panel, "Save GIF")
    panel.wait()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["nearest_merge.gif", "nearest_merge.mp4"]
    assert panel.status.text.count("Saved") == 2
    with av.open("nearest_merge.mp4") as movie:
        assert movie.streams.video[0].average_rate == 4 * view.animation.fps


def test_a_movie_credits_the_lips_that_it_shows(monkeypatch):
    lips = dl.widgets.LipSource()
    panel = dl.widgets.generated_lips(lips)
    panel.wait()
    panel.controls["sequence"].value = "9"
    lips.kind, lips.recordings = "grid", [dl.datasets.synthetic_speaker("mamamama")]
    panel.wait()
    assert panel._shown.credit == "Synthetic speaker"
    press(panel, "Free run")
    assert "GRID" in panel._shown.credit


def test_choosing_our_default_in_the_sweeps_gives_the_default():
    panel = dl.widgets.gibbs_sweeps()
    panel.controls["preset"].value = "default"
    assert (panel.parameters["start"], panel.parameters["features"]) == ("informed", "automatic")


def test_secret_tables_are_spread_evenly_and_have_no_name():
    tables = Counter(tuple(secret_rules(("red", "white"), seed).values()) for seed in range(21))
    assert list(tables.values()) == [3] * 7
    assert not {tuple(flag_rules(name).values()) for name in ("obey", "opposite", "other flag")} & set(tables)


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ((1, 1), (0.05, 0.95), "✓ The rule is red down."),
        ((0, 1), (0, 1), "✓ The rule is red down. It was there already."),
        ((0.45, 1), (0, 1), "✓ The rule is red down."),
        ((0.45, 1), (0.4, 1), "✗ The rule is red down, but red is left at half mast."),
        ((1, 1), (0, 0.6), "✗ The rule is red down, but white is left at half mast."),
        ((1, 1), (0, 0), "✗ The rule is red down, and nothing else."),
    ],
)
def test_a_flag_has_to_go_all_the_way(monkeypatch, before, after, verdict):
    monkeypatch.setattr(Commander, "pose", np.array([0, after[0], 0, after[1]]))
    commander = Commander(None, dl.datasets.simulate_flag_game())
    assert commander._verdict(["red", "down"], np.array([0, before[0], 0, before[1]])).strip() == verdict
