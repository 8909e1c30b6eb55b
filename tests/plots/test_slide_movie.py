import av
import numpy as np
import pytest
from bokeh.layouts import column
from PIL import Image, ImageColor

import dynseg_lab as dl
from dynseg_lab import widgets
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.slide_movie import Slide


@pytest.fixture(scope="module")
def clip():
    return dl.datasets.synthetic_speaker(repeats=1, fps=15)


def centre_of(picture, color):
    return np.argwhere((picture == ImageColor.getrgb(color)).all(axis=2)).mean(axis=0)


def test_a_dot_is_painted_where_the_animation_puts_it():
    plot, dot = theme.figure("Dot", "x", "y", x_range=(0, 10), y_range=(0, 10)), theme.source("x", "y")
    plot.quad([0], [10], [10], [0], color=theme.ACCENT)
    plot.scatter("x", "y", source=dot, color=theme.BAD, size=10)
    animation = Animation(3, 10)
    animation.frames(dot, x=[5, 9, np.nan], y=[5, 8, 1])
    slide = Slide(column(plot), animation)
    theme.set_range(plot.x_range, 0, 99)
    first, second, empty = map(slide.picture, range(3))
    frame = np.argwhere((empty == ImageColor.getrgb(theme.ACCENT)).all(axis=2))
    corner, size = frame.min(axis=0), np.ptp(frame, axis=0)
    assert first.shape == (720, 1280, 3) and not (empty == ImageColor.getrgb(theme.BAD)).all(axis=2).any()
    assert (centre_of(first, theme.BAD) - corner) / size == pytest.approx([0.5, 0.5], abs=0.01)
    assert (centre_of(second, theme.BAD) - corner) / size == pytest.approx([0.2, 0.9], abs=0.01)


@pytest.mark.parametrize(
    "widget", [widgets.forward_merge_player, widgets.nearest_merge_player, widgets.generated_lips]
)
def test_an_mp4_has_every_frame_at_the_players_pace(widget, clip, tmp_path):
    panel = widget(clip)
    panel.save_movie(tmp_path / "slide.mp4", speed=2)
    animation = panel.views[0].animation
    with av.open(str(tmp_path / "slide.mp4")) as movie:
        assert movie.streams.video[0].average_rate == 2 * animation.fps
        frames = [frame.to_ndarray(format="gray").astype(int) for frame in movie.decode(video=0)]
    assert len(frames) == animation.n_frames and frames[0].shape == (720, 1280)
    assert (np.abs(frames[0] - frames[len(frames) // 2]) > 40).mean() > 0.002


def test_the_buttons_save_beside_earlier_movies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nearest_merge.gif").write_text("mine")
    panel = widgets.nearest_merge_player(np.random.default_rng(0).normal(size=(40, 2)))
    panel.wait()
    next(w for w in panel.children[1].children if getattr(w, "description", "") == "Save GIF").click()
    panel.wait()
    assert "nearest_merge_2.gif" in panel.status.text
    assert (tmp_path / "nearest_merge.gif").read_text() == "mine"
    with Image.open(tmp_path / "nearest_merge_2.gif") as movie:
        assert movie.n_frames == panel.views[0].animation.n_frames
    with pytest.raises(dl.InputError, match="ending"):
        panel.save_movie(tmp_path / "slide.avi")
