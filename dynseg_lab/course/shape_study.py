"""The working of a fitted GP-HSMM, laid open for lesson 06. Time counts the model's steps."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.inputs.agent_data import one_agent
from dynseg_lab.models.gp_hsmm import GPHSMM
from dynseg_lab.plots.interaction.forward_table import ForwardTable

MOST_SHOWN_FEATURES = 4
_FEWEST_STEPS, _MOST_STEPS = 70, 200


def features_seen(model: GPHSMM, recording: Recording) -> tuple[Floats, list[str]]:
    """The first few standardised features that `model` makes of `recording`, and their names."""
    encoder = model.encoders_[0]
    assert encoder.projection is not None
    features = encoder.encode(encoder.match(one_agent([recording])), model.stride_).features
    features = features @ encoder.to_present
    count = features.shape[1]
    are_channels = np.array_equal(encoder.projection.basis, np.eye(count))
    names = (are_channels and recording.channels) or [
        f"{'channel' if are_channels else 'component'} {i + 1}" for i in range(count)
    ]
    return features[:, :MOST_SHOWN_FEATURES], list(names[:MOST_SHOWN_FEATURES])


def quantity_seen(model: GPHSMM) -> str:
    """What `features_seen` holds. Dynamics are shown as the positions that they explain."""
    return "velocities" if model.features_ == "velocities" else "positions"


def excerpt_frames(model: GPHSMM) -> int:
    """How much of a recording a table shows: enough for a few of the longest segments."""
    return int(np.clip(4 * (model.max_length_ // model.stride_), _FEWEST_STEPS, _MOST_STEPS)) * model.stride_


def tabulate(model: GPHSMM, excerpt: Recording, weight: float = 1.0) -> ForwardTable:
    """Equation 18 for every end, class and length, with the motion's log density multiplied by `weight`."""
    (scores,) = model.score_tables([excerpt])
    scores = replace(scores, segment=weight * scores.segment)
    *_, duration, last_duration, _, end, segment = scores.tables()
    messages = semimarkov.forward(scores)
    firsts = np.arange(len(end))[:, None] - np.arange(duration.shape[1])
    before = np.where(firsts[..., None] >= 0, messages.begins[np.maximum(firsts, 0)], -np.inf)
    lengths = np.array([duration] * (len(end) - 1) + [last_duration])
    terms = before.transpose(0, 2, 1) + lengths + segment + end[..., None]

    own = model.agent_models_[0]
    assert own.motion is not None
    features, names = features_seen(model, excerpt)
    return ForwardTable(
        scores=scores,
        messages=messages,
        terms=terms,
        features=features,
        feature_names=names,
        quantity=quantity_seen(model),
        shapes=(own.motion.means @ model.encoders_[0].to_present)[..., : len(names)],
        classes=own.classes,
        step_frames=model.stride_,
    )


@dataclass(frozen=True, eq=False)
class Draws:
    """Segmentations drawn from one forward `table`. Their labels are its rows.

    Attributes:
        exact: (T,) the probability that a segment starts at each step.
    """

    table: ForwardTable
    segmentations: list[Segmentation]
    exact: Floats


def draw_backward(table: ForwardTable, count: int, random_state: int) -> Draws:
    """`count` exact draws. Each has random numbers of its own, and changes little when the table does."""
    rng = np.random.default_rng(random_state)
    drawn = [semimarkov.sample(table.scores, rng, table.messages) for _ in range(count)]
    return Draws(table, drawn, semimarkov.posteriors(table.scores).starts.sum(axis=1))
