"""Scores, tables and corrections, against plain loops over frames."""

from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import made_up
from scipy import stats

import dynseg_lab as dl
from dynseg_lab.plots import Timeline
from dynseg_lab.results.true_rows import true_rows

runs = st.lists(st.tuples(st.integers(1, 6), st.integers(0, 3)), min_size=2, max_size=12)


def cut(pieces, fps=10):
    lengths, labels = zip(*pieces, strict=True)
    return dl.Segmentation(np.cumsum(lengths), labels, fps)


def test_blank_labels_count_in_no_score_and_are_drawn_as_such(tmp_path):
    labels = ["walk"] * 10 + [""] * 25 + ["sit"] * 5
    rows = "".join(f"{i / 10},{i % 7},{label}\n" for i, label in enumerate(labels))
    (tmp_path / "a.csv").write_text(f"time,x,label\n{rows}")
    result = made_up([cut([(20, 1), (20, 0)])], dl.read_recordings(tmp_path / "a.csv")).named(
        ["open", "shut"]
    )
    assert (result.scores[""].error, result.scores[""].baseline) == (0, pytest.approx(1 / 3))
    bars = Timeline(
        {"found": result.segmentations[0], "true": true_rows(result)[0, ""]}, result.names
    ).bars.data
    assert list(bars["name"]) == ["shut", "open", "walk", "unlabelled", "sit"]
    assert list(bars["label"]) == [1, 0, 1, -1, 0]


def test_a_perfect_answer_on_partly_labelled_people_scores_0(data_dir):
    people = dl.read_recordings(sorted((data_dir / "hapt").glob("*.csv"))[:2])
    found = [dl.Segmentation.from_frame_labels(np.maximum(one.truth, 0), one.fps) for one in people]
    assert made_up(found, people).scores[""].error == 0


def test_each_agent_is_scored_by_itself_and_by_the_text_of_its_labels():
    def agent(name, texts):
        return dl.Agent(name, dl.Recording(np.arange(6.0), 10, truth=np.repeat([0, 1], 3), truth_names=texts))

    games = [dl.Interaction((agent("a", t), agent("b", ("l", "r"))), "g") for t in (("l", "r"), ("r", "l"))]
    forth, back = cut([(3, 0), (3, 1)]), cut([(3, 1), (3, 0)])
    result = made_up([{"a": forth, "b": back}, {"a": back, "b": cut([(2, 1), (4, 0)])}], games)
    assert {agent: score.error for agent, score in result.scores.items()} == {
        "a": 0,
        "b": pytest.approx(1 / 12),
    }


@given(runs, st.integers(0, 99))
def test_the_error_is_that_of_the_metric(pieces, seed):
    found = cut(pieces)
    truth = np.append(3, np.random.default_rng(seed).integers(-1, 4, found.n_frames - 1))
    result = made_up([found], [dl.Recording(np.zeros(len(truth)), 10, truth=truth)])
    assert result.scores[""].error == pytest.approx(dl.metrics.frame_error(truth, found))
    assert result.against("labels")["frames"].sum() == (truth >= 0).sum()


@given(st.lists(runs, min_size=1, max_size=3))
def test_classes_and_transitions_count_bouts_within_each_recording(recordings):
    result = made_up(list(map(cut, recordings)))
    classes, transitions = result.classes(), result.transitions()
    for track in result.tracks:
        bouts = [(label, len(list(own))) for label, own in groupby(track.segmentation.frame_labels)]
        rows = classes[classes["recording"] == track.recording]
        assert rows["label"].tolist() == result.labels
        for row in rows.itertuples():
            own = [frames for label, frames in bouts if label == row.label]
            assert (row.bouts, row.share) == (len(own), pytest.approx(sum(own) / track.segmentation.n_frames))
            assert row.median_seconds == pytest.approx(np.median(own) / 10 if own else np.nan, nan_ok=True)
        steps = Counter(pairwise(label for label, _ in bouts))
        rows = transitions[transitions["recording"] == track.recording]
        assert {(row.from_label, row.to_label): row.count for row in rows.itertuples()} == steps
        assert np.allclose(rows.groupby("from_label")["probability"].sum(), 1)


def test_groups_take_the_recording_as_their_unit_however_long_or_broken():
    pieces = {"c1[0:10]": (2, 8), "c1[50:60]": (4, 6), "c2": (500, 500), "c3": (1, 9), "p1": (9, 1)}
    found = [replace(cut([(a, 0), (b, 1)]), name=name) for name, (a, b) in pieces.items()]
    table = made_up(found).grouped({"control": "c*"}).groups().set_index(["group", "label", "measure"])
    row, shares = table.loc["control", 0, "share"], [0.3, 0.5, 0.1]
    interval = stats.t.interval(0.95, 2, np.mean(shares), stats.sem(shares))
    assert row[["recordings", "mean", "sd", "ci95_low", "ci95_high"]].tolist() == pytest.approx(
        [3, 0.3, 0.2, *interval]
    )
    assert table.loc["others", 0, "share"]["recordings"] == 1


def test_seconds_are_given_only_if_there_is_a_rate():
    found = [cut([(3, 0), (4, 1)], fps=1)]
    for has_rate in (False, True):
        result = made_up(found, [dl.Recording(np.zeros(7), has_rate=has_rate)])
        columns = [*result.segments(), *result.classes(), *result.groups()["measure"]]
        assert (
            any("seconds" in column for column in columns) == has_rate == (" s" in result.describe()[0][-4:])
        )


def test_naming_one_class_leaves_the_others_their_suggestions():
    result = made_up([cut([(3, 0), (3, 1), (3, 2), (3, 3)])], names=["rest", "up", "down", "down"])
    assert result.named({1: "raise"}).segments()["name"].tolist() == ["rest", "raise", "down (2)", "down (3)"]
    assert result.merge(0, 1).names[0] == "rest + up"


@given(runs, st.data())
def test_corrections_change_the_frames_that_they_name_and_mark_them(pieces, data):
    result = made_up([cut(pieces)])
    frames = result.segmentations[0].frame_labels.copy()
    original = frames.copy()
    for kind in data.draw(st.lists(st.sampled_from("mbr"), min_size=1, max_size=4)):
        found = result.segmentations[0]
        if kind == "m" and len(result.labels) > 1:
            kept, absorbed = data.draw(st.permutations(result.labels))[:2]
            result, frames = result.merge(kept, absorbed), np.where(frames == absorbed, kept, frames)
        elif kind == "b" and len(found) > 1:
            i = data.draw(st.integers(0, len(found) - 2))
            to = data.draw(st.integers(int(found.starts[i]), int(found.stops[i + 1])))
            result = result.move_boundary(0, found.stops[i], to)
            frames[found.starts[i] : to], frames[to : found.stops[i + 1]] = found.labels[i : i + 2]
        else:
            start = data.draw(st.integers(0, len(frames) - 1))
            stop = data.draw(st.integers(start + 1, len(frames)))
            result, frames[start:stop] = result.relabel("recording 1", start, stop, 5), 5
        np.testing.assert_array_equal(result.segmentations[0].frame_labels, frames)
    table = result.segments()
    assert (
        np.repeat(table["edited"] != "", table["stop"] - table["start"]).to_numpy()[frames != original].all()
    )


def test_a_split_undoes_a_merge_of_unlike_classes_and_carries_over_to_new_recordings(tmp_path):
    def take(seed):
        labels = np.repeat(np.random.default_rng(seed).permutation([0, 1, 1] * 4), 20)
        labels = np.column_stack([labels.reshape(-1, 20), np.full((12, 20), 2)]).ravel()
        values = np.array([[0, 1e3], [0, -1e3], [1, 0]])[labels]
        return dl.Recording(
            values + [0.02, 20] * np.random.default_rng(seed).normal(size=values.shape), 10, truth=labels
        )

    old, new = take(0), take(1)
    model = dl.GPHSMM(2).fit(old)
    model.segmentations_ = [dl.Segmentation.from_frame_labels(old.truth // 2, 10)]
    model.predict = lambda _: [dl.Segmentation.from_frame_labels(new.truth // 2, 10)]
    model.n_classes_ = 2
    result = dl.Result.of_fit(model, old).split(0).named({0: "down", 2: "up"})
    assert result.scores[""].error == 0
    predicted = dl.Result.of_prediction(result, new)
    assert predicted.scores[""].error == 0 and predicted.names[2] == "up"
    assert predicted.segments().groupby("label")["edited"].first().tolist() == ["", "", "split"]


def test_a_prediction_is_scored_by_the_pairing_of_training(tmp_path):
    clip = dl.datasets.synthetic_speaker()
    fitted = dl.Result.of_fit(dl.HDS(5).fit(clip), clip).merge(0, 1).named({0: "lips"})
    fitted.save_model(path := tmp_path / "model.dynseg")
    same = dl.Result.of_prediction(path, clip)
    assert same.names == fitted.names and same.scores[""].error == pytest.approx(
        fitted.scores[""].error, abs=0.02
    )
    misnamed = replace(clip, truth=(clip.truth + 1) % 5)
    assert dl.Result.of_prediction(path, misnamed).scores[""].error > 0.7
    plain = dl.Result.of_prediction(dl.load(path), misnamed)
    assert plain.scores[""].error < 0.3 and "no pairing" in " ".join(plain.notes)
    faster = dl.Result.of_prediction(path, dl.resample(clip, 2 * clip.fps))
    assert faster.fps == clip.fps and "Resampled" in faster.takes[0].notes[-1]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda result: result.merge(0, 0), "two different"),
        (lambda result: result.merge(0, 7), "must be one of 0, 1"),
        (lambda result: result.split(1), "no two segments"),
        (lambda result: result.move_boundary(0, 4, 5), "no boundary at frame 4"),
        (lambda result: result.move_boundary(0, 3, 8), "from 0 to 7"),
        (lambda result: result.move_boundary("other", 3, 4), "no recording 'other'"),
        (lambda result: result.relabel(0, 5, 99, 0), "within 0 to 7"),
    ],
)
def test_an_impossible_correction_says_why(edit, message):
    with pytest.raises(dl.InputError, match=message):
        edit(made_up([cut([(3, 0), (4, 1)])]))
