"""How quickly the lessons answer a slider.

    python benchmarks/sliders.py [paint] [frames] [python] [LESSON NUMBER...]

paint:  slider to paint in JupyterLab, for the δ widget and for ipywidgets.interact with matplotlib.
frames: whether each lesson's animations show every frame, and at what rate.
python: the CPU time that Python takes for every slider of every lesson.

It needs Chromium and the test and bench extras.
"""

import json
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import nbformat

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from harness.notebook import fresh_kernel, run_lesson
from harness.servers import chromium, jupyter_lab

from dynseg_lab.course import lesson_paths

OURS = """
import dynseg_lab as dl
clip = dl.datasets.synthetic_speaker("mamamama")
panel = dl.widgets.delta_slider(clip)
panel
"""
# The rival gets every fit ready-made too, and draws all its lips as one image: only drawing is timed.
RIVAL = """
import ipywidgets, matplotlib.pyplot as plt, numpy as np
from dynseg_lab.features import fit_projection
study, projection = panel.study, fit_projection([clip], 16)
path, deltas = study.path, np.maximum(study.path.deltas, study.path.deltas[1] / 1.5)

@ipywidgets.interact(i=ipywidgets.IntSlider(30, 0, len(deltas) - 1, description="rival"))
def draw(i):
    figure, axes = plt.subplot_mosaic("abc;ddd", figsize=(8.2, 4.1), dpi=100)
    axes["a"].add_patch(plt.Circle((0, 0), 1, alpha=0.1))
    axes["a"].plot(path.eigenvalues.real, path.eigenvalues.imag, color="grey", linewidth=0.5)
    axes["a"].scatter(path.eigenvalues[i].real, path.eigenvalues[i].imag)
    axes["a"].set(xlim=(-2, 2), ylim=(-2, 2), title="Eigenvalues", xlabel="real", ylabel="imaginary")
    for name, curve in (("b", path.radii), ("c", path.errors), ("c", study.unseen_errors)):
        axes[name].semilogx(deltas, curve, "-o", markevery=[i])
    axes["b"].set(title="Largest eigenvalue", xlabel="δ", ylabel="max |λ|")
    axes["c"].set(title="Error", xlabel="δ", ylabel="RMS", yscale="log")
    rows = [np.resize(study.states[0], study.rollouts[0].shape), study.rollouts[0], study.rollouts[i]]
    axes["d"].imshow(np.vstack([np.hstack(projection.to_images(row)) for row in rows]))
    axes["d"].set_axis_off()
    plt.show()
"""
# From a move of the held slider to the screen refresh after the new picture is ready.
STOPWATCH = """(output) => { window.lap = new Promise((resolve, reject) => {
    let pressed
    setTimeout(() => reject(new Error('The slider drew nothing.')), 15000)
    addEventListener('pointermove', () => (pressed = performance.now()), {capture: true, once: true})
    const stop = () => requestAnimationFrame(() => resolve(performance.now() - pressed))
    const view = output.querySelector('.dynseg-view')
    if (view) view.addEventListener('painted', stop, {once: true})
    else output.addEventListener('load', stop, {capture: true, once: true})
}) }"""
RECORD = """async (bar, seconds) => {
    const view = bar.parentElement, player = view.scene.player, frames = []
    const note = (event) => frames.push([event.detail, performance.now()])
    player.stopAt(0)
    await new Promise((resolve) => setTimeout(resolve, 300))
    view.addEventListener('painted', note)
    player.toggle()
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds))
    view.removeEventListener('painted', note)
    player.stopAt(player.frame)
    return {frames, fps: player.animation.fps, length: player.animation.length}
}"""


def lessons() -> list[Path]:
    numbers = [int(word) for word in sys.argv[1:] if word.isdigit()]
    return [path for path in lesson_paths() if int(path.name[:2]) in numbers or not numbers]


def drag(tab: Any, output: Any, track: Any) -> list[float]:
    """Take hold of a slider and move it to and fro. Returns the milliseconds to paint after each move."""
    output.scroll_into_view_if_needed()
    tab.wait_for_timeout(400)
    box = track.bounding_box()
    places = [(box["x"] + share * box["width"], box["y"] + box["height"] / 2) for share in (0.3, 0.7)]
    tab.mouse.click(*places[1])  # brings the handle here
    tab.wait_for_timeout(2000)
    tab.mouse.down()
    laps = []
    for place in places * 3:
        tab.wait_for_timeout(300)
        output.evaluate(STOPWATCH)
        tab.mouse.move(*place)
        laps.append(tab.evaluate("lap"))
    tab.mouse.up()
    return laps


def paint(lab: Any, rounds: int = 3) -> None:
    with lab.open([OURS, RIVAL]) as page:
        panel, rival = page.panel("eigenvalues"), page.tab.locator(".widget-interact")
        rival.locator("img").wait_for()
        sliders = {
            "δ, in the browser": (panel.root, panel.root.locator(".dynseg-player input")),
            "components: every δ is refitted": (
                panel.root,
                panel.control("components").locator(".noUi-base"),
            ),
            "δ, interact with matplotlib": (rival, rival.locator(".noUi-base")),
        }
        laps: dict[str, list[float]] = {name: [] for name in sliders}
        for _ in range(rounds):
            for name, (output, track) in sliders.items():
                laps[name] += drag(page.tab, output, track)
    times = {name: median(each) for name, each in laps.items()}
    print("\n| Slider | To paint, median (ms) | Times faster than matplotlib |\n|---|---|---|")
    for name, time in times.items():
        print(f"| {name} | {time:.0f} | {list(times.values())[-1] / time:.1f} |")


def frames(lab: Any, seconds: float = 3) -> None:
    print("\n| Lesson | Panel | Frames painted | Dropped | Rate (fps) | Wanted |\n|---|---|---|---|---|---|")
    for path in lessons():
        with lab.open(int(path.name[:2])) as page:
            for number, panel in enumerate(page.panels(), 1):
                for bar in panel.root.locator(".dynseg-player:visible:not(.still)").all():
                    panel.reveal()
                    bar.scroll_into_view_if_needed()
                    record = bar.evaluate(RECORD, seconds)
                    shown = record["frames"]
                    steps = [(b[0] - a[0]) % record["length"] for a, b in pairwise(shown)]
                    dropped = sum(step - 1 for step in steps if step)
                    rate = 1000 * sum(steps) / (shown[-1][1] - shown[0][1]) if steps else 0
                    cells = (path.stem, number, len(shown), dropped, f"{rate:.0f}", f"{record['fps']:g}")
                    print("|", " | ".join(map(str, cells)), "|", flush=True)


def python() -> None:
    print("\n| Lesson | Slider | Median (ms) | Slowest (ms) | In the background |\n|---|---|---|---|---|")
    for path in lessons():
        with tempfile.TemporaryDirectory() as folder, fresh_kernel(folder) as run:
            run_lesson(run, nbformat.read(path, as_version=4))
            (output,) = run("print(__import__('json').dumps(_harness.time_sliders()))")
        for label, seconds, background in json.loads(output.text):
            times = f"{1000 * median(seconds):.0f} | {1000 * max(seconds):.0f}"
            print(
                f"| {path.stem} | {label.replace('|', '∣')} | {times} | {'yes' if background else 'no'} |",
                flush=True,
            )


if __name__ == "__main__":
    parts = [word for word in sys.argv[1:] if not word.isdigit()] or ["paint", "frames", "python"]
    if in_browser := [part for part in (paint, frames) if part.__name__ in parts]:
        with chromium() as browser, jupyter_lab(browser) as lab:
            for part in in_browser:
                part(lab)
    if "python" in parts:
        python()
