"""The host widget, in one page that uses all of it."""

from itertools import pairwise

SCENE = """
import numpy as np, dynseg_lab as dl
from bokeh.layouts import column
from dynseg_lab import plots, widgets
from dynseg_lab.plots import theme
from dynseg_lab.plots.images import rgba
from dynseg_lab.widgets import controls

plot = theme.figure("first", "x", "y", x_range=(0, 10), y_range=(0, 10), height=200, tools="tap", name="plot")
dots, path = theme.source("x", "y", name="dots"), theme.source("x", "y", name="path")
plot.scatter("x", "y", size=20, source=dots)
plot.line("x", "y", source=path)
grid = plots.ImageGrid(width=100, name="lips")
timeline = plots.Timeline(dl.Segmentation([20, 60], [0, 1], 60, "$$<b>row</b>$$"))
timeline.figure.name = "bars"
view = widgets.LiveView(column(plot, grid.figure, timeline.figure, sizing_mode="stretch_width"))
images = np.random.default_rng(0).integers(0, 255, (60, 8, 12, 3), np.uint8)
heard, files = [], []

def compute(height):
    if height == 10:
        raise dl.InputError("<b>Too high</b>.")
    return height

def draw(height):
    dots.data = {"x": np.array([2.0, 8.0]), "y": np.full(2, height)}
    plot.title.text = f"height {height}"
    grid.show(images[:1])
    animation = plots.Animation(60, fps=60)
    animation.frames(grid.tiles, image=rgba(images)[:, None])
    animation.frames(timeline.playhead, x=np.arange(60) / 60)
    animation.reveal(path, x=np.linspace(0, 10, 60), y=np.full(60, height))
    animation.seek(timeline.figure, np.arange(60) / 60)
    view.animation = animation

def show_bars(count, length, rows):
    with view.hold():
        timeline.show([dl.Segmentation(length * np.arange(1, count + 1), np.arange(count))] * rows)

view.on_tap(plot, lambda x, y: heard.append(("tap", round(x), round(y))))
view.on_select(dots, lambda rows: heard.append(("select", *rows)))
view.on_drag(plot, lambda drag: drag.last and heard.append(("drag", round(drag.start_x), round(drag.x))))
height = controls.slider("height", 3, 0, 10)
upload = widgets.Upload("Up", files.extend)
panel = widgets.Panel(compute, draw, [view], controls={"height": height}, extras=[upload])
height.value = 5
panel
"""

# anywidget's time limit for loading a widget runs out at once.
AS_IF_SLOW = """() => {
    const timeout = AbortSignal.timeout.bind(AbortSignal)
    AbortSignal.timeout = () => timeout(0)
}"""

RECORD_PAINTS = """(root) => {
    window.painted = []
    root.querySelector('.dynseg-view').addEventListener('painted', (event) => painted.push(event.detail))
}"""


def test_live_view(lab, tmp_path):
    with lab.open([SCENE], run=False) as page:
        page.tab.evaluate(AS_IF_SLOW)  # until the reload
        page.run_all()
        panel = page.panel("dots")
        page.until(lambda: panel.drawn("dots")["y"] == [5, 5], "an update made before display")

        panel.tap("plot", 8, 5)
        page.until(lambda: set(page.python("heard")) == {("tap", 8, 5), ("select", 1)})
        panel.tap("plot", 1, 9, then=(4, 9))
        page.until(lambda: {("tap", 1, 9), ("tap", 4, 9)} <= set(page.python("heard")), "two quick taps")
        panel.drag("plot", (3, 2), (7, 2))
        page.until(lambda: ("drag", 3, 7) in page.python("heard"))

        panel.root.evaluate(RECORD_PAINTS)
        with panel.changing("lips", "path"):
            panel.click("Play")
        page.until(lambda: page.tab.evaluate("painted.length") > 70)
        panel.click("Pause")
        painted = page.tab.evaluate("painted")
        assert {(after - before) % 60 for before, after in pairwise(painted)} <= {0, 1}
        panel.tap("bars", 0.5, 0)
        page.until(lambda: panel.frame() == 30)
        panel.click("Step forward")
        assert len(panel.drawn("path")["x"]) == 32
        page.until(lambda: page.python("view.frame") == 31)

        panel.root.get_by_label("Speed").select_option("0.5")
        page.until(lambda: page.python("view.speed") == 0.5)

        panel.scrub(0.2)
        frame = panel.frame()
        for key in ("ArrowLeft", "ArrowLeft", "ArrowRight"):
            page.tab.keyboard.press(key)
        assert panel.frame() == frame - 1
        panel.control("height").locator(".noUi-base").click(position={"x": 1, "y": 2})
        page.until(lambda: page.python("height.value") == 0)
        page.tab.keyboard.press("ArrowRight")
        page.until(lambda: page.python("height.value") == 1, "the arrow key to step an ipywidgets slider")
        page.python("setattr(view, 'frame', 31)")

        panel.slide("height", 1)
        page.until(lambda: "<b>Too high</b>. The figures show the previous result." in panel.text())
        panel.slide("height", 0.2)
        page.until(lambda: panel.drawn("dots")["y"] == [2, 2])

        big = tmp_path / "über groß.bin"
        big.write_bytes(bytes(range(256)) * 45_000)
        panel.upload(big)
        (copy,) = page.until(lambda: page.python("[str(file) for file in files]"))
        assert copy.endswith(big.name) and big.read_bytes() == type(big)(copy).read_bytes()

        before = panel.drawn("lips")
        page.reload()
        panel = page.panel("dots")
        assert (panel.drawn("dots")["y"], panel.frame(), panel.drawn("lips")) == ([2, 2], 31, before)
        assert panel.property("plot", "title.text") == "height 2"

        page.python("plot.hspan(y=[4], name='added') and None")
        page.panel("added")
        page.until(lambda: len(panel.drawn("path")["x"]) == 32)

        # New bars under a new range once made BokehJS throw a RangeError while it painted their labels.
        for count, length, rows in ((20, 100, 2), (19, 5, 2), (20, 100, 1), (3, 1, 2)):
            page.python(f"show_bars({count}, {length}, {rows})")
            page.until(lambda bars=count * rows: len(panel.drawn("timeline")["left"]) == bars)
            page.settle()
        page.assert_no_errors()

        light = panel.property("plot", "title.text_color")
        page.theme("Dark")
        page.until(lambda: panel.property("plot", "title.text_color") != light)
        page.theme("Light")


def test_a_figure_whose_kernel_is_gone_says_what_to_press(lab):
    with lab.open([SCENE]) as page:
        page.end_kernel()
        page.tab.get_by_text("Python has stopped").wait_for()
        page.problems.clear()
        page.run_all()
        panel = page.panel("dots")
        with panel.changing("dots"):
            panel.slide("height", 0.2)
        assert "Python has stopped" not in panel.text()

        page.end_kernel()
        page.save_and_reload()  # as on the next day
        page.tab.get_by_role("button", name="Run the lesson").click()
        assert page.panel("dots").drawn("dots")["y"] == [5, 5]
        assert "model not found" not in page.tab.inner_text("body")
        page.problems.clear()  # JupyterLab logs the widget that it did not find
