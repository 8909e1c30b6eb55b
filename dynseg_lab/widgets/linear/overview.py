"""Lesson 00: video in, pieces found, generated lips out."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from dynseg_lab.core.fitting import StageCache
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.wording import counted
from dynseg_lab.inputs import Data
from dynseg_lab.models.hds import HDS
from dynseg_lab.plots.linear.concatenated import Concatenated
from dynseg_lab.plots.linear.overview import OverviewPlot
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.panel import Panel
from dynseg_lab.widgets.sources import MOST_PLAYED_FRAMES, as_source


def tour(data: Data = None, *, n_classes: int = 5, n_played: int = MOST_PLAYED_FRAMES) -> Panel:
    """Segment recordings with a default ``HDS``, and play them beside what it generates.

    Args:
        data: Lip recordings, any multichannel recordings or arrays, or a `LipSource`. By default, a
            `LipSource` of its own.
        n_classes: Where the slider starts.
        n_played: All frames are fitted, and the first so many are played, end to end.

    Returns:
        A panel whose ``result`` is the fitted ``HDS``. Its ``parameters`` are ``n_classes`` and the ``take``,
        which seeds the generated run.
    """
    plot, cache = OverviewPlot(), StageCache()
    view = LiveView(plot.layout)
    reels: WeakKeyDictionary[HDS, Concatenated] = WeakKeyDictionary()

    def compute(recordings: list[Recording], n_classes: int, **running: Any) -> HDS:
        model = HDS(n_classes).fit(recordings, cache=cache, **running)
        reels[model] = Concatenated(recordings, model.projection_, [], n_played)
        return model

    def draw(model: HDS, take: int) -> str:
        concatenated = reels[model]
        clip = replace(
            concatenated.recordings[0],
            values=concatenated.join([one.values for one in concatenated.recordings]),
            truth=None,
        )
        found = replace(concatenated.join_segments(model.segmentations_), fps=concatenated.fps)
        generated = model.generate(len(clip), random_state=take)
        view.animation = plot.show(clip, found, generated, model.projection_, model.class_names_)
        lengths = np.concatenate([each.lengths for each in model.segmentations_])
        typical = np.median(lengths) / clip.fps
        found_text = f"{counted(len(lengths), 'piece')} of {counted(model.n_classes_, 'class')}"
        fewer = model.n_classes_ < (model.n_classes or 0)
        refusal = f" The data does not support {model.n_classes} classes." if fewer else ""
        return f"{found_text}, typically {typical:.2f} s long.{refusal}"

    classes = controls.slider("classes", n_classes, min(n_classes, 2), max(n_classes, 10), room=260)
    take = controls.slider("generated take", 1, 1, 9)
    options: dict[str, Any] = {"controls": {"n_classes": classes}, "display": {"take": take}}
    return Panel(compute, draw, [view], source=as_source(data), background=True, **options)
