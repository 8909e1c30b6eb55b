"""Each step of the workbench, driven from Python."""

import html
import threading
import zipfile
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness.bench import (
    GAME,
    MOTION,
    QUICK,
    WORDS,
    cuts,
    enter,
    export,
    markup,
    press,
    problems,
    replayed,
    table,
    tune,
    upload,
    words_csv,
)
from praatio import textgrid
from pympi import Eaf

import dynseg_lab as dl
from dynseg_lab import metrics
from dynseg_lab.widgets import workbench
from dynseg_lab.widgets.live_view import Drag
from dynseg_lab.workbench import exports
from dynseg_lab.workbench.store import Store

SPEAKER = dl.datasets.synthetic_speaker()


def write_textgrid(path, tiers):
    grid = textgrid.Textgrid()
    for title in tiers:
        grid.addTier(textgrid.IntervalTier(title, [(w.start, w.stop, w.text) for w in WORDS]))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
    return path


def test_nothing_is_written_until_asked_and_a_refused_start_can_be_recovered_from(tmp_path):
    bench = workbench(tmp_path / "missing.csv", folder=tmp_path / "store")
    assert bench.result is None and "Nothing matches" in bench.status.text and bench.step.value == "Data"
    markup(bench)
    for button in ("Run the sweep", "Export", "Pin as A"):
        press(bench, button)
        assert isinstance(bench.error, dl.InputError)
    bench.load(None)
    assert bench.result.dataset.title.startswith("synthetic") and not (tmp_path / "store").exists()


def test_a_changed_setting_recomputes_only_later_stages(bench):
    bench.load(SPEAKER[1:])
    assert bench.result.computed[0] == "features"
    bench.set(n_classes=4)
    assert not {"features", "forward merge"} & set(bench.result.computed)
    bench.set(n_components=4)
    assert bench.result.computed
    assert cuts(bench.result.segmentations) == cuts(
        dl.HDS(**bench.result.settings).fit(SPEAKER[1:]).segmentations_
    )


def test_lengths_are_typed_and_shown_in_seconds_too(bench):
    control = bench.controls["min_length"]
    enter(bench, control.entry, "0,2 s")
    assert bench.parameters["min_length"] == 12 and "12 frames = 0.2 s" in control.children[0].value
    enter(bench, control.entry, "soon")
    assert "type a whole number" in bench.status.text and bench.result.settings == {"min_length": 12}
    enter(bench, control.entry, "12")
    assert bench.error is None and bench.status.text.startswith("HDS on")
    press(bench, "reset", control)
    assert bench.result.settings == {} and "(auto)" in control.children[0].value


def test_settings_survive_similar_data_and_not_unlike_data(bench):
    bench.set(n_classes=3, min_length=8)
    bench.load([SPEAKER, SPEAKER[:200]])
    assert bench.result.settings == {"n_classes": 3, "min_length": 8}
    bench.load(GAME)
    assert bench.result.settings == {} and bench.parameters["model"] == "CoupledGPHSMM"
    assert f"Rules found: {len(bench.result.model.rules())}" in markup(bench)


def test_settings_given_while_data_loads_are_not_lost(bench):
    bench.load(MOTION)
    bench.set(model="GPHSMM", n_classes=3)
    assert (bench.result.model_name, bench.result.settings) == ("GPHSMM", {"n_classes": 3})


def test_the_coupled_model_says_what_it_needs(bench):
    before = bench.result
    bench.set(model="CoupledGPHSMM")
    assert bench.result is before and "two agents" in bench.status.text
    enter(bench, bench.step, "Compare")
    assert "two agents" in bench.status.text


def test_a_tap_on_a_sweep_adopts_the_run_that_was_measured(bench):
    page = bench.sweep
    page.axes[0].value, page.axes[1].value = "n_classes", "min_length"
    page.values[0].value, page.values[1].value = "3-4", "0.1 s, 9999"
    press(bench, "Run the sweep")
    sweep = page.sweep
    assert sweep.grid == {"n_classes": [3, 4], "min_length": [6, 9999]}
    assert np.isnan(sweep.values("held_out_gain")[:, 1]).all() and "2 of 4 cells" in sweep.remarks[0]
    bench.set(delta=3.0)
    page.tap(1.2, -0.3)
    assert bench.result.settings == {"n_classes": 4, "min_length": 6} and sweep.cell_of(bench.result) == (
        1,
        0,
    )
    assert sweep.values("frame_error")[1, 0] == metrics.frame_error(SPEAKER, bench.result.segmentations)
    for change in (lambda: tune(bench, "GPHSMM", **QUICK), lambda: (tune(bench, "HDS"), bench.load(MOTION))):
        page.sweep = sweep
        change()
        bench.wait(120)
        assert page.sweep is None


def test_pinned_runs_are_compared_in_matched_colours_and_can_be_gone_back_to(bench):
    bench.set(n_classes=5)
    bench.pin("A")
    first = bench.result
    bench.set(n_classes=3)
    bench.pin("B")
    enter(bench, bench.step, "Compare")
    bars = pd.DataFrame(bench.compare._timeline.bars.data)
    a, b, differ = (np.repeat(row.label, row.frames).to_numpy() for _, row in list(bars.groupby("row"))[:3])
    np.testing.assert_array_equal(differ, a != b)
    assert differ.mean() == pytest.approx(
        metrics.frame_error(first.segmentations, bench.result.segmentations)
    )
    bench.load(MOTION)
    bench.wait(120)
    press(bench, "Go back to A")
    assert bench.result.dataset is first.dataset and cuts(bench.result.segmentations) == cuts(
        first.segmentations
    )


def test_a_name_follows_its_frames_through_refits(bench):
    bench.set(n_classes=5)
    enter(bench, bench.step, "Name and export")
    named = bench.result.segmentations[0].frame_labels == 4
    enter(bench, bench.export.fields[4], "i")
    bench.set(n_classes=2)
    assert bench.class_names == {} and "No class has the frames of “i”" in bench.status.text
    bench.set(n_classes=6)
    ((label, name),) = bench.class_names.items()
    assert name == "i" == bench.export.fields[label].value
    assert named[bench.result.segmentations[0].frame_labels == label].mean() > 0.5
    enter(bench, bench.export.fields[label], "")
    bench.set(n_classes=5)
    assert bench.class_names == {}


def test_an_export_opens_in_each_formats_own_library(bench, tmp_path):
    bench.load([SPEAKER[:60], SPEAKER[60:110]])
    enter(bench, bench.step, "Name and export")
    enter(bench, bench.export.fields[0], "rest")
    bench.export.movies.value = True
    folder = export(bench)
    bench.export.movies.value = False
    with zipfile.ZipFile(next(folder.glob("*.zip"))) as archive:
        archive.extractall(tmp_path)
    found = bench.result.segmentations
    assert pd.read_csv(tmp_path / "segments.csv")["stop"].tolist() == [*found[0].stops, *found[1].stops]
    (tier,) = textgrid.openTextgrid(str(next(tmp_path.glob("*[!2].segments.TextGrid"))), False).tiers
    assert len(tier.entries) == len(found[0]) and tier.entries[0].label == "rest"
    elan = Eaf(str(next(tmp_path.glob("*2.segments.eaf"))))
    assert len(elan.get_annotation_data_for_tier(f"{SPEAKER.name} (2)")) == len(found[1])
    assert sum(1 for _ in dl.video.iter_frames(next(tmp_path.glob("*[!2].segments.mp4")))) == 60
    assert (tmp_path / "ethogram.png").read_bytes().startswith(b"\x89PNG") and (
        tmp_path / "groups.svg"
    ).exists()
    assert cuts(dl.load(tmp_path / "model.dynseg").segmentations_) == cuts(found)
    assert replayed((tmp_path / "reproduce.py").read_text("utf-8"), tmp_path) == cuts(found)
    enter(bench, bench.export.fields[0], "")
    assert "from before your last change" in markup(bench)


@pytest.mark.parametrize("model", ["HDS", "GPHSMM", "CoupledGPHSMM"])
def test_the_code_repeats_a_run_on_objects_on_folders_and_on_a_praat_transcript(bench, model, tmp_path):
    dl.io.write_interaction(tmp_path / "games" / "it's one", GAME)
    late = table().assign(time=lambda frame: frame.time + 2).to_csv(index=False)
    loads = [
        lambda: bench.load(GAME),
        lambda: enter(bench, bench.data.path, f'"{tmp_path / "games"}"'),
        lambda: upload(bench, {"arm.csv": late, "talk.TextGrid": write_textgrid(tmp_path / "t", ["words"])}),
    ]
    for load in loads:
        load()
        bench.wait(120)
        tune(bench, model, **QUICK, random_state=3)
        assert bench.result.model_name == model and len(bench.result.dataset.takes[0].words) == len(WORDS)
        assert replayed(bench.code, tmp_path) == cuts(bench.result.segmentations)
    assert bench.result.dataset.takes[0].words[0].start == pytest.approx(WORDS[0].start - 2)


@pytest.mark.usefixtures("no_figures")
def test_a_transcript_alone_is_segmented_once_its_tier_is_chosen(bench, tmp_path):
    upload(bench, {"talk.TextGrid": write_textgrid(tmp_path / "t", ["Ann", "Bob"])})
    assert "'Ann', 'Bob'" in bench.status.text and "under “tier”" in bench.status.text
    enter(bench, bench.data.fields["tier"], "Bob")
    assert bench.result.model_name == "GPHSMM" and (export(bench) / "talk.segments.TextGrid").exists()
    assert replayed(bench.code, tmp_path) == cuts(bench.result.segmentations)


def test_files_can_be_added_and_are_brought_to_one_rate(bench, tmp_path):
    upload(bench, {"a.csv": table().to_csv()})
    bench.data.adding.value = True
    upload(bench, {"a.csv": table().assign(time=lambda frame: frame.time / 2).to_csv()})
    assert [take.fps for take in bench.result.dataset.takes] == [10, 10] and "dl.resample" in bench.code
    assert replayed(bench.code, tmp_path) == cuts(bench.result.segmentations)
    upload(bench, {"other.words.csv": words_csv()})
    assert "has no single partner" in problems(bench)["other.words.csv"]


def test_each_video_keeps_its_own_box(bench, tmp_path):
    video = dl.datasets.synthetic_video("m a", repeats=1)
    for name in "ab":
        dl.video.write_movie(tmp_path / f"{name}.mp4", video.images[:30], video.fps)
    bench.load(tmp_path / "*.mp4")
    bench.wait(120)
    untouched = bench.result.dataset.items[0]
    bench.data.editor.choice.value = 1
    bench.data.editor.use((70, 130, 90, 60))
    assert bench.result.dataset.items[0] is untouched and bench.code.count("box=(70, 130, 90, 60)") == 1
    assert replayed(bench.code, tmp_path) == cuts(bench.result.segmentations)
    enter(bench, bench.step, "Data")
    for index in (0, 1):
        enter(bench, bench.data.editor.choice, index)
        assert bench.data._preview.figure.yaxis[0].major_label_overrides == {0: f"{'ab'[index]}.mp4"}
    bench.pin("A")
    press(bench, "Use for all")
    assert (
        "box of a.mp4: the mouth as found" in (page := markup(bench)) and "a.mp4: (70, 130, 90, 60)" in page
    )
    assert bench.code.count("box=") == 2


@pytest.mark.usefixtures("no_figures")
def test_a_cancelled_fit_is_marked_and_can_be_finished(bench, monkeypatch):
    started, fit = threading.Event(), dl.HDS.fit

    def slow(model, data, *, cancel, **options):
        started.set()
        cancel.wait(60)
        return fit(model, data, cancel=cancel, **options)

    with monkeypatch.context() as patch:
        patch.setattr(dl.HDS, "fit", slow)
        bench.set(n_classes=4)
        started.wait(60)
        press(bench, "Cancel", bench.runner)
    assert bench.status.text.startswith("Stopped early") and "stopped early" in bench.code
    assert "fit was cancelled" in (export(bench) / "report.html").read_text("utf-8")
    press(bench, "Fit to the end")
    assert not bench.result.stopped


def test_adding_a_recording_keeps_the_names(bench):
    bench.set(n_classes=5)
    enter(bench, bench.step, "Name and export")
    named = bench.result.segmentations[0].frame_labels == 0
    enter(bench, bench.export.fields[0], "still")
    bench.load([replace(SPEAKER[100:], name="new"), SPEAKER])
    assert bench.class_names == {
        np.bincount(bench.result.segmentations[1].frame_labels[named]).argmax(): "still"
    }


def test_a_broken_file_blocks_nothing_and_can_be_removed(bench):
    def listed():
        return {row["name"]: Path(row["key"]) for row in bench.data.listing.rows}

    def in_use():
        bench.wait(120)
        return [take.name for take in bench.result.dataset.takes]

    good = table().to_csv()
    upload(bench, {"a.csv": good, "stray.align": "0 23750 sil\n23750 29500 bin\n"})
    assert in_use() == ["a.csv"] and list(problems(bench)) == ["stray.align"]
    upload(bench, {"empty.csv": ""})
    assert isinstance(bench.error, dl.InputError) and list(listed())[:2] == ["empty.csv", "a.csv"]
    bench.data.adding.value = True
    upload(bench, {"b.csv": good, "narrow.csv": table(MOTION[:, :2]).to_csv()})
    assert in_use() == ["a.csv", "b.csv"] and set(problems(bench)) == {
        "stray.align",
        "empty.csv",
        "narrow.csv",
    }
    assert "Left out: narrow.csv" in " ".join(bench.outcome.notes)
    for name in ("empty.csv", "stray.align", "narrow.csv", "a.csv"):
        bench.data.remove(listed()[name])
        bench.wait(120)
    assert in_use() == list(listed()) == ["b.csv"] and "Left out" not in bench.status.text
    bench.data.adding.value = False
    upload(bench, {"empty.csv": ""})
    bench.data.remove(listed()["empty.csv"])
    assert in_use() == list(listed()) == ["b.csv"] and bench.error is None


@pytest.mark.usefixtures("no_figures")
def test_an_uploaded_interaction_is_named_after_its_agents_and_exports_its_rules(bench):
    game = dl.datasets.simulate_flag_game(n_commands=24)
    words, motion = words_csv(game["instructor"].words), table(game["performer"].motion.values).to_csv()
    upload(bench, {"ann.words.csv": words, "bob.motion.csv": motion})
    tune(bench, "CoupledGPHSMM", n_classes=9)
    assert bench.result.dataset.title == "ann and bob"
    answer = int(bench.result.model.rules()["response"][0])
    enter(bench, bench.step, "Name and export")
    enter(bench, bench.export.fields[answer], "hoist")
    with zipfile.ZipFile(next(export(bench).glob("*.zip"))) as archive:
        rules, segments = (pd.read_csv(archive.open(f"{name}.csv")) for name in ("rules", "segments"))
    assert "hoist" in bench.outcome.explain()[0] and "hoist" in markup(bench)
    assert rules["response_name"][0] == "hoist" and {"hoist", "rest"} < set(segments["name"])


def test_corrections_are_undone_repeated_by_the_code_and_kept_through_other_fits(bench, tmp_path):
    bench.set(n_classes=5)
    page, fitted = bench.correct, cuts(bench.result.segmentations)
    enter(bench, bench.step, "Name and export")
    enter(bench, bench.export.fields[4], "i")
    enter(bench, bench.step, "Correct")
    page.chosen.value, page.partner.value = 3, 4
    press(bench, "Merge")
    assert bench.outcome.labels == [0, 1, 2, 3] and bench.class_names == {3: "i"}
    page.chosen.value = 3
    press(bench, "Split in two")
    first = int(bench.result.segmentations[0].stops[0])
    for row in (1, 0):  # the true labels cannot be dragged
        page.drag(Drag((first + 4) / SPEAKER.fps, row, (first + 1) / SPEAKER.fps, row, True, True))
    assert bench.result.segmentations[0].stops[0] == first + 3
    page.tap(0.01, 0)
    page.stop.value, page.target.value = 2, bench.outcome.unused_label
    press(bench, "Relabel")
    assert [edit.method for edit in bench.outcome.edits] == ["merge", "split", "move_boundary", "relabel"]
    corrected = cuts(bench.result.segmentations)
    assert replayed(bench.code, tmp_path) == corrected

    bench.set(n_classes=3)
    assert not bench.outcome.edits and "kept under Correct" in bench.status.text
    bench.set(n_classes=5)
    assert cuts(bench.result.segmentations) == corrected
    for _ in range(4):
        press(bench, "Undo")
    assert cuts(bench.result.segmentations) == fitted and bench.class_names == {4: "i"}
    for _ in range(4):
        press(bench, "Redo")
    assert cuts(bench.result.segmentations) == corrected


def test_a_kept_model_labels_new_recordings_with_its_names(bench, tmp_path):
    bench.set(n_classes=5)
    enter(bench, bench.step, "Name and export")
    enter(bench, bench.export.fields[0], "rest")
    trained, new = bench.outcome, dl.datasets.synthetic_speaker(random_state=5)[:200]
    press(bench, "Label new recordings")
    bench.load(new)
    assert bench.class_names == {0: "rest"} and "The saved HDS" in bench.status.text
    assert (
        cuts(bench.result.segmentations) == cuts(trained.model.predict(new)) == replayed(bench.code, tmp_path)
    )
    assert bench.outcome.scores[""].pairing == trained.scores[""].pairing
    press(bench, "Fit a new model")
    assert bench.result.saved_model is None and bench.result.model.segmentations_[0].n_frames == 200


def test_each_figure_is_drawn_and_can_be_saved(bench):
    bench.load([replace(SPEAKER[:150], name="c1"), replace(SPEAKER[150:], name="p1")])
    enter(bench, bench.step, "Results")
    page = bench.paper
    enter(bench, page.view, "groups")
    enter(bench, page.group_field, "control = x*")
    assert "No recording is left" in bench.status.text
    enter(bench, page.group_field, "control = c*; patient = p*")
    assert (
        "control (n = 1)" in page._downloads.files["Save SVG"]().read_text("utf-8")
        and "grouped" in bench.code
    )
    enter(bench, page.view, "against")
    assert "one class for all" in page._sheet.value and not page._downloads.files
    page.view.value = "ethogram"


def test_cancel_stops_a_single_movie(bench, tmp_path):
    cancel, frames = threading.Event(), []

    def progress(step):
        if step.stage == "Marking the video":
            frames.append(step.done)
            cancel.set()

    with pytest.raises(dl.InputError, match="cancelled"):
        exports.export(bench.outcome, "", Store(tmp_path), ["video"], progress, cancel)
    assert frames == [0] and not list((tmp_path / "exports").iterdir())


def test_one_of_two_faces_can_be_picked(bench, data_dir, tmp_path):
    left, right = (
        islice(dl.video.iter_frames(data_dir / f"grid/others/{n}.mpg"), 25, 45) for n in ("brbk7n", "lbax4n")
    )
    frames = (np.hstack([one.upright, other.upright]) for one, other in zip(left, right, strict=True))
    dl.video.write_movie(tmp_path / "two.mp4", frames, 25)
    bench.load(tmp_path / "two.mp4")
    bench.wait(120)
    editor, crops = bench.data.editor, []
    for face in (1, 2):
        enter(bench, editor.face, face)
        assert f"face={face}" in bench.code and editor._box()[0] // 360 == face - 1
        crops.append(bench.result.dataset.items[0].values)
    assert np.abs(crops[0] - crops[1]).mean() > 0.02


def test_labels_may_come_from_a_file_that_is_added_later(bench, tmp_path):
    upload(bench, {"a.csv": table().to_csv()})
    bench.data.adding.value = True
    upload(bench, {"a.TextGrid": write_textgrid(tmp_path / "t", ["words"])})
    enter(bench, bench.data.fields["labels"], "{name}.TextGrid")
    assert set(bench.outcome.scores[""].texts) == {word.text for word in WORDS} and not problems(bench)
    assert replayed(bench.code, tmp_path) == cuts(bench.result.segmentations)


def test_the_level_is_a_control_and_the_notes_and_suggested_names_are_shown(bench):
    assert "phases (auto)" in bench.controls["level"].children[0].value
    assert list(bench.outcome.names.values()) == bench.result.model.class_names_
    assert set(bench.stage.plot.timeline.bars.data["name"]) > set(bench.result.model.class_names_)
    bench.load(MOTION)
    bench.wait(120)
    enter(bench, bench.controls["level"].entry, "bouts")
    assert "level: bouts" in bench.status.text and "level='bouts'" in bench.code and not bench.outcome.names
    assert (notes := bench.result.model.notes_) and all(
        note in html.unescape(markup(bench)) for note in notes
    )
