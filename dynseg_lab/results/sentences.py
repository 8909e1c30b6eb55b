"""A result in words, for the status line, the terminal and the report."""

from typing import TYPE_CHECKING

import numpy as np

from dynseg_lab.core.wording import counted

if TYPE_CHECKING:
    from dynseg_lab.results.result import Result


def summary(result: "Result") -> str:
    asked = _asked(result)
    classes = (
        f"{len(result.labels)} of the {asked} classes" if asked else counted(len(result.labels), "class")
    )
    parts = [
        f"{classes} in {counted(len(result.lengths), 'segment')}{_level(result)}",
        f"median {_median(result)}",
    ]
    for agent, score in result.scores.items():
        whose = f" of {agent}" * bool(agent)
        parts.append(f"frame error{whose} {score.error:.2f} (one class: {score.baseline:.2f})")
    return "; ".join(parts + [counted(len(result.edits), "correction")] * bool(result.edits))


def description(result: "Result") -> list[str]:
    counts = f"{counted(len(result.lengths), 'segment')} in {counted(len(result.labels), 'class')}"
    asked = f" of the {_asked(result)} asked for" * bool(_asked(result))
    return [
        f"{counts}{asked}{_level(result)}; the median lasts {_median(result)}.",
        *map(str, result.agreements),
    ]


def notes(result: "Result") -> list[str]:
    has_rules, corrected = hasattr(result.model, "rules"), bool(result.edits or result.changes)
    predicted = result.trained is not None
    unpaired = result.trained is not None and bool(result.scores.keys() - result.trained.pairings.keys())
    ours = {
        "The fit was cancelled before its end, so the same settings may give another result.": result.stopped,
        "The result was corrected by hand. Scores count the corrections.": corrected,
        "The rules are the model's own, from before the corrections.": has_rules and corrected,
        "The rules are those of the training data.": has_rules and predicted,
        "The model was saved with no pairing of classes and labels, so the best one is used.": unpaired,
    }
    own = ["In training: " * predicted + note for note in result.model.notes_]
    return [*result.remarks, *(note for note, applies in ours.items() if applies), *own]


def length_text(frames: float, fps: float | None) -> str:
    """Such as "12 frames = 0.2 s"."""
    seconds = "" if fps is None else f" = {float(f'{frames / fps:.3g}'):,g} s"
    return counted(round(frames, 1), "frame") + seconds


def _asked(result: "Result") -> int:
    """The number of classes that was asked for, if the fit gave fewer."""
    asked, as_fitted = result.model.n_classes or 0, result.trained is None and not result.edits
    return asked if as_fitted and asked > len(result.labels) else 0


def _level(result: "Result") -> str:
    return f" (level: {level})" if (level := getattr(result.model, "level_", None)) else ""


def _median(result: "Result") -> str:
    return length_text(float(np.median(result.lengths)), result.fps)
