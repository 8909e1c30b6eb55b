"""The widgets of lessons 03 to 05, without a browser."""

import numpy as np
import pytest
from harness.kernel import assert_sound, move_to_both_ends
from hypothesis import given
from hypothesis import strategies as st

import dynseg_lab as dl
from dynseg_lab import linear, widgets
from dynseg_lab.plots.linear.merge_levels import MOST_LEVELS, MergeLevels
from dynseg_lab.plots.signed_log import short_number, squash, unsquash

WIDGETS = [
    widgets.forward_merge_player,
    widgets.nearest_merge_player,
    widgets.class_count,
    widgets.transition_graph,
    widgets.generated_lips,
    widgets.observation_matrix,
]
each_widget = pytest.mark.parametrize("widget", WIDGETS)


@pytest.fixture(scope="module")
def clip():
    return dl.datasets.synthetic_speaker(repeats=2, fps=30)


@pytest.fixture(scope="module")
def model(clip):
    return dl.HDS(5).fit(clip)


def walk(n_frames, n_channels=3, seed=0):
    return np.random.default_rng(seed).normal(size=(n_frames, n_channels)).cumsum(axis=0)


def shown(panel, name, frame=0):
    view = panel.views[0]
    source = view.root.select_one({"name": name})
    return dict(source.data) | (view.animation.at(source, frame) if view.animation else {})


@each_widget
def test_every_control_on_channels_of_several_recordings(widget):
    move_to_both_ends(widget([walk(70), walk(45, seed=1)]))


@each_widget
@pytest.mark.parametrize("data", [walk(60, 1), np.ones((60, 2)), walk(5)], ids=["one", "constant", "short"])
def test_awkward_data_is_drawn_or_refused_in_place(widget, data):
    assert_sound(widget(data), refusal_allowed=len(data) < 30)


@each_widget
def test_real_lips(widget, grid_clips):
    assert_sound(widget(grid_clips[:3]))


def test_the_forward_player_replays_the_decisions_and_its_parameters_repeat_them():
    panel = widgets.forward_merge_player([walk(80), walk(50, seed=1)])
    panel.set(merge_threshold=-7.5, min_length=5)
    merge = panel.result
    assert merge.merge_threshold == -7.5 and not panel.controls["automatic"].value
    again = linear.forward_merge(panel.states, **panel.parameters)
    assert np.array_equal(again.intervals.stops, merge.intervals.stops)
    intervals = merge.intervals
    for sequence, stop, length in zip(intervals.sequences, intervals.stops, intervals.lengths, strict=True):
        assert shown(panel, "trellis path", 80 * sequence + stop - 1)["y"][-1] == length
    assert shown(panel, "feature 1", 100)["guess"][-1] == merge.decisions[1].predictions[20, 0]

    panel.set(automatic=True)
    expected = linear.forward_merge(panel.states, min_length=5, preset="paper").merge_threshold
    assert panel.controls["merge_threshold"].value == expected and panel.controls["automatic"].value


def test_a_long_recording_is_merged_whole_and_played_in_part():
    panel = widgets.forward_merge_player(walk(2000))
    assert panel.result.intervals.stops[-1] == 2000 and panel.views[0].animation.n_frames == 1500
    assert "first 1,500 frames" in panel.status.text


@pytest.mark.parametrize("n_frames", [150, 900])
def test_levels_are_the_trees_cuts_under_steady_numbers(n_frames):
    tree = linear.nearest_merge(walk(n_frames), preset="paper")
    levels = MergeLevels(tree)
    assert levels.top == min(len(tree), MOST_LEVELS)
    for n in range(levels.top, 1, -1):
        labels, (kept, absorbed) = levels.labels(n), levels.next_pair(n)
        assert len(set(zip(labels, tree.cut(n), strict=True))) == len(set(labels)) == n
        assert np.array_equal(np.where(labels == absorbed, kept, labels), levels.labels(n - 1))
        assert levels.shares(n)[kept] >= levels.shares(n)[absorbed]
        assert levels.distances(n)[kept, absorbed] == pytest.approx(tree.costs[len(tree) - n])
        assert np.count_nonzero(np.diff(levels.classes[n][levels.order])) == n - 1


def test_the_nearest_player_keeps_its_count_when_the_tree_changes(clip):
    panel = widgets.nearest_merge_player(clip)
    panel.wait()
    panel.views[0].frame = panel.views[0].animation.n_frames - 6
    panel.set(preset="default")
    assert panel.parameters == {"preset": "default", "weighted": True, "n_classes": 6}
    (found,) = panel.segmentations
    bars = shown(panel, "systems", panel.views[0].frame)["label"]
    assert found.fps == clip.fps and np.array_equal(bars[bars >= 0], found.labels)


def test_the_clips_of_a_class_are_its_own_frames(clip):
    panel = widgets.class_count([clip[:50], clip[50:]], n_classes=4, preset="default")
    panel.set(label=2)
    intervals = panel.result.intervals
    labels = np.concatenate([one.labels for one in panel.segmentations])
    starts = (50 * intervals.sequences + intervals.starts)[labels == 2]
    tiles = np.array(shown(panel, "clips", 1)["image"])[..., None].view(np.uint8)
    assert np.array_equal(tiles[..., :3], clip.images[starts + 1])


@pytest.mark.parametrize("widget", [widgets.transition_graph, widgets.generated_lips])
def test_a_fitted_model_is_shown_as_it_is(widget, clip, model):
    for panel in (widget(model), widget(clip[20:], model)):
        assert_sound(panel)
        assert panel.model is model and "n_classes" not in panel.controls
    wrong = widget(walk(50), model)
    wrong.wait()
    assert isinstance(wrong.error, dl.InputError)
    with pytest.raises(dl.InputError, match="not fitted"):
        widget(dl.HDS())


def test_generation_follows_its_controls_and_keeps_its_seed(model):
    panel = widgets.generated_lips(model)
    script = panel.result.truth
    panel.set(noise=2.0)
    assert np.array_equal(panel.result.truth, script)
    panel.set(sequence="1:10, 3:5", speed=0.5)
    expected = model.generate(600, classes=[(1, 10), (3, 5)], noise=2, speed=0.5, random_state=1)
    assert np.array_equal(panel.result.values, expected.values)
    for mistake in ("1 two", "77", "1:0"):
        panel.set(sequence=mistake)
        assert isinstance(panel.error, dl.InputError)
        assert np.array_equal(panel.result.values, expected.values)


def test_a_learned_h_wins_where_the_velocity_is_hidden():
    rng, position = np.random.default_rng(0), [0.0, 0.3]
    for _ in range(450):
        position.append(1.88 * position[-1] - 0.98 * position[-2] + 0.02 * rng.normal())
    study = widgets.observation_matrix(np.array(position), n_classes=1).result
    assert (study.scores[:, 1] > study.scores[:, 0]).all() and study.sharpness is None
    assert "3 by likelihood" in study.verdict()


def test_unknown_settings_are_named():
    for widget in (widgets.class_count, widgets.transition_graph):
        with pytest.raises(dl.InputError, match="l_max"):
            widget(walk(40), l_max=9)


@given(st.floats(-1e9, 1e9))
def test_the_signed_log_scale_and_its_labels(value):
    assert unsquash(squash(value)) == pytest.approx(value, rel=1e-9, abs=1e-9)
    text = short_number(value).replace("−", "-").replace("k", "e3").replace("M", "e6")
    assert float(text) == pytest.approx(value, rel=0.011, abs=0.006)
