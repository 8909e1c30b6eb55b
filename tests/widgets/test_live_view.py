import base64
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from dynseg_lab.plots import Animation, theme
from dynseg_lab.plots.images import ImageGrid
from dynseg_lab.widgets import LiveView
from dynseg_lab.widgets.snapshot import snapshot
from dynseg_lab.widgets.wire import encode_column


@pytest.fixture
def scene():
    plot, dots = theme.figure(x_range=(0, 1)), theme.source("x", "y")
    plot.scatter("x", "y", source=dots)
    view, sent = LiveView(plot), []
    view._send = lambda message, buffers=None: sent.append(set(message["state"]) - {"revisions"})
    return view, plot, dots, sent


def test_only_what_changed_is_sent_and_all_of_it_is_state(scene):
    view, plot, dots, sent = scene
    dots.data = {"x": np.arange(3.0), "y": np.zeros(3)}
    with view.hold():
        dots.data = {"x": np.arange(3.0), "y": np.ones(3)}
        plot.title.text = "new"
    assert sent[1:] == [{f"column {dots.id} y", f"property {plot.title.id} text"}]
    state = view.get_state()
    assert state[f"column {dots.id} x"][1]["bytes"] == np.arange(3.0).tobytes()
    assert state[f"property {plot.title.id} text"][1] == "new"


def test_frames_that_did_not_change_are_not_sent_again(scene):
    view, _, dots, sent = scene
    for height in (0.0, 1.0):
        animation = Animation(4)
        animation.frames(dots, x=np.arange(4.0), y=np.full(4, height))
        view.animation = animation
    assert sent[-1] == {"pool 0 y"}


def test_the_readers_zoom_is_kept_for_a_reload_but_not_echoed(scene):
    view, plot, _, sent = scene
    heard = []
    view.on_change(plot.x_range, "end", heard.append)
    sent.clear()
    view.set_state({"_gestures": {"0": {"at": 0.1, "values": [0.5]}}})
    assert (heard, plot.x_range.end, sent) == ([0.5], 0.5, [])
    assert view.get_state()[f"property {plot.x_range.id} end"][1] == 0.5


def test_all_views_share_one_copy_of_bokehjs(scene):
    assert LiveView(theme.figure()).get_state()["setup"] == scene[0].get_state()["setup"]


@given(
    st.sampled_from(["f4", "f8", "i8", "u1", "u4", "?", ">f8"]).flatmap(
        lambda dtype: arrays.arrays(dtype, arrays.array_shapes(min_side=0), elements=st.integers(0, 1))
    )
)
def test_a_column_survives_the_wire(values):
    encoded = encode_column(values.T)
    assert np.array_equal(
        np.frombuffer(encoded["bytes"], encoded["dtype"]).reshape(encoded["shape"]), values.T
    )


def test_the_books_pictures_lose_their_noise_and_nothing_else(tmp_path):
    images = np.random.default_rng(0).integers(256, size=(8, 32, 48, 3), dtype=np.uint8)
    grid = ImageGrid(columns=8)
    view = LiveView(grid.figure)
    grid.show(images)
    snapshot(view, tmp_path)
    stored = [zlib.decompress(base64.b64decode(js.read_text().split('"')[3])) for js in tmp_path.iterdir()]
    (pixels,) = (np.frombuffer(each, np.uint8) for each in stored if len(each) == images.size // 3 * 4)
    colours, alpha = np.split(pixels.reshape(8, 32, 48, 4).astype(int), [3], axis=3)
    assert len(np.unique(colours)) == 64 and np.abs(colours - images).max() == 2 and (alpha == 255).all()
