"""The workbench's logic that needs no widget."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynseg_lab as dl
from dynseg_lab.plots.box_picker import BoxPicker
from dynseg_lab.plots.signals import SignalPlot
from dynseg_lab.workbench.calls import Call, as_code, evaluate
from dynseg_lab.workbench.files import readable, typed_paths
from dynseg_lab.workbench.settings import MODELS, SETTINGS, settings_of, spell
from dynseg_lab.workbench.store import Store

PICKER = BoxPicker()
PICKER.show_frame(np.zeros((3, 4, 3), np.uint8), 400, 300)
points = st.builds(complex, st.floats(-200, 600), st.floats(-200, 600))


@given(st.lists(st.text("a \\'\"\n{*赤", max_size=60), min_size=1, max_size=4))
def test_printed_calls_give_what_running_them_gives(texts):
    source = [Call("*np.roll", [1, 2], 1), *(Call("dl.Word", 0.1, 1 / 3, text=text) for text in texts)]
    assert eval(as_code(source), {"dl": dl, "np": np}) == evaluate(source, {})


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["b.csv", "a.mp4", "a.align", "README.txt", ".hidden.csv"], ["a.mp4", "b.csv"]),
        (["1.png", "2.png"], ["."]),
        (["a.motion.csv", "b.TextGrid", "truth.csv"], ["."]),
        (["a.TextGrid", "b.TextGrid"], ["a.TextGrid", "b.TextGrid"]),
        (["a.csv", "a.words.csv", "b.csv", "b.words.csv"], ["a.csv", "a.words.csv", "b.csv", "b.words.csv"]),
        (["g1/a.motion.csv", "g1/b.words.csv", "out/segments.csv"], ["g1"]),
    ],
)
def test_a_folder_gives_its_takes(tmp_path, names, expected):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert readable([tmp_path]) == tuple(tmp_path / name for name in expected)


def test_typed_paths_may_be_quoted_patterns_or_look_like_patterns(tmp_path):
    files = [tmp_path / name for name in ("a1.csv", "a2.csv", "take [1].csv")]
    for file in files:
        file.touch()
    assert typed_paths(f'{tmp_path}/a*.csv; "{files[2]}"') == files


def test_folders_made_in_one_second_differ(tmp_path):
    assert len({Store(tmp_path).new_folder("exports") for _ in range(5)}) == 5


def test_every_setting_belongs_to_a_model_and_reads_back_its_own_steps():
    assert {name for model in MODELS.values() for name in settings_of(model)} == set(SETTINGS)
    for setting in SETTINGS.values():
        assert [setting.parse(spell(step), 25) for step in setting.steps] == list(setting.steps)


@pytest.mark.parametrize("text", ["1.5", "nan", "1e99", "0.4 s", "3-999999999999", "five"])
def test_unusable_sweep_values_are_refused(text):
    with pytest.raises(dl.InputError):
        SETTINGS["min_length"].parse_several(text, None)


@pytest.mark.parametrize("text", ["3-6", "3 - 6", "3 – 6", "3- 6", "3 to 6", "3..6", "3, 4 - 6"])
def test_a_range_may_be_typed_in_any_usual_way(text):
    assert SETTINGS["n_classes"].parse_several(text, None) == [3, 4, 5, 6]
    assert SETTINGS["merge_threshold"].parse_several("-2 -1 0", None) == [-2, -1, 0]


@given(points, points, st.sampled_from([None, (0, 0, 400, 300), (100, 100, 90, 60)]))
def test_a_dragged_box_stays_usable(start, now, box):
    x, y, width, height = PICKER.dragged(box, start, now)
    assert min(x, y) >= 0 and min(width, height) >= 8 and x + width <= 400 and y + height <= 300


def test_a_drag_moves_resizes_or_draws():
    box = (100, 100, 90, 60)
    assert PICKER.dragged(box, 120 + 120j, 130 + 100j) == (110, 80, 90, 60)
    assert PICKER.dragged(box, 192 + 158j, 222 + 178j) == (100, 100, 120, 80)
    assert PICKER.dragged(box, 60 + 50j, 10 + 20j) == (10, 20, 50, 30)


def test_a_spike_in_a_million_frames_reaches_the_page_at_its_time():
    values, plot = np.zeros(1_000_000), SignalPlot()
    values[654_321] = 1
    animation = plot.show_take({"x": values}, [], len(values), 1000, None)
    (lane,), (step,) = plot._whole.data["y"], plot._whole.data["step"]
    assert len(lane) <= 200_000 and animation.n_frames <= 60_000
    assert lane.argmin() * step == pytest.approx(654.321, abs=0.02)


def test_pieces_between_gaps_get_their_own_words_on_their_own_clock():
    whole = dl.Recording(np.arange(100.0), 10, start_time=5)
    first, second = dl.io.pair_with_words(
        [whole[:40], whole[60:]], [dl.Word(6, 7, "a"), dl.Word(12, 13, "b")]
    )
    assert first["speech"].words == (dl.Word(1, 2, "a"),) and second["speech"].words == (dl.Word(1, 2, "b"),)
    with pytest.raises(dl.InputError, match="no frame rate"):
        dl.io.pair_with_words([dl.Recording(np.arange(9.0))], [])
