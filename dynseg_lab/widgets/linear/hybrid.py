"""Lesson 05: the graph and durations of a hybrid system, what it generates, and whether to learn H."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bokeh.layouts import column
from sklearn.base import clone

from dynseg_lab.core.arrays import Pixels
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.fitting import ProgressCallback, StageCache
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.wording import counted
from dynseg_lab.course.observation_study import ObservationStudy, compare_observations
from dynseg_lab.course.runs import changes, read_sequence, stay_of
from dynseg_lab.inputs import Data, match_channels
from dynseg_lab.models.hds import HDS
from dynseg_lab.plots import theme
from dynseg_lab.plots.linear.concatenated import Concatenated, ConcatenatedTimeline
from dynseg_lab.plots.linear.generation import GenerationPlot, ObservationPlot
from dynseg_lab.plots.linear.transitions import DurationPlot, TransitionGraph
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.linear.concatenated import method_choice, truth_names
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.movie_panel import MoviePanel
from dynseg_lab.widgets.panel import Panel
from dynseg_lab.widgets.sources import MOST_PLAYED_FRAMES, as_source

_FREE_RUN, _LONGEST_SEQUENCE = 600, 3000


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model, and the classes that it gives the recordings shown; without those, the ones it learned."""

    model: HDS
    segmentations: list[Segmentation]
    concatenated: Concatenated | None

    @cached_property
    def runs(self) -> list[Segmentation]:
        return [Segmentation.from_frame_labels(one.frame_labels) for one in self.segmentations]

    @cached_property
    def poses(self) -> Pixels | None:
        """For video, the average frame three quarters of the way through each class."""
        model, projection = self.model, self.model.projection_
        if projection.image_shape is None:
            return None
        if self.concatenated is None:
            run = model.generate(_FREE_RUN, classes=range(model.n_classes_), noise=0)
            assert run.truth is not None
            sequences, runs = [projection.transform(run.values)], [Segmentation.from_frame_labels(run.truth)]
        else:
            sequences, runs = self.concatenated.sequences, self.runs
        ends = np.vstack(
            [x[one.starts + 3 * one.lengths // 4] for x, one in zip(sequences, runs, strict=True)]
        )
        members = np.concatenate([one.labels for one in runs]) == np.arange(model.n_classes_)[:, None]
        return projection.to_images(members @ ends / np.maximum(members.sum(axis=1, keepdims=True), 1))


class ModelPanel(Panel):
    """A panel that shows a fitted ``HDS``."""

    @property
    def model(self) -> HDS | None:
        """The model that is shown."""
        fitted = super().result
        return None if fitted is None else fitted.model

    @property
    def result(self) -> Any:
        return self.model


class GenerationPanel(ModelPanel, MoviePanel):
    """The panel of `generated_lips`."""

    def __init__(self, generated: list[Recording], **options: Any) -> None:
        self._generated = generated
        super().__init__(**options)

    @property
    def result(self) -> Recording | None:
        return None if self.model is None else self._generated[0]


def transition_graph(
    data: Data | HDS = None,
    model: HDS | None = None,
    *,
    n_classes: int = 5,
    preset: str = "paper",
    **settings: Any,
) -> ModelPanel:
    """Show which class follows which (figure 8), and each class's durations against a geometric law.

    Args:
        data: Lip recordings, any multichannel recordings or arrays, or a `LipSource`, to fit an ``HDS`` to;
            or a fitted ``HDS`` alone. By default, a `LipSource` of its own.
        model: A fitted ``HDS`` to segment `data` with, in place of a new fit.
        n_classes, preset: Where the controls of a new fit start.
        settings: Further parameters of a new ``HDS``, such as ``max_length``.

    Returns:
        A panel whose ``result`` is the ``HDS``. Its ``parameters`` are the ``label`` of the class shown and,
        for a new fit, ``n_classes`` and ``preset``.
    """
    graph = TransitionGraph("Which class follows which: tap one", 430, 300)
    durations, timeline = DurationPlot(300), ConcatenatedTimeline("found")
    wide = {"sizing_mode": "stretch_width"}
    view = LiveView(column(theme.row(graph.figure, durations.figure), timeline.figure, **wide))
    chosen = controls.slider("durations of class", 0, 0, 0, room=130)

    def draw(fitted: Fitted, **_: int) -> str:
        hds, concatenated = fitted.model, fitted.concatenated
        chosen.max = hds.n_classes_ - 1
        label, chain, stride = chosen.value, hds.chain_.of_blocks(), hds.stride_ * hds.chain_.grain
        graph.show(changes(hds.chain_), fitted.poses)
        graph.mark(label)
        if concatenated is None:
            timeline.show_under(None, (), {"found": fitted.runs[0]})
        else:
            timeline.show_concatenated(concatenated, {"found": concatenated.join_segments(fitted.runs)})
        # The end of a recording cuts its last stay short.
        lengths = np.concatenate([one.lengths[:-1][one.labels[:-1] == label] for one in fitted.runs])
        n_steps = max(chain.durations.shape[1], lengths.max(initial=0) // stride)
        stay = stay_of(chain, label, round(1.3 * n_steps))
        durations.show(label, lengths, stay.learned, stay.geometric, stride)
        cut_off = sum(one.labels[-1] == label for one in fitted.runs)
        if hds.n_classes_ == 1:
            return "One class has taken every frame, so there is nothing to switch to."
        return (
            f"Stays in class {label}: {len(lengths)} complete, {cut_off} cut short by the end of a "
            f"recording. The learned law's mean is {counted(round(stride * stay.mean), 'frame')}."
        )

    def choose(x: float, y: float) -> None:
        if (label := graph.class_at(x, y)) is not None:
            chosen.value = label

    view.on_tap(graph.figure, choose)
    return ModelPanel(
        draw=draw,
        views=[view],
        display={"label": chosen},
        **_fitting(data, model, n_classes, preset, settings),
    )


def generated_lips(
    data: Data | HDS = None,
    model: HDS | None = None,
    *,
    n_classes: int = 5,
    preset: str = "paper",
    **settings: Any,
) -> GenerationPanel:
    """Play what a hybrid system generates beside the recording (figure 9), freely or from a sequence.

    Args:
        data, model, n_classes, preset, settings: As in `transition_graph`. Channels are played as curves.

    Returns:
        A panel whose ``result`` is the generated ``Recording`` and whose ``model`` is the ``HDS``. Its
        ``parameters`` are ``noise``, ``speed``, the ``take`` that seeds the run, the ``sequence`` as text
        and, for a new fit, ``n_classes`` and ``preset``. ``save_movie`` writes an MP4 or GIF.
    """
    plot = GenerationPlot()
    view = LiveView(plot.layout)
    script = controls.text("sequence", placeholder="free run; or 0 1 2:40", width=210)
    display = {
        "noise": controls.slider("noise", 0.6, 0.0, 3.0, 0.05, room=140),
        "speed": controls.slider("speed", 1.0, 0.25, 4.0, 0.05, room=140),
        "take": controls.slider("take", 1, 1, 9, room=115),
        "sequence": script,
    }

    def draw(fitted: Fitted, noise: float, speed: float, take: int, sequence: str) -> str:
        hds, concatenated, classes = fitted.model, fitted.concatenated, read_sequence(sequence)
        n_frames = _FREE_RUN if concatenated is None else len(concatenated)
        if classes is not None:
            n_frames = max(n_frames, _frames_taken(hds, classes, speed))
        made = hds.generate(n_frames, classes=classes, noise=noise, speed=speed, random_state=take)
        plot.graph.show(changes(hds.chain_), fitted.poses)
        found = None if concatenated is None else concatenated.join_segments(fitted.runs)
        view.animation = plot.show(made, hds.projection_, concatenated, found)
        generated[:] = [made]
        if classes is None:
            return "A free run: the model draws each class and its length. Only the first frame was given."
        return "Your sequence, over and over. A class without a length lasts its mean."

    def append(x: float, y: float) -> None:
        if (label := plot.graph.class_at(x, y)) is not None:
            script.value = f"{script.value} {label}".strip()

    generated: list[Recording] = []
    free = controls.button("Free run", tooltip="Clear the sequence")
    free.on_click(lambda _: setattr(script, "value", ""))
    view.on_tap(plot.graph.figure, append)
    options = _fitting(data, model, n_classes, preset, settings) | {"display": display, "extras": [free]}
    return GenerationPanel(generated, draw=draw, views=[view], heading="Generated lips", **options)


def observation_matrix(
    data: Data = None, model: HDS | None = None, *, n_classes: int = 5, preset: str = "default"
) -> MoviePanel:
    """Compare H = I with a learned H on held-out frames: likelihood, replay error and sharpness.

    Args:
        data: As in `transition_graph`. Each third of it is held out in turn.
        model: An ``HDS`` whose settings both sides take. It is left as it is.
        n_classes, preset: Where the controls start, if no model is given.

    Returns:
        A panel whose ``result`` is the ``ObservationStudy``. Its ``parameters`` are ``n_classes``,
        ``n_components`` and ``preset``. ``save_movie`` writes an MP4 or GIF.
    """
    if isinstance(data, HDS):
        raise InputError(
            "This view fits and tests on recordings. Give them first: observation_matrix(data, model)."
        )
    template = HDS(n_classes, preset=preset) if model is None else _checked(model)
    plot, cache = ObservationPlot(), StageCache(60)
    view = LiveView(plot.layout)

    def compute(
        recordings: list[Recording], progress: ProgressCallback, cancel: threading.Event, **chosen: Any
    ) -> ObservationStudy:
        return compare_observations(clone(template).set_params(**chosen), recordings, progress, cancel, cache)

    def draw(study: ObservationStudy) -> str:
        measures = {name: getattr(study, name) for name in ("scores", "errors", "sharpness")}
        view.animation = plot.show(
            study.example, study.replays, study.models[0].projection_, measures, study.ceiling
        )
        return study.verdict()

    components = template.n_components or 8
    settings = _settings(template.n_classes or getattr(template, "n_classes_", n_classes), template.preset)
    settings["n_components"] = controls.slider(
        "components", components, 1, max(20, components), live=False, room=115
    )
    options: dict[str, Any] = {"controls": settings, "source": as_source(data), "background": True}
    return MoviePanel(compute, draw, [view], heading="Observation matrix", **options)


def _frames_taken(hds: HDS, classes: list[int | tuple[int, int]], speed: float) -> int:
    """How long one round of a sequence is, if the page can play that much."""
    frames = sum(step[1] for step in classes if isinstance(step, tuple)) / speed
    if bare := [step for step in classes if isinstance(step, int)]:
        frames += len(hds.generate(classes=bare, noise=0)) / speed
    if frames > _LONGEST_SEQUENCE:
        raise InputError(
            f"At this speed the sequence takes {frames:,.0f} frames, and the player holds "
            f"{_LONGEST_SEQUENCE:,}. Shorten it, or raise the speed."
        )
    return round(frames)


def _settings(n_classes: int, preset: str) -> dict[str, Any]:
    check_count("n_classes", n_classes)
    count = controls.slider("classes", n_classes, min(n_classes, 2), max(n_classes, 10), live=False, room=115)
    return {"n_classes": count, "preset": method_choice(preset)}


def _checked(model: HDS) -> HDS:
    if not isinstance(model, HDS):
        raise InputError(f"model must be an HDS; got a {type(model).__name__}.")
    return model


def _fitting(
    data: Data | HDS, model: HDS | None, n_classes: int, preset: str, settings: dict[str, Any]
) -> dict[str, Any]:
    """The options of a panel whose computation gives a `Fitted`."""
    if isinstance(data, HDS):
        data, model = None, data
    if model is not None and not hasattr(_checked(model), "segmentations_"):
        raise InputError("This HDS is not fitted yet. Call fit first, or give the data alone.")
    if model is not None and data is None:
        return {"compute": lambda: Fitted(model, model.segmentations_, None)}
    if unknown := settings.keys() - HDS().get_params().keys():
        raise InputError(f"HDS has no parameter {unknown.pop()!r}; it has {', '.join(HDS().get_params())}.")
    source, cache = as_source(data), StageCache()

    def compute(
        recordings: list[Recording], progress: ProgressCallback, cancel: threading.Event, **chosen: Any
    ) -> Fitted:
        hds = model or HDS(**settings, **chosen).fit(
            recordings, progress=progress, cancel=cancel, cache=cache
        )
        found, projection = hds.segmentations_ if model is None else hds.predict(recordings), hds.projection_
        recordings = match_channels(recordings, projection.channels, len(projection.mean))
        features = [projection.transform(recording.values) for recording in recordings]
        return Fitted(
            hds,
            found,
            Concatenated(recordings, projection, features, MOST_PLAYED_FRAMES, truth_names(source)),
        )

    sliders = _settings(n_classes, preset) if model is None else {}
    return {"compute": compute, "controls": sliders, "source": source, "background": True}
