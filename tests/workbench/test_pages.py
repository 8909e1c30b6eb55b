"""Each step of the workbench, driven from Python."""

import threading
import zipfile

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

SPEAKER = dl.datasets.synthetic_speaker()


@pytest.fixture
def bench(shared_bench):
    """The shared workbench on the synthetic speaker, with automatic settings."""
    shared_bench.step.value, shared_bench.data.adding.value = "Tune", False
    shared_bench.compare.pins.clear()
    shared_bench.load(SPEAKER)
    shared_bench.wait(120)
    tune(shared_bench, "HDS")
    return shared_bench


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
    bench.set(merge_threshold=-0.75)
    assert bench.result.computed[0] == "forward merge"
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
    assert np.isnan(sweep.values("held_out")[:, 1]).all() and "2 of 4 cells" in sweep.remarks[0]
    bench.set(delta=3.0)
    page.tap(1.2, -0.3)
    assert bench.result.settings == {"n_classes": 4, "min_length": 6} and sweep.cell_of(bench.result) == (
        1,
        0,
    )
    assert sweep.values("frame_error")[1, 0] == metrics.frame_error(SPEAKER, bench.result.segmentations)
    bench.load(MOTION)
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
    assert bench.class_names == {}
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
    (tier,) = textgrid.openTextgrid(str(next(tmp_path.glob("segments/1_*.TextGrid"))), False).tiers
    assert len(tier.entries) == len(found[0]) and tier.entries[0].label == "rest"
    elan = Eaf(str(next(tmp_path.glob("segments/2_*.eaf"))))
    assert len(elan.get_annotation_data_for_tier(SPEAKER.name)) == len(found[1])
    assert sum(1 for _ in dl.video.iter_frames(next(tmp_path.glob("segments/1_*.mp4")))) == 60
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


def test_a_transcript_alone_is_segmented_once_its_tier_is_chosen(bench, tmp_path):
    upload(bench, {"talk.TextGrid": write_textgrid(tmp_path / "t", ["Ann", "Bob"])})
    assert "'Ann', 'Bob'" in bench.status.text and "under “tier”" in bench.status.text
    enter(bench, bench.data.fields["tier"], "Bob")
    assert bench.result.model_name == "GPHSMM" and (export(bench) / "segments.TextGrid").exists()
    assert replayed(bench.code, tmp_path) == cuts(bench.result.segmentations)


def test_files_can_be_added_and_are_brought_to_one_rate(bench, tmp_path):
    upload(bench, {"a.csv": table().to_csv()})
    bench.data.adding.value = True
    upload(bench, {"a.csv": table().assign(time=lambda frame: frame.time / 2).to_csv()})
    assert [take.fps for take in bench.result.dataset.takes] == [10, 10] and "dl.resample" in bench.code
    assert replayed(bench.code, tmp_path) == cuts(bench.result.segmentations)
    upload(bench, {"other.words.csv": words_csv()})
    assert "has no single partner" in bench.status.text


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
    press(bench, "Use for all")
    assert bench.code.count("box=") == 2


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
    press(bench, "Fit to the end")
    assert not bench.result.stopped
