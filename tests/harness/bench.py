"""A workbench driven from Python as a reader would drive it."""

import html
import re
import runpy
import shutil
import tempfile
from pathlib import Path

import ipywidgets
import numpy as np
import pandas as pd

import dynseg_lab as dl
from dynseg_lab.core.results import tracks
from dynseg_lab.widgets.panel import descendants
from dynseg_lab.workbench.settings import SETTINGS

GAME = dl.datasets.simulate_flag_game(n_commands=6)
MOTION, WORDS = GAME["performer"].motion.values.round(4), GAME["instructor"].words
QUICK = {"n_classes": 4, "n_sweeps": 2, "n_restarts": 1}


def table(values=MOTION, names="abcdefgh"):
    values = np.reshape(values, (len(values), -1))
    frame = pd.DataFrame(values, columns=list(names[: values.shape[1]]))
    return frame.assign(time=np.arange(len(frame)) / 10)[["time", *frame]]


def words_csv(words=WORDS):
    return pd.DataFrame(map(vars, words)).to_csv(index=False)


def cuts(segmentations):
    return [(t.segmentation.stops.tolist(), t.segmentation.labels.tolist()) for t in tracks(segmentations)]


def upload(bench, files):
    """Hand over {name: text, bytes or a path} as the upload button does."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            if isinstance(content, Path):
                shutil.copy(content, Path(folder, name))
            else:
                Path(folder, name).write_bytes(content.encode() if isinstance(content, str) else content)
        bench.guarded(bench.data.load_uploads)([Path(folder, name) for name in files])
    bench.wait(120)


def tune(bench, model, **settings):
    """Set the model and these settings, and all others to automatic."""
    bench.set(model=model, **dict.fromkeys(SETTINGS) | settings)
    bench.wait(120)


def enter(bench, control, value):
    control.value = value
    bench.wait(120)


def press(bench, label, within=None):
    buttons = [w for w in descendants(within or bench) if isinstance(w, ipywidgets.Button)]
    next(button for button in buttons if button.description == label).click()
    bench.wait(120)


def export(bench):
    """Press Export, and return the new folder."""
    enter(bench, bench.step, "Name and export")
    press(bench, "Export")
    assert bench.error is None, bench.status.text
    return bench.export.folders[-1]


def replayed(code, folder):
    """The segments that `code` gives when run as a script."""
    script = Path(folder, "copied.py")
    script.write_text(code, "utf-8")
    return cuts(runpy.run_path(str(script))["result"].segmentations)


def markup(bench):
    """All the HTML on the workbench's pages, and the list of files."""
    for step in bench.step._options_values:
        enter(bench, bench.step, step)
    pages = "".join(widget.value for widget in descendants(bench) if isinstance(widget, ipywidgets.HTML))
    return re.sub(r"base64,[^\"]+", "", pages) + html.escape(str(bench.data.listing.rows))


def problems(bench):
    """Why each file that is left out is, by its name."""
    return {row["name"]: row["problem"] for row in bench.data.listing.rows if row["problem"]}
