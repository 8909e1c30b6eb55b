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
