"""One self-contained HTML page on a result: timeline, classes, scores, figures, and how the data was read."""

import base64
import os
from typing import Any

from bokeh.embed import components
from bokeh.resources import Resources

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.results import ClassNames
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.inputs import Data
from dynseg_lab.plots.paper import FIGURES, figures_for, rendered
from dynseg_lab.plots.report_cards import class_cards
from dynseg_lab.plots.templates import templates
from dynseg_lab.plots.timeline import Timeline
from dynseg_lab.results.result import Result
from dynseg_lab.results.true_rows import true_rows

_MOST_ROWS = 200


def write_report(
    path: str | os.PathLike[str], model: Any, data: Data = None, class_names: ClassNames = None
) -> None:
    """Write a page that opens offline, about a `Result` or a `model` and the `data` it was fitted to."""
    result = model if isinstance(model, Result) else Result.of_fit(model, data)
    result = result.named(class_names) if class_names else result
    script, timeline = components(Timeline(_rows(result), result.names, seconds=result.has_rate).figure)
    rules = result.rules()
    text = (
        templates()
        .get_template("report.html.jinja")
        .render(
            result=result,
            model=type(result.model).__name__,
            parameters=[
                (name, value, _chosen(result, name)) for name, value in result.model.get_params().items()
            ],
            groups={agent: class_cards(result, agent) for agent in result.agents},
            rules=None if rules is None else rules.to_dict("records"),
            figures=[
                (
                    name,
                    FIGURES[name].title,
                    FIGURES[name].caption,
                    base64.b64encode(rendered(result, name, "svg")).decode(),
                )
                for name in figures_for(result)
            ],
            hidden_rows=max(len(result.tracks) - _MOST_ROWS, 0),
            bokeh=Resources("inline", components=["bokeh"]).render_js(),
            script=script,
            timeline=timeline,
        )
    )
    with replacing(path) as draft:
        draft.write_text(text, "utf-8", errors="replace")


def _chosen(result: Result, name: str) -> str:
    """What became of a parameter that was left to the data."""
    if getattr(result.model, name) is not None or (used := result.used(name)) is None:
        return ""
    return f"no limit; the longest segment of the fit has {used}" if name == "max_length" else str(used)


def _rows(result: Result) -> dict[str, Segmentation]:
    rows, truth = dict[str, Segmentation](), true_rows(result)
    for track in result.tracks[:_MOST_ROWS]:
        rows[track.title] = track.segmentation
        if (row := truth.get((track.position, track.agent))) is not None:
            rows[f"{track.title} (true)"] = row
    return rows
