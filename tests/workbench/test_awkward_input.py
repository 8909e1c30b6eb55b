"""Awkward input through the workbench, for each model. A refusal shows in place and costs no result."""

import errno
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness.bench import (
    MOTION,
    QUICK,
    WORDS,
    cuts,
    enter,
    export,
    markup,
    press,
    problems,
    table,
    tune,
    upload,
    words_csv,
)

import dynseg_lab as dl
from dynseg_lab.core import limits

NOISE = np.random.default_rng(0).normal(size=MOTION.shape)
SCRIPT = "=<script>alert(1)"


@dataclass
class Reader:
    """Someone who uploads recordings for one model; for the coupled one, each with a transcript."""

    bench: object
    model: str

    def upload(self, files, words=WORDS):
        if self.model == "CoupledGPHSMM":
            files = files | {f"{Path(name).stem}.words.csv": words_csv(words) for name in files}
        upload(self.bench, files)

    def tables(self, *contents, words=WORDS):
        frames = [table(content) if isinstance(content, np.ndarray) else content for content in contents]
        texts = [frame.to_csv(index=False) if isinstance(frame, pd.DataFrame) else frame for frame in frames]
        self.upload({f"take{number}.csv": text for number, text in enumerate(texts)}, words)

    def segments(self, **settings):
        """Tune the model on what is loaded, and return its segments."""
        assert self.bench.error is None, self.bench.status.text
        tune(self.bench, self.model, **QUICK | settings)
        assert self.bench.error is None, self.bench.status.text
        run = self.bench.result
        assert run.model_name == self.model
        assert all(part.n_frames == run.dataset.takes[i].n_frames for (i, _), part in run.found.items())
        assert np.isfinite(run.model.score([take.item for take in run.result.takes]))
        return cuts(run.segmentations)

    def refused(self, action, *fragments):
        before = self.bench.result
        drawn = self.bench.stage.plot.timeline.bars.data["left"]
        action()
        self.bench.wait(120)
        assert isinstance(self.bench.error, dl.InputError), self.bench.status.text
        assert 'role="alert"' in self.bench.status.value
        assert all(fragment in self.bench.status.text for fragment in fragments), self.bench.status.text
        assert self.bench.result is before and self.bench.stage.plot.timeline.bars.data["left"] is drawn


@pytest.fixture(params=["HDS", "GPHSMM", "CoupledGPHSMM"])
def reader(request, shared_bench):
    """A reader whose clean file has given `reader.clean`."""
    shared_bench.step.value, shared_bench.data.adding.value = "Data", False
    reader = Reader(shared_bench, request.param)
    tune(shared_bench, "GPHSMM", **QUICK)
    reader.tables(MOTION)
    reader.clean = reader.segments()
    return reader


def test_degenerate_data_fits_and_every_page_draws(reader):
    constant_and_duplicate = np.column_stack([MOTION, np.full(len(MOTION), 7.0), MOTION[:, 1]])
    still = np.vstack([MOTION, np.tile(MOTION[-1], (200, 1))])
    for values in (constant_and_duplicate, still, NOISE, np.ones((120, 2))):
        reader.tables(values)
        reader.segments()
        assert "nan" not in markup(reader.bench) and reader.bench.error is None


def test_other_units_give_the_same_segments(reader):
    for values in (MOTION * 1e6, MOTION * 1e-6, MOTION + 1e6):
        reader.tables(values)
        assert reader.segments() == reader.clean


def test_any_kind_of_array_equals_float64_and_is_untouched(reader):
    def segments(values):
        data = values
        if reader.model == "CoupledGPHSMM":
            data = dl.io.pair_with_words([dl.Recording(np.asarray(values), 10)], WORDS)
        reader.bench.load(data)
        reader.bench.wait(120)
        return reader.segments()

    whole = np.round(MOTION * 1000)
    read_only = np.repeat(whole, 2, axis=1)[:, ::2]
    read_only.flags.writeable = False
    expected = segments(whole.copy())
    for values in (whole.astype(np.float32), whole.astype(np.int16), read_only, pd.DataFrame(whole.copy())):
        assert segments(values) == expected
        np.testing.assert_array_equal(values, whole)
    assert segments(whole[:, 1]) == segments(whole[:, 1:2])


def test_unequal_lengths_and_lengths_that_do_not_add_up_are_labelled_to_the_end(reader):
    reader.tables(MOTION, MOTION[:97], MOTION[:41])
    assert len(reader.segments(min_length=10, max_length=10)) >= 3


def test_impossible_lengths_and_different_channels_are_refused(reader):
    reader.refused(
        lambda: reader.bench.set(min_length=30, max_length=12), "“shortest” (30)", "“longest” (12)"
    )
    reader.refused(lambda: reader.bench.set(min_length=5000, max_length=None), "take0.csv", "5000")
    tune(reader.bench, reader.model, **QUICK, min_length=8)
    reader.refused(lambda: reader.tables(MOTION[:5]), "take0.csv", "frames")
    reader.tables(MOTION, MOTION[:, :3])
    assert "Left out: take1.csv" in reader.bench.status.text
    assert "Choose the columns to use" in problems(reader.bench)["take1.csv"]
    enter(reader.bench, reader.bench.data.columns, ("a", "b", "c"))
    reader.segments()
    assert len(reader.bench.result.segmentations) == 2


def test_too_many_classes_says_how_many_were_used(reader):
    reader.segments(n_classes=90)
    assert f"{len(reader.bench.outcome.labels)} of the 90 classes" in reader.bench.status.text


@pytest.mark.parametrize("cell", ["", "inf"])
def test_a_missing_value_is_named_and_can_be_filled_or_split_at(reader, cell):
    frame = table().astype(object)
    frame.loc[[20, *range(80, 95)], "b"] = cell
    reader.refused(lambda: reader.tables(frame), "row 20", "'b'", "“fill gaps up to”")
    enter(reader.bench, reader.bench.data.fields["max_gap"], "3")
    reader.segments()
    assert [take.n_frames for take in reader.bench.result.dataset.takes] == [80, len(MOTION) - 95]
    assert "Filled gaps" in markup(reader.bench)


def test_clock_and_index_columns_are_no_features_and_the_rest_are_shown(reader):
    reader.tables(table().assign(frame=np.arange(len(MOTION))).to_csv())
    assert reader.segments() == reader.clean
    assert reader.bench.data.columns.value == ("a", "b", "c", "d")
    assert "at 10 fps" in markup(reader.bench)


def test_spreadsheet_dialects_give_the_same_segments(reader):
    german = table().to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    for text in (
        "\ufeffGelenkwinkel, Versuch 3\r\n\r\n" + german + ";;;;\r\n",
        table().to_csv(index=False, sep="\t"),
        table().to_csv(index=False, sep=" ", header=False),
    ):
        reader.tables(text)
        assert reader.segments() == reader.clean
    reader.refused(lambda: reader.tables(""), "take0.csv is empty")
    reader.refused(lambda: reader.upload({"angles.xlsx": b"PK"}), "Save the sheet as CSV")


def test_turned_uneven_and_damaged_videos_are_read_together(reader, data_dir):
    names = ["containers/rot90.mp4", "containers/chromium_recorder.webm", "s1/lgbf8n.mpg"]
    reader.upload({Path(name).name: data_dir / "grid" / name for name in names}, WORDS[:2])
    reader.segments()
    assert all(abs(take.n_frames / take.fps - 3) < 0.2 for take in reader.bench.result.dataset.takes)
    assert "bridged" in markup(reader.bench)


def test_a_video_without_a_face_is_refused_until_the_whole_frame_is_chosen(reader, tmp_path):
    greys = np.clip(120 + 100 * MOTION[:60, 1], 0, 255).astype(np.uint8)
    dl.video.write_movie(tmp_path / "wall.mp4", np.tile(greys[:, None, None, None], (1, 33, 47, 3)), 10)
    reader.refused(lambda: reader.upload({"wall.mp4": tmp_path / "wall.mp4"}), "No face", "“Whole frame”")
    assert reader.bench.data._preview_box.layout.visibility == "hidden"  # it has no segments yet
    press(reader.bench, "Whole frame")
    reader.segments()
    assert reader.bench.result.dataset.takes[0].video is not None
    reader.refused(lambda: reader.upload({"cut.mp4": b"\0" * 100}), "cut.mp4 cannot be read")


def test_words_of_any_script_as_instants_or_out_of_range_work_and_are_reported(reader):
    words = [dl.Word(w.start, w.start, {"red": "赤", "white": "أبيض"}.get(w.text, w.text)) for w in WORDS]
    upload(
        reader.bench,
        {"a.csv": table().to_csv(), "a.words.csv": words_csv([*words, dl.Word(99, 100, "late")])},
    )
    reader.segments()
    assert "clipped" in markup(reader.bench)


@pytest.mark.usefixtures("no_figures")
def test_markup_and_formulas_stay_text(reader):
    frame = table(names=[SCRIPT, "$$b$$", "c", "d"])
    reader.upload(
        {f"{SCRIPT}.csv": frame.to_csv(index=False)}, [replace(w, text=SCRIPT + w.text) for w in WORDS]
    )
    reader.segments()
    enter(reader.bench, reader.bench.step, "Name and export")
    enter(reader.bench, reader.bench.export.fields[0], SCRIPT)
    folder = export(reader.bench)
    page = markup(reader.bench)
    assert "&lt;script&gt;" in page and "<script" not in page
    assert "<script>alert" not in (folder / "report.html").read_text("utf-8")
    segments = pd.read_csv(folder / "segments.csv")
    assert {segments["recording"][0], segments["name"][0]} == {f"'{SCRIPT}.csv", f"'{SCRIPT}"}
    enter(reader.bench, reader.bench.export.fields[0], "")


def test_a_damaged_model_file_is_refused(reader):
    reader.refused(
        lambda: upload(reader.bench, {"old.dynseg": b"\x80\x04 not loaded"}), "old.dynseg is not a"
    )


def test_input_past_a_limit_is_refused_by_name(reader, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FRAMES", len(MOTION) + 50)
    reader.refused(lambda: reader.tables(np.vstack([MOTION, MOTION])), f"the limit is {len(MOTION) + 50}")
    reader.refused(lambda: reader.tables(MOTION, MOTION), "the limit is")


@pytest.mark.usefixtures("no_figures")
def test_a_full_disk_costs_no_earlier_export(reader, monkeypatch):
    first = export(reader.bench)
    before = {path: path.read_bytes() for path in first.parent.rglob("*") if path.is_file()}

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(np.lib.format, "write_array", full)
        press(reader.bench, "Export")
    assert "No space left" in reader.bench.status.text and reader.bench.result is not None
    assert {path: path.read_bytes() for path in first.parent.rglob("*") if path.is_file()} == before
    assert export(reader.bench) != first
    assert all(path.read_bytes() == content for path, content in before.items())


def test_returning_to_a_seed_returns_its_segments(reader):
    reader.segments(random_state=1, n_classes=6)
    assert reader.segments(random_state=0) == reader.clean
