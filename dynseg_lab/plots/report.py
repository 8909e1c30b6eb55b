"""One self-contained HTML page on a fit: the timeline, what each class looks like, and how data was read."""

import os
from importlib import resources
from typing import Any

import jinja2
import numpy as np
from bokeh.embed import components
from bokeh.resources import Resources

from dynseg_lab import metrics
from dynseg_lab.core.agents import Agent, Interaction
from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.results import ClassNames, Track, tracks
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.inputs import Data, agents_of, as_items
from dynseg_lab.inputs.convert import NO_RATE
from dynseg_lab.plots import theme
from dynseg_lab.plots.report_cards import class_cards
from dynseg_lab.plots.timeline import Timeline

_MOST_ROWS = 200


def write_report(
    path: str | os.PathLike[str], model: Any, data: Data, class_names: ClassNames = None
) -> None:
    """Write a page about `model` and the `data` that it was fitted to. It opens offline."""
    items, found = as_items(data), tracks(model.segmentations_)
    if len(items) != found[-1].position + 1 or not all(_fits(items[t.position], t) for t in found):
        raise InputError("A report needs the data that the model was fitted to, in the same order.")
    agents = [agents_of(items[track.position])[track.agent] for track in found]
    timed = found[0].segmentation.fps != NO_RATE
    script, timeline = components(Timeline(_rows(found, agents), class_names, seconds=timed).figure)
    groups = {}
    for role in dict.fromkeys(track.agent for track in found):
        own = [(agent, track) for agent, track in zip(agents, found, strict=True) if track.agent == role]
        groups[role] = class_cards(
            own, class_names or (model.names_for(role) if role else getattr(model, "class_names_", None))
        )
    template = resources.files(__package__).joinpath("report.html.jinja").read_text("utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(template)
    text = page.render(
        title=items[0].name + f" and {len(items) - 1} more" * (len(items) > 1),
        model=type(model).__name__,
        summary=describe_result(model, items),
        parameters=model.get_params() | {"min_length": model.min_length_, "max_length": model.max_length_},
        inputs=[describe_input(item) for item in items],
        groups=groups,
        rules=model.rules().to_dict("records") if hasattr(model, "rules") else None,
        hidden_rows=max(len(found) - _MOST_ROWS, 0),
        color=theme.class_color,
        ink=theme.text_color_on,
        bokeh=Resources("inline", components=["bokeh"]).render_js(),
        script=script,
        timeline=timeline,
    )
    with replacing(path) as draft:
        draft.write_text(text, "utf-8", errors="replace")


def describe_input(item: Recording | Agent | Interaction) -> tuple[str, str, tuple[str, ...]]:
    """The item's name, what was understood of it in one line, and the reader's notes."""
    clocked = item.motion if isinstance(item, Agent) else item
    parts = []
    if clocked is not None:
        rate = f" at {clocked.fps:g} fps ({clocked.duration:.1f} s)"
        parts.append(f"{len(clocked):,} frames{', no frame rate' if clocked.fps == NO_RATE else rate}")
    for name, agent in agents_of(item).items():
        has = [_content(agent.motion)] if agent.motion else []
        has += [f"{len(agent.words)} words"] * bool(agent.words)
        parts.append(f"{name}: " * bool(name) + (" and ".join(has) or "nothing"))
    return item.name, "; ".join(parts), () if clocked is None else clocked.notes


def describe_result(model: Any, data: Data) -> list[str]:
    """The outcome of a fit in a few sentences."""
    items, found = as_items(data), tracks(model.segmentations_)
    lengths, fps = np.concatenate([track.segmentation.lengths for track in found]), found[0].segmentation.fps
    median = f"{np.median(lengths):g} frames" + f" ({np.median(lengths) / fps:.2f} s)" * (fps != NO_RATE)
    asked = f" of the {model.n_classes} asked for" * ((model.n_classes or 0) > model.n_classes_)
    lines = [f"{len(lengths):,} segments in {model.n_classes_} classes{asked}; the median lasts {median}."]
    if labelled := _labelled([agents_of(items[track.position])[track.agent] for track in found]):
        truth, ours = list(labelled.values()), [found[index].segmentation for index in labelled]
        lines.append(
            f"Against the true labels: frame error {metrics.frame_error(truth, ours):.3f}, "
            f"adjusted Rand index {metrics.adjusted_rand_index(truth, ours):.3f}."
        )
    return lines


def _content(recording: Recording) -> str:
    if recording.image_shape:
        return f"{recording.image_shape[1]}×{recording.image_shape[0]} crops"
    names = ", ".join(recording.channels[:24]) + ", …" * (len(recording.channels) > 24)
    return f"{recording.n_channels} channel{'s' * (recording.n_channels > 1)}" + f" ({names})" * bool(names)


def _fits(item: Recording | Agent | Interaction, track: Track) -> bool:
    agent = agents_of(item).get(track.agent)
    return agent is not None and (agent.motion is None or len(agent.motion) == track.segmentation.n_frames)


def _labelled(agents: list[Agent]) -> dict[int, np.ndarray]:
    """True labels by the track's index."""
    return {i: a.motion.truth for i, a in enumerate(agents) if a.motion and a.motion.truth is not None}


def _rows(found: list[Track], agents: list[Agent]) -> dict[str, Segmentation]:
    """Each track, and under it its true labels in the colours of the classes that match them."""
    true_rows = {}
    if labelled := _labelled(agents):
        classes = np.unique(np.concatenate(list(labelled.values())))
        truth = [np.searchsorted(classes, labels) for labels in labelled.values()]
        colours = metrics.match_labels([found[index].segmentation for index in labelled], truth)
        true_rows = {index: colours[labels] for index, labels in zip(labelled, truth, strict=True)}
    rows = {}
    for index, track in enumerate(found[:_MOST_ROWS]):
        rows[track.title] = track.segmentation
        if index in true_rows:
            rows[f"{track.title} (true)"] = Segmentation.from_frame_labels(
                true_rows[index], track.segmentation.fps
            )
    return rows
