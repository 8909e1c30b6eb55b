"""True labels as rows to draw under the classes."""

from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from dynseg_lab.core.recording import UNLABELLED
from dynseg_lab.core.segmentation import Segmentation

if TYPE_CHECKING:
    from dynseg_lab.results.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class TrueRow(Segmentation):
    """Its `labels` only choose colours. `texts` has each segment's label as its file wrote it."""

    texts: tuple[str, ...] = ()


def true_rows(result: "Result") -> dict[tuple[int, str], TrueRow]:
    """By position and agent. A label has the colour of the class that it pairs with, or one of its own."""
    rows, spare = {}, count(result.unused_label)
    for agent, score in result.scores.items():
        paired = {text: label for label, text in score.pairing.labels.items()}
        # UNLABELLED, being −1, finds the last entry of both.
        colors = np.array(
            [*(paired[text] if text in paired else next(spare) for text in score.texts), UNLABELLED]
        )
        texts = np.array([*score.texts, "unlabelled"], object)
        labelled = [t for t in result.tracks if t.agent == agent and agent in result.takes[t.position].truth]
        for track, expected in zip(labelled, score.expected, strict=True):
            runs = Segmentation.from_frame_labels(expected)
            fps, own = track.segmentation.fps, tuple(texts[runs.labels])
            rows[track.position, agent] = TrueRow(runs.stops, colors[runs.labels], fps, texts=own)
    return rows
