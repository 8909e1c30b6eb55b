"""Lessons 00 and 04: the repeats of a word, lined up in the colours of their classes."""

from functools import cache

import numpy as np
from bokeh.layouts import column

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.course.real_data import is_real, spoken_words
from dynseg_lab.course.word_study import Sayings, kmeans_classes
from dynseg_lab.metrics import match_labels
from dynseg_lab.models.hds import HDS
from dynseg_lab.models.hds.names import lip_names
from dynseg_lab.plots import theme
from dynseg_lab.plots.images import ImageGrid
from dynseg_lab.plots.timeline import Timeline
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.panel import Panel

_METHODS = {"HDS": "hds", "k-means on pose": "pose", "k-means on pose and velocity": "velocity"}
_MOST_REPEATS, _COLUMNS, _MOST_WORDS = 5, 12, 8


def word_repeats(clips: list[Recording], model: HDS) -> Panel:
    """Line up the repeats of a word, with each frame in the colour of its class, by `model` or by k-means.

    Args:
        clips: From ``course.real_lips``.
        model: An ``HDS`` that was fitted to them.

    Returns:
        A panel whose ``result`` is a ``Segmentation`` of each clip, and whose ``parameters`` are the
        ``method`` and the ``word``.
    """
    fitted = getattr(model, "segmentations_", [])
    if [one.n_frames for one in fitted] != list(map(len, clips)):
        raise InputError("word_repeats needs the clips of course.real_lips, and an HDS fitted to them.")
    sayings = Sayings.of(clips, list(map(spoken_words, clips)))
    if not sayings.repeated():
        raise InputError("No word is said twice in these clips.")
    grid, timeline = ImageGrid("Repeats", columns=_COLUMNS, name="repeats"), Timeline(name="spelling")
    timeline.figure.update(max_width=theme.PAGE_WIDTH)
    view = LiveView(column(grid.figure, timeline.figure, sizing_mode="stretch_width"))

    @cache
    def compute(method: str) -> list[Segmentation]:
        if method == "hds":
            return fitted
        found = kmeans_classes(clips, model.n_classes_, velocity=method == "velocity")
        colours = match_labels(fitted, found)
        return [one.relabelled(colours) for one in found]

    def draw(found: list[Segmentation], word: str) -> str:
        shown, frames = sayings.are(word)[:_MOST_REPEATS], sayings.frames(_COLUMNS)
        rows: dict[str, Segmentation] = {}
        images, colors = [], []
        for saying in shown:
            clip, labels = clips[sayings.clips[saying]], found[sayings.clips[saying]].frame_labels
            images.append(clip.images[frames[saying]])
            colors += theme.class_colors(labels[frames[saying]])
            said = labels[sayings.starts[saying] : sayings.stops[saying]]
            rows[f"{word} {len(rows) + 1}"] = Segmentation.from_frame_labels(said, clip.fps)
        speaker = "a real speaker (GRID)" if is_real(clips[0]) else "the synthetic speaker"
        grid.figure.title.text = f"“{word}” by {speaker}: a row for each repeat, stretched to one length"
        grid.show(np.concatenate(images), colors=colors)
        timeline.show(rows, lip_names(clips, found))
        repeats, others = sayings.agreement(word, found, _COLUMNS)
        baseline = "" if np.isnan(others) else f", against {others:.0%} for “{word}” and another word"
        return f"Two repeats have the same colour in {repeats:.0%} of the columns{baseline}."

    word = controls.choice("word", sayings.repeated()[:_MOST_WORDS])
    method = controls.choice("classes by", _METHODS)
    return Panel(compute, draw, [view], controls={"method": method}, display={"word": word})
