"""Inference over segmentations, from tables of log-scores. It knows nothing of either paper's model."""

from dynseg_lab.semimarkov.inference import (
    Messages,
    Posteriors,
    backward,
    draw_each,
    forward,
    posteriors,
    sample,
    viterbi,
)
from dynseg_lab.semimarkov.scores import Scores, frame_sums

__all__ = [
    "Messages",
    "Posteriors",
    "Scores",
    "backward",
    "draw_each",
    "forward",
    "frame_sums",
    "posteriors",
    "sample",
    "viterbi",
]
