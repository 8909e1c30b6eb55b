import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pympi
import pytest
from markupsafe import escape
from praatio import textgrid
from support import unavailable

import dynseg_lab as dl
from dynseg_lab import course
from dynseg_lab.core.agents import Agent, Interaction


@pytest.fixture
def game(command):
    dl.io.write_interaction("game", dl.datasets.simulate_flag_game(n_commands=24))
    return "game"


def test_help_imports_nothing_heavy():
    script = (
        "import atexit, sys; from dynseg_lab.cli import main\n"
        "atexit.register(lambda: print({'numpy', 'rich', 'bokeh'} & set(sys.modules)))\n"
        "main(['segment', '--help'])"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "--max-gap" in printed
    assert printed.endswith("set()\n")


def test_the_course_commands_pass_their_options_on(command, monkeypatch):
    calls = []
    for name in ("open_course", "present"):
        monkeypatch.setattr(course, name, lambda *a, **k: calls.append((*a, *k.values())) or 0)
    command()
    command("--no-browser", "--folder", "mine", "--port", 9)
    command("present", 3, "--port=9")
    assert calls == [(None, []), (Path("mine"), ["--no-browser", "--port", "9"]), (3, None, ["--port=9"])]


def test_from_a_video_to_exports_and_generated_lips(command):
    talk = dl.datasets.synthetic_video("a m", 3, fps=25)
    dl.video.write_movie("my talk.mp4", talk.images, talk.fps)
    exports = ["--export=textgrid", "--export=elan", "--export=video"]
    printed = command("segment", "my talk.mp4", "--classes", 3, "--out", "out", *exports)
    assert "Mouth found" in printed
    table, (found,) = pd.read_csv("out/segments.csv"), dl.load("out/model.dynseg").segmentations_
    assert (table["stop"].tolist(), table["label"].tolist()) == (found.stops.tolist(), found.labels.tolist())
    assert len(textgrid.openTextgrid("out/my_talk.segments.TextGrid", False).tiers[0]) == len(table)
    assert len(pympi.Eaf("out/my_talk.segments.eaf").get_annotation_data_for_tier("my talk.mp4")) == len(
        table
    )
    assert len(dl.read_recording("out/my_talk.segments.mp4", box="frame")) == len(talk.images)
    assert Path("out/report.html").read_text("utf-8").count('src="data:image/png') >= 3
    assert "segments in 3 classes" in command("predict", "out", "my talk.mp4")
    command("generate", "out/model.dynseg", "--out", "lips.mp4", "--frames", 40, "--scale", 2)
    lips = dl.read_recording("lips.mp4", box="frame")
    assert len(lips) == 40
    assert lips.values.std(axis=0).max() > 0.05
    assert "'.mp4', '.gif'" in command("generate", "out", "--out", "lips.csv", fails=True)


def test_the_options_reach_the_model_and_channels_are_generated(command, game):
    options = "--columns red_y,white_y --classes 3 --min-length 4 --max-length 30 --seed 2 --set delta=0.1"
    assert "2 channels (red_y, white_y)" in command("segment", "game/performer.motion.csv", *options.split())
    expected = dl.HDS(3, min_length=4, max_length=30, random_state=2, delta=0.1)
    assert dl.load("dynseg-out/model.dynseg").get_params() == expected.get_params()
    command("generate", "dynseg-out", "--classes", "0,1", "--frames", 50)
    made = dl.read_recording("generated.csv")
    assert (len(made), made.fps, made.channels, set(made.truth)) == (50, 10, ("red_y", "white_y"), {0, 1})


def test_an_interaction_folder_gives_rules_and_answers(command, game):
    assert "When instructor says" in command("segment", game, "--classes", 9)
    assert set(pd.read_csv("dynseg-out/segments.csv")["agent"]) == {"instructor", "performer"}
    assert len(pd.read_csv("dynseg-out/rules.csv")) == 4
    command("generate", "dynseg-out", "--words", "red up", "--out", "answer.npy")
    answer = np.load("answer.npy")
    assert answer[-1, 1] - answer[0, 1] > 0.5
    assert "--words" in command("generate", "dynseg-out", fails=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("segment absent.csv", "does not exist"),
        ("segment game --method hds", "--method coupled"),
        ("segment game/performer.motion.csv --method coupled", "holds one individual"),
        ("segment game --set colour=3", "The names for coupled are"),
        ("segment game --set n_sweeps=many", "n_sweeps must be"),
        ("segment game --classes 0", "n_classes must be"),
        ("segment game --export video", "needs video"),
        ("segment game --out game/performer.motion.csv/x", "not a writable folder"),
        ("segment game --name rest", "--name takes"),
        ("segment game --group ill=x*", "No recording is left"),
        ("predict game/performer.motion.csv game", "not a dynseg_lab model"),
        ("segment a.mp4 --box wide", "--box takes"),
        ("generate game/performer.motion.csv", "not a dynseg_lab model"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(command, game, arguments, message):
    error = command(*arguments.split(), fails=True)
    assert message in error
    assert "\n" not in error
    assert [path.name for path in Path().iterdir()] == ["game"]


@pytest.mark.browser
def test_the_report_draws_offline_and_keeps_text_as_text(tmp_path):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or unavailable("Chromium")
    markup = "</script><script>window.ran=1</script>"
    game = dl.datasets.simulate_flag_game(n_commands=16)
    words = [(word.start, word.stop, word.text.replace("red", markup)) for word in game["instructor"].words]
    motion = dl.Recording(game["performer"].motion.values, game.fps, channels=(markup, "b", "c", "d"))
    game = Interaction((Agent(markup, None, words), Agent("performer", motion)), markup)
    dl.plots.write_report(tmp_path / "report.html", dl.CoupledGPHSMM(9).fit(game), game)
    with sync_playwright() as playwright:
        page, problems = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("pageerror", problems.append)
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request)
        )
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_function("Bokeh.documents[0]?.is_idle")
        assert page.evaluate("Bokeh.documents[0].get_model_by_name('timeline').data.left.length") > 30
        assert markup in page.inner_text("h1")
        assert markup in page.inner_text("table")
        assert (page.evaluate("window.ran"), problems) == (None, [])


def test_the_level_is_asked_for_and_told_with_the_models_notes(command, game):
    for level in ("phases", "bouts"):
        printed = command("segment", "game/performer.motion.csv", "--level", level)
        model, page = dl.load("dynseg-out/model.dynseg"), Path("dynseg-out/report.html").read_text("utf-8")
        assert model.level_ == level and f"level: {level}" in printed and f"level: {level}" in page
        assert model.notes_ and all(note in printed and str(escape(note)) in page for note in model.notes_)


def test_generate_can_choose_the_speaker(command):
    clip = dl.datasets.synthetic_speaker()
    people = [replace(clip, name="light"), replace(clip, name="dark", values=clip.values * 0.5)]
    dl.HDS(5).fit(people).save("two.dynseg")
    brightness = {}
    for speaker in ("light", "dark", "1"):
        command("generate", "two.dynseg", "--speaker", speaker, "--frames", 20, "--scale", 1)
        brightness[speaker] = next(dl.video.iter_frames("generated.mp4")).upright.mean()
    assert brightness["1"] == brightness["dark"] < 0.7 * brightness["light"]
    assert "'light'" in command("generate", "two.dynseg", "--speaker", "nobody", fails=True)


def labelled_table(path, seed, **more):
    take = dl.datasets.simulate_flag_game(n_commands=12, random_state=seed)
    table = pd.DataFrame(take["performer"].motion.values, columns=list("abcd"))
    labels = np.array(take.class_names)[take.truth["performer"].frame_labels]
    table.assign(time=table.index / 10, label=labels, **more).to_csv(path, index=False)


def test_predict_keeps_the_names_the_pairing_and_the_columns(command):
    labelled_table("old.csv", 0)
    labelled_table("new.csv", 1, extra=1.5)
    command("segment", "old.csv", "--method", "gp-hsmm", "--classes", 5, "--name", "0=still", "--out", "fit")
    printed = command("predict", "fit/model.dynseg", "new.csv", "--out", "new", "--export", "svg")
    assert "as in training" in printed and Path("new/ethogram.svg").exists()
    assert {path.name for path in Path("fit").iterdir()} < {path.name for path in Path("new").iterdir()}
    (expected,) = dl.load("fit/model.dynseg").predict(dl.read_recording("new.csv", columns=list("abcd")))
    old, new = (pd.read_csv(f"{folder}/segments.csv") for folder in ("fit", "new"))
    assert (new["stop"].tolist(), new["label"].tolist()) == (
        expected.stops.tolist(),
        expected.labels.tolist(),
    )
    assert set(zip(new["label"], new["name"], strict=True)) <= set(
        zip(old["label"], old["name"], strict=True)
    )
    assert set(new["name"][new["label"] == 0]) == {"still"}
    assert "would be replaced" in command("predict", "fit", "new.csv", "--out", "fit", fails=True)


def test_out_loses_an_earlier_runs_files_and_nothing_else(command, game):
    command("segment", game, "--classes", 9, "--export=textgrid", "--export=elan", "--out", "out")
    Path("out/mine.segments.TextGrid").write_text("mine")
    Path("out/game.segments.eaf").write_text("corrected in ELAN")
    Path("out/segments.csv").write_text("corrected in a spreadsheet")
    printed = command("segment", "game/performer.motion.csv", "--classes", 3, "--out", "out")
    left = {path.name for path in Path("out").iterdir()}
    assert not {"rules.csv", "game.segments.TextGrid", "against_words.csv"} & left
    assert {"mine.segments.TextGrid", "game.segments.eaf"} <= left and "game.segments.eaf" in printed
    assert Path("out/segments (yours).csv").read_text() == "corrected in a spreadsheet"
    Path("classes.csv").write_text("my pupils")
    assert "not an earlier result" in command("segment", game, "--out", ".", fails=True)
    assert Path("classes.csv").read_text() == "my pupils"


def test_a_transcript_beside_a_recording_is_set_against_its_classes(command, game):
    shutil.move("game/performer.motion.csv", "take.csv")
    shutil.move("game/instructor.words.csv", "take.words.csv")
    printed = command("segment", "take.csv", "take.words.csv", "--classes", 3, "--group", "one=t*")
    assert "Against the words" in printed and "against the words" in Path("dynseg-out/report.html").read_text(
        "utf-8"
    )
    assert set(pd.read_csv("dynseg-out/against_words.csv")["word"]) == {"red", "white", "up", "down"}
    assert set(pd.read_csv("dynseg-out/groups.csv")["group"]) == {"one"}
