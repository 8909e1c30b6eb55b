"""Whether the workbench stays fluid on long recordings, and how soon it repaints.

    python benchmarks/workbench.py [FRAMES...]

For each length, six channels that switch every 10 to 30 frames are fitted and shown under Tune. The figures
are the page's main-thread CPU time per painted step, and the kernel's CPU time. Then the class count is
changed on mocap6: the kernel's time there includes fitting, drawing and saving the project.
It needs Chromium and the test extra.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from harness.servers import chromium, jupyter_lab

STEPS = 60
CELL = """
import time
import numpy as np, scipy.signal
import dynseg_lab as dl

def recording(n_frames):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.cumsum(rng.integers(1, 5, n_frames)) % 5, rng.integers(10, 31, n_frames))[:n_frames]
    pushes = rng.normal(size=(5, 6))[labels] + 0.2 * rng.normal(size=(n_frames, 6))
    return dl.Recording(scipy.signal.lfilter([0.3], [1, -0.7], pushes, axis=0), 100)

def cpu_seconds(action):
    started = time.process_time()
    action()
    bench.wait()
    return round(time.process_time() - started, 2)

def repaints(model):
    bench.set(model=model, n_classes=12)
    bench.wait()
    return [cpu_seconds(lambda: setattr(bench.controls["n_classes"], "value", n)) for n in range(4, 17, 2)]

bench = dl.widgets.workbench(recording(1000), resume=False)
bench.wait()
bench.set(n_classes=5)
bench
"""
GESTURE = """async (root, [kind, steps]) => {
    const view = [...root.querySelectorAll('.dynseg-view')]
        .find((v) => v.scene.doc.get_model_by_name('timeline'))
    const range = view.scene.doc.get_model_by_name('timeline').x_range, total = range.reset_end
    for (let i = 1; i <= steps; i++) {
        const painted = new Promise((resolve) => view.addEventListener('painted', resolve, {once: true}))
        const span = kind === 'zoom' ? total * 0.93 ** i : total / 2, start = (total - span) * i / steps
        if (kind === 'play') view.scene.player.goTo(i)
        else range.setv({start, end: start + span})
        await painted
        await new Promise(requestAnimationFrame)
    }
    range.setv({start: 0, end: total})
    view.scene.player.goTo(0)
}"""


def main(lengths: list[int]) -> None:
    with chromium() as browser, jupyter_lab(browser) as lab, lab.open([CELL]) as page:
        panel = page.panel("timeline")
        devtools = page.tab.context.new_cdp_session(page.tab)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            page.settle()
            found = devtools.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in found if metric["name"] == "TaskDuration")

        print("frames  segments  zoom ms  pan ms  play ms  load and fit s  redraw s")
        for n_frames in lengths:
            loading = page.python(f"cpu_seconds(lambda: bench.load(recording({n_frames})))")
            redrawing = page.python("cpu_seconds(bench.redraw)")
            page.until(lambda n=n_frames: panel.property("timeline", "x_range.end") == n / 100)
            costs = []
            for kind in ("zoom", "pan", "play"):
                before = busy()
                panel.root.evaluate(GESTURE, [kind, STEPS])
                costs.append(f"{1000 * (busy() - before) / STEPS:7.1f}")
            segments = page.python("len(bench.outcome.lengths)")
            print(f"{n_frames:7} {segments:8} {' '.join(costs)} {loading:15} {redrawing:9}", flush=True)

        page.python("bench.load(dl.datasets.load_mocap6())")
        for model in ("HDS", "GPHSMM"):
            before, seconds = busy(), page.python(f"repaints({model!r})")
            in_page = (busy() - before) / (len(seconds) + 1)
            print(
                f"mocap6, {model}, 4 to 16 classes: kernel {seconds} s; page {in_page:.2f} s each", flush=True
            )


if __name__ == "__main__":
    main([int(argument) for argument in sys.argv[1:]] or [1000, 100_000])
