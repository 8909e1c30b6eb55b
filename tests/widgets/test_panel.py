import threading

import pytest
from harness.kernel import move_to_both_ends

from dynseg_lab import InputError, Progress, datasets, video
from dynseg_lab.widgets import LipSource, Panel, controls


def panel_of(compute, draw=str, **options):
    return Panel(compute, draw, [], controls={"n": controls.slider("n", 1, 0, 9)}, **options)


@pytest.mark.parametrize("background", [False, True])
def test_an_error_shows_in_place_as_text_and_the_result_stays(background):
    def compute(n, **_):
        if n == 9:
            raise InputError("<script> is too many.")
        return 10 * n

    panel = panel_of(compute, background=background)
    assert panel.result == 10
    panel.set(n=9)
    assert (panel.result, panel.parameters) == (10, {"n": 1})
    assert "&lt;script&gt; is too many." in panel.status.value
    panel.controls["n"].value = 2
    assert (panel.result, panel.error, panel.status.text) == (20, None, "20")


def test_the_latest_request_wins():
    started, computed, drawn = threading.Event(), [], []

    def compute(n, progress, cancel):
        computed.append(n)
        if n == 1:
            started.set()
            assert cancel.wait(30) and asked.wait(30)
        return n

    asked = threading.Event()
    panel = panel_of(compute, drawn.append, background=True)
    assert started.wait(30)
    for n in (2, 3, 4):
        panel.set(n=n)
    asked.set()
    assert (panel.result, computed, drawn) == (4, [1, 4], [4])


def test_cancel_keeps_what_the_fit_had():
    steps, reported = [], threading.Event()

    def compute(n, progress, cancel):
        progress(Progress("sweeps", 1, 10))
        reported.set()
        return "partial" if cancel.wait(30) else "whole"

    panel = panel_of(compute, background=True, draw_progress=steps.append)
    assert reported.wait(30) and panel.runner.busy
    panel.runner.cancel()
    assert (panel.result, panel.status.text, len(steps)) == ("partial", "Stopped early. partial", 1)
    assert not panel.runner.busy


def test_a_display_control_only_redraws():
    computed = []
    panel = panel_of(
        lambda n: computed.append(n), lambda _, big: str(big), display={"big": controls.toggle("big")}
    )
    panel.controls["big"].value = True
    assert (computed, panel.status.text, panel.parameters) == ([1], "True", {"n": 1, "big": True})


def test_moving_to_both_ends_finds_a_fault_at_one():
    with pytest.raises(ZeroDivisionError):
        move_to_both_ends(panel_of(lambda n: 1 / n))


def test_a_video_of_lips_alone_can_be_used(tmp_path):
    clip, lips = datasets.synthetic_speaker(repeats=1), LipSource()
    video.write_movie(tmp_path / "lips.mp4", clip.images, clip.fps)
    lips.use_videos([tmp_path / "lips.mp4"])
    lips.runner.wait()
    assert "No face" in lips.caption.text and "lips only" in lips.caption.text
    lips._cropped.value = True
    lips.runner.wait()
    assert (lips.kind, len(lips.recordings[0])) == ("own", len(clip))


def test_all_panels_follow_the_switch_and_a_bad_file_changes_nothing(tmp_path):
    lips = LipSource()
    panels = [Panel(lambda recordings: recordings[0].name, str, [], source=lips) for _ in range(2)]
    lips.switch.value = "mamamama"
    assert [panel.result for panel in panels] == ["synthetic /mamamama/"] * 2
    broken = tmp_path / "<b>.mp4"
    broken.write_text("not a video")
    lips.use_videos([broken])
    assert panels[0].result == "synthetic /mamamama/"
    assert "&lt;b&gt;.mp4" in lips.caption.value and "Still in use: Synthetic" in lips.caption.text


@pytest.mark.parametrize("background", [False, True])
def test_a_result_that_could_not_be_drawn_is_drawn_once_it_can_be(background):
    def draw(n, label):
        if label >= n:
            raise InputError("No such class.")
        return f"{label} of {n}"

    display = {"label": controls.slider("label", 0, 0, 9)}
    panel = panel_of(lambda n, **_: n, draw, display=display, background=background)
    panel.set(n=5, label=4)
    panel.wait()
    panel.set(n=3)
    assert panel.result == 5 and panel.error
    panel.controls["label"].value = 1
    assert (panel.result, panel.error, panel.status.text) == (3, None, "1 of 3")


@pytest.mark.parametrize("background", [False, True])
def test_a_redraw_does_not_hide_that_the_controls_gave_no_result(background):
    display = {"big": controls.toggle("big")}
    panel = panel_of(lambda n, **_: 1 / n, lambda *_, **__: "", display=display, background=background)
    panel.wait()
    panel.set(n=0)
    panel.wait()
    panel.controls["big"].value = True
    assert isinstance(panel.error, ZeroDivisionError) and "previous result" in panel.status.text


def test_a_preset_moves_other_controls_unless_they_are_set_with_it():
    computed = []
    settings = {"n": controls.slider("n", 1, 0, 9), "preset": controls.choice("method", ["a", "b"])}
    presets = {"a": {"n": 1}, "b": {"n": 7}}
    panel = Panel(lambda n, preset: computed.append((n, preset)), str, [], controls=settings, presets=presets)
    settings["preset"].value = "b"
    panel.set(n=4, preset="a")
    assert computed == [(1, "a"), (7, "b"), (4, "a")]


def test_a_message_names_the_control_on_screen():
    def compute(**_):
        raise InputError("min_length must be below the length of a clip, and length must be odd.")

    settings = {"min_length": controls.slider("l_min", 1, 0, 9), "length": controls.slider("frames", 1, 0, 9)}
    text = Panel(compute, str, [], controls=settings).status.text
    assert text == "“l_min” must be below the length of a clip, and “frames” must be odd."


def test_a_share_is_typed_in_per_cent():
    share = controls.Share("misheard", 0.5)
    share.children[0].value = 20
    assert share.value == 0.2
    share.value = 0.35
    assert share.children[0].value == 35


@pytest.mark.parametrize("quote", ["", '"', "'"])
def test_the_own_video_comes_back_and_its_path_may_be_quoted(tmp_path, quote):
    talk, lips = datasets.synthetic_video("a", 1), LipSource()
    video.write_movie(tmp_path / "my talk.mp4", talk.images, talk.fps)
    lips._own.children[1].value = f" {quote}{tmp_path / 'my talk.mp4'}{quote}"
    for kind in ("own", "matsui", "own"):
        lips.switch.value = kind
        lips.runner.wait()
        assert lips.kind == kind
    assert lips.recordings[0].name == "my talk.mp4"
