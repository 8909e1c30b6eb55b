import numpy as np
import pytest

from dynseg_lab import Segmentation
from dynseg_lab.plots import Animation, ImageGrid, Timeline, theme
from dynseg_lab.plots.images import rgba


def test_fifty_classes_have_fifty_colours():
    assert len(set(theme.class_colors(range(50)))) == 50
    assert theme.class_color(-1) == theme.NO_CLASS


def test_timeline_bars_are_in_seconds_with_the_colour_of_their_class():
    rows = {"$$a$$": Segmentation([10, 30], [3, 0], fps=10), "b": Segmentation([40], [3], fps=10)}
    timeline = Timeline(rows, {3: "walk"})
    bars = timeline.bars.data
    assert (list(bars["left"]), list(bars["right"]), list(bars["row"])) == ([0, 1, 0], [1, 3, 4], [0, 0, 1])
    assert list(bars["name"]) == ["walk", "0", "walk"]
    assert list(bars["color"]) == theme.class_colors([3, 0, 3])
    assert timeline.figure.x_range.end == 4
    assert "$$" not in timeline.figure.yaxis[0].major_label_overrides[0]


def test_a_tap_finds_its_tile():
    grid = ImageGrid(columns=3, row_labels=["a", "b"])
    grid.show(np.zeros((5, 4, 6, 3), np.uint8), range(5))
    assert list(map(grid.cell_at, grid.tiles.data["x"], grid.tiles.data["y"])) == [0, 1, 2, 3, 4]


def test_rgba_keeps_the_order_of_the_colours():
    assert rgba(np.array([[[1, 2, 3]]], np.uint8)).tobytes() == bytes([1, 2, 3, 255])


def test_each_kind_of_track_shows_its_rows():
    animation, sources = Animation(3), [theme.source("x") for _ in range(4)]
    animation.frames(sources[0], x=[[1, 2], [3, 4], [5, 6]])
    animation.states(sources[1], [{"x": []}, {"x": ["a", "b"]}, {"x": ["c"]}])
    animation.reveal(sources[2], starts=[-1, 0, 1], x=[7, 8, 9])
    animation.pick(sources[3], [1, 1, 0], x=[10, 20])
    shown = [[animation.at(source, frame)["x"].tolist() for frame in range(3)] for source in sources]
    assert shown == [
        [[1, 2], [3, 4], [5, 6]],
        [[], ["a", "b"], ["c"]],
        [[7], [7, 8], [8, 9]],
        [[20], [20], [10]],
    ]
    with pytest.raises(ValueError, match="2 entries"):
        animation.frames(sources[0], x=[1, 2])
