"""Awkward input, for every model, from Python and from the command line."""

import errno
import json
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dynseg_lab as dl
from dynseg_lab.core import limits
from dynseg_lab.core.agents import Agent, Interaction
from dynseg_lab.core.results import tracks
from dynseg_lab.inputs import as_recordings
from dynseg_lab.plots import report

MODELS = {"hds": "HDS", "gp-hsmm": "GPHSMM", "coupled": "CoupledGPHSMM"}
QUICK = {"hds": {}, "gp-hsmm": {"n_sweeps": 2, "n_restarts": 2}, "coupled": {"n_sweeps": 2, "n_restarts": 2}}
GAME = dl.datasets.simulate_flag_game(n_commands=6)
MOTION, WORDS = GAME["performer"].motion.values.round(4), GAME["instructor"].words
NOISE = np.random.default_rng(0).normal(size=MOTION.shape)
MARKUP = "=<script>alert(1)"


def table(values, names="abcdefgh"):
    values = np.reshape(values, (len(values), -1))
    frame = pd.DataFrame(values, columns=list(names[: values.shape[1]]))
    return frame.assign(time=np.arange(len(frame)) / 10)[["time", *frame]]


def cuts(segmentations):
    return [(t.segmentation.stops.tolist(), t.segmentation.labels.tolist()) for t in tracks(segmentations)]


@dataclass
class Entry:
    """One model through one entry point. A refusal is an InputError from both."""

    method: str
    command: object = None

    def model(self, **parameters):
        return getattr(dl, MODELS[self.method])(**{"n_classes": 4} | QUICK[self.method] | parameters)

    def data(self, motions, words=WORDS):
        if self.method != "coupled":
            return list(motions)
        motions = [as_recordings(motion)[0] for motion in motions]
        return [Interaction((Agent("a", None, words), Agent("b", replace(m, fps=10)))) for m in motions]

    def write(self, texts, words=WORDS, stem="take"):
        paths = []
        for number, text in enumerate(texts):
            path = Path(f"{stem}{number}")
            if self.method == "coupled":
                path.mkdir(exist_ok=True)
                pd.DataFrame(map(vars, words)).to_csv(path / "a.words.csv", index=False)
            file = path / "b.motion.csv" if path.is_dir() else path.with_suffix(".csv")
            file.write_bytes(text.encode())
            paths.append(path if path.is_dir() else file)
        return paths

    def fit(self, *motions, words=WORDS, **parameters):
        if self.command is None:
            return self.model(**parameters).fit(self.data(motions, words))
        texts = [(m if isinstance(m, pd.DataFrame) else table(m)).to_csv(index=False) for m in motions]
        return self.fit_files(self.write(texts, words), **parameters)

    def fit_files(self, paths, *, max_gap=None, box=None, **parameters):
        model = self.model(**parameters)
        if self.command is None:
            if self.method == "coupled":
                return model.fit([dl.read_interaction(path, max_gap=max_gap) for path in paths])
            return model.fit(dl.read_recordings(paths, max_gap=max_gap, box=box))
        options = [f"--set={name}={value!r}" for name, value in model.get_params().items()]
        options += [f"--max-gap={max_gap}"] * (max_gap is not None) + [f"--box={box}"] * (box is not None)
        try:
            self.printed = self.command("segment", *paths, "--method", self.method, "--out", "out", *options)
        except AssertionError as failure:
            raise dl.InputError(str(failure)) from None
        return dl.load("out/model.dynseg")


@pytest.fixture(params=MODELS)
def python(request, command):
    return Entry(request.param)


@pytest.fixture(params=MODELS)
def shell(request, command):
    return Entry(request.param, command)


@pytest.fixture(params=[(method, way) for method in MODELS for way in ("python", "shell")], ids="-".join)
def entry(request, command):
    method, way = request.param
    return Entry(method, command if way == "shell" else None)


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(report, "figures_for", lambda _: [])


@pytest.fixture
def no_report(monkeypatch):
    """The report takes longer than these fits, so tests that cannot affect it leave it out."""
    monkeypatch.setattr(report, "write_report", lambda path, **_: path.touch())


def assert_usable(entry, model, *motions):
    found = tracks(model.segmentations_)
    assert list({t.position: t.segmentation.n_frames for t in found}.values()) == [len(m) for m in motions]
    assert len({label for _, labels in cuts(model.segmentations_) for label in labels}) == model.n_classes_
    assert np.isfinite(model.score(entry.data(motions)))


@pytest.mark.parametrize(
    "values",
    [
        np.column_stack([MOTION, np.full(len(MOTION), 7.0), MOTION[:, 1]]),
        np.vstack([MOTION, np.tile(MOTION[-1], (200, 1))]),
        NOISE,
        np.ones((120, 2)),
    ],
    ids=["constant and duplicate channels", "long still stretch", "pure noise", "nothing moves"],
)
def test_degenerate_data_fits_with_finite_results(entry, values):
    assert_usable(entry, entry.fit(values), values)


@pytest.mark.usefixtures("no_report")
def test_other_units_give_the_same_segments(entry):
    expected = cuts(entry.fit(MOTION).segmentations_)
    for values in (MOTION * 1e6, MOTION * 1e-6, MOTION + 1e6):
        assert cuts(entry.fit(values).segmentations_) == expected


def test_any_kind_of_array_equals_float64_and_is_untouched(python):
    whole = np.round(MOTION * 1000)
    read_only = whole.copy()
    read_only.flags.writeable = False
    strided = np.repeat(whole, 2, axis=1)[:, ::2]
    expected = cuts(python.fit(whole.copy()).segmentations_)
    kinds = (whole.astype(np.float32), whole.astype(np.int16), np.asfortranarray(whole), strided, read_only)
    for values in (*kinds, pd.DataFrame(whole.copy())):
        assert cuts(python.fit(values).segmentations_) == expected
        np.testing.assert_array_equal(values, np.round(MOTION * 1000))
    assert cuts(python.fit(whole[:, 1]).segmentations_) == cuts(python.fit(whole[:, 1:2]).segmentations_)


@pytest.mark.usefixtures("no_report")
def test_any_lengths_are_labelled_whole(entry):
    motions = MOTION, MOTION[:37], MOTION[:101]
    assert_usable(entry, entry.fit(*motions), *motions)
    assert_usable(entry, entry.fit(MOTION[:103], min_length=10, max_length=10), MOTION[:103])


@pytest.mark.parametrize(
    ("motions", "parameters", "message"),
    [
        ([MOTION[:7]], {"min_length": 12}, r"7 frames.*12.*min_length|7 frames.*min_length.*12"),
        ([MOTION], {"min_length": 20, "max_length": 9}, r"min_length.*20.*max_length.*9"),
        ([MOTION, MOTION[:, :3]], {}, r"3 channels.*4 channels.*same"),
    ],
)
def test_impossible_requests_say_what_to_change(entry, motions, parameters, message):
    with pytest.raises(dl.InputError, match=message):
        entry.fit(*motions, **parameters)


def test_more_classes_than_the_data_supports(entry):
    model = entry.fit(MOTION[:60], n_classes=40)
    assert_usable(entry, model, MOTION[:60])
    assert model.n_classes_ < 40
    assert entry.command is None or f"{model.n_classes_} classes of the 40 asked for" in entry.printed


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.usefixtures("no_report")
def test_a_missing_value_is_named_and_the_option_mends_it(entry, bad):
    frame = table(MOTION)
    frame.loc[[17, 18, 50], "c"] = bad
    with pytest.raises(dl.InputError, match=r"row 17 .*column 'c'.*max_gap.*--max-gap"):
        entry.fit(frame)
    assert_usable(entry, entry.fit_files(entry.write([frame.to_csv(index=False)]), max_gap=2), MOTION)


@pytest.mark.usefixtures("no_report")
def test_clock_columns_and_file_dialects_change_nothing(entry):
    frame = table(MOTION)
    expected = cuts(entry.fit(MOTION).segmentations_)
    assert cuts(entry.fit(frame.assign(frame=frame.index, label=frame.index // 9)).segmentations_) == expected
    assert entry.command is None or "4 channels (a, b, c, d)" in entry.printed
    european = "\ufeffTrial 1\r\n\r\n" + frame.to_csv(sep=";", decimal=",", lineterminator="\r\n\r\n")
    for text in (european, frame.to_csv(sep=" ", header=False, index=False)):
        assert cuts(entry.fit_files(entry.write([text])).segmentations_) == expected


@pytest.mark.parametrize("method", ["hds", "gp-hsmm"])
@pytest.mark.parametrize("way", ["python", "shell"])
@pytest.mark.usefixtures("no_report")
def test_awkward_videos(command, method, way):
    entry, talk = (
        Entry(method, command if way == "shell" else None),
        dl.datasets.synthetic_video("a m", 1, fps=25),
    )
    grey = np.repeat(talk.images[:, 20:-1, 30:-20, 1:2], 3, axis=3)
    grey[9] = 0
    for name, images in (
        ("a.mp4", talk.images),
        ("b.mp4", grey),
        ("lips.mp4", talk.images[:4, 150:200, 80:160]),
    ):
        dl.video.write_movie(name, images, 25)
    assert [found.n_frames for found in entry.fit_files(["a.mp4", "b.mp4"]).segmentations_] == [len(grey)] * 2
    assert entry.command is None or "bridged: 1 frame (9)" in entry.printed
    with pytest.raises(dl.InputError, match=r"No face.*--box frame"):
        entry.fit_files(["lips.mp4"])
    assert entry.fit_files(["a.mp4"], box="frame").segmentations_[0].n_frames == len(grey)


@pytest.mark.parametrize("way", ["python", "shell"])
def test_words_in_any_script_form_and_place(command, way):
    entry = Entry("coupled", command if way == "shell" else None)
    scripts = {"red": "赤", "white": "أبيض", "up": "вверх", "down": "👇"}
    words = [replace(word, stop=word.start, text=scripts[word.text]) for word in WORDS]
    model = entry.fit(MOTION, words=[*words, replace(words[0], start=999, stop=1000)])
    assert_usable(entry, model, MOTION)  # scored on English words, none of which it has seen
    assert model.predict(entry.data([MOTION]))[0]["a"].n_frames == len(MOTION)
    assert "clipped" in (entry.printed if entry.command else " ".join(model.notes_))


def test_markup_and_formulas_stay_text(shell):
    words = [replace(word, text=MARKUP + word.text) for word in WORDS]
    text = table(MOTION, [MARKUP, "b", "c", "d"]).to_csv(index=False)
    shell.fit_files(shell.write([text], words, stem="=1+1"))
    page = Path("out/report.html").read_text("utf-8")
    assert MARKUP not in page
    assert "=&lt;script&gt;alert(1)" in page
    for path in Path("out").glob("*.csv"):
        assert not any(str(cell).startswith("=") for cell in pd.read_csv(path).to_numpy().ravel())


def test_damaged_foreign_and_newer_model_files_are_refused(python, command):
    python.fit(MOTION).save("good.dynseg")
    content = Path("good.dynseg").read_bytes()
    Path("short.dynseg").write_bytes(content[: len(content) // 2])
    pd.to_pickle(python.model(), "pickle.dynseg")
    with zipfile.ZipFile("good.dynseg") as good, zipfile.ZipFile("newer.dynseg", "w") as newer:
        newer.writestr("model.json", json.dumps(json.loads(good.read("model.json")) | {"version": 999}))
    for name, message in (("short", "cut short"), ("pickle", "not a dynseg_lab model"), ("newer", "Upgrade")):
        with pytest.raises(dl.InputError, match=message):
            dl.load(f"{name}.dynseg")
        assert message in command("generate", f"{name}.dynseg", fails=True)


def test_input_past_a_limit_names_it(entry, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FRAMES", 99)
    with pytest.raises(dl.InputError, match="frames; the limit is 99"):
        entry.fit(MOTION)


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.usefixtures("no_report")
def test_earlier_results_survive_a_full_disk_or_an_interrupt(shell, monkeypatch, failure):
    def fail(path, *_, **__):
        if isinstance(path, Path):
            path.write_text("half")
        raise failure

    model = shell.fit(MOTION)
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    monkeypatch.setattr(report, "write_report", fail)
    with pytest.raises(dl.InputError, match=r"No space left|130"):
        shell.fit(NOISE)
    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with pytest.raises(type(failure)):
        model.save("out/model.dynseg")
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.usefixtures("no_report")
def test_the_same_seed_gives_the_same_result_with_any_number_of_workers(entry):
    workers = [{}, {}] if entry.method == "hds" else [{"n_jobs": 1}, {"n_jobs": 2}]
    first, second = (cuts(entry.fit(NOISE, random_state=5, **each).segmentations_) for each in workers)
    assert first == second
