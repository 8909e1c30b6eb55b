"""How an agent performed each of its classes, read from the final segments."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import is_last, recording_of, runs
from dynseg_lab.features.agent_encoder import AgentEncoder
from dynseg_lab.features.onsets import find_onsets
from dynseg_lab.features.smoothing import despiked
from dynseg_lab.features.speech import Phrase, Phrasing
from dynseg_lab.inputs.agent_data import AgentData
from dynseg_lab.interaction.hyperparameters import Hyperparameters
from dynseg_lab.interaction.wording import describe_movements

_LONGEST_EXAMPLE = 1000


@dataclass(frozen=True, eq=False)
class ClassSummary:
    """One class of one agent.

    Attributes:
        phrase: Its commonest words, in order; empty if it is mostly silent.
        movement: A clause such as "x rises by 0.5"; empty if nothing stands out.
        start: (channels,) the mean pose at the start.
        shift: (channels,) the mean change of pose; 0 in the channels that it leaves alone.
        aimed: (channels,) whether it always ends at one place in that channel.
        example: The standardised positions of a bout of the usual length, unless velocities are modelled.
    """

    phrase: Phrase
    movement: str
    start: Floats
    shift: Floats
    aimed: Bools
    example: Floats | None

    @property
    def name(self) -> str:
        parts = [f"“{' '.join(self.phrase)}”" if self.phrase else "", self.movement]
        return ", ".join(filter(None, parts)) or ("pose barely changes" if len(self.start) else "silence")


def summarise(
    agent: AgentData, encoder: AgentEncoder, segments: Segmentation, classes: Ints, rest: int
) -> list[ClassSummary]:
    """`segments` counts frames of the recordings laid end to end."""
    phrases = (
        _phrases(agent, encoder.phrasing, segments, classes) if encoder.phrasing else [()] * len(classes)
    )
    if (projection := encoder.projection) is None:
        nothing = np.zeros(0)
        return [ClassSummary(phrase, "", nothing, nothing, nothing > 0, None) for phrase in phrases]
    values, bouts = np.concatenate([motion.values for motion in agent.motions]), runs(segments, agent.bounds)
    before, after = _margins(segments, agent.bounds, rest)
    first, last = values[before] - projection.mean, values[after] - projection.mean
    members = (classes[:, None] == segments.labels) * 1.0
    sizes = np.maximum(members.sum(axis=1, keepdims=True), 1)
    members /= sizes
    start, shift = members @ first, members @ (last - first)
    shift_variance = members @ (last - first) ** 2 - shift**2
    end_variance = members @ last**2 - (start + shift) ** 2
    shift *= (shift**2 > 9 * shift_variance / sizes) & (np.abs(shift) > projection.scale / 2)
    aimed, start = 8 * end_variance < shift**2, start + projection.mean
    has_rest = rest in classes
    movements = describe_movements(values, bouts, classes, start if has_rest else None, shift, encoder)
    examples = [None if encoder.smoothing else _example(values, bouts, c) for c in classes]
    examples = [None if own is None else projection.transform(own) for own in examples]
    return list(map(ClassSummary, phrases, movements, start, shift, aimed, examples))


def onset_offsets(
    agent: AgentData, encoder: AgentEncoder, segments: Segmentation, given: Hyperparameters
) -> Floats:
    """For each class, the frames from its segments' starts to where a movement from rest really starts."""
    rest = given.rest
    offsets, moving = np.zeros(given.n_classes), np.setdiff1d(segments.labels, rest)
    if encoder.phrasing:
        spoken = _phrases(agent, encoder.phrasing, segments, moving)
        moving = moving[[not phrase for phrase in spoken]]
    if encoder.smoothing and rest in segments.labels and len(moving):
        before = _margins(segments, agent.bounds, rest)[0]
        spans = [
            (segments.starts[own], segments.stops[own], before[own])
            for own in moving[:, None] == segments.labels
        ]
        offsets[moving] = find_onsets(despiked(encoder.positions(agent)), spans)
    return offsets


def _margins(segments: Segmentation, bounds: Ints, rest: int) -> tuple[Ints, Ints]:
    """A frame just before each segment and one just after, as far as rest on either side allows."""
    lengths, last = segments.lengths, is_last(segments, bounds)
    room = np.where(segments.labels == rest, 2 * lengths // 3, 0)
    ahead, behind = np.roll(room * ~last, 1), np.roll(room, -1) * ~last
    return segments.starts - np.minimum(ahead, lengths), segments.stops - 1 + np.minimum(behind, lengths // 2)


def _example(values: Floats, bouts: Segmentation, label: int) -> Floats | None:
    own = np.flatnonzero(bouts.labels == label)
    if not len(own):
        return None
    usual = own[np.argsort(bouts.lengths[own], kind="stable")[len(own) // 2]]
    return values[max(bouts.starts[usual] - 1, 0) : bouts.stops[usual]][:_LONGEST_EXAMPLE]


def _phrases(agent: AgentData, phrasing: Phrasing, segments: Segmentation, classes: Ints) -> list[Phrase]:
    heard = phrasing.utterances(agent)
    said: list[Phrase] = [()] * len(segments)
    for segment, token in zip(recording_of(heard.frames, segments.starts), heard.tokens, strict=True):
        said[segment] += phrasing.vocabulary[token : token + 1]
    tallies = [Counter(said[i] for i in np.flatnonzero(segments.labels == c)) for c in classes]
    for counts in tallies:
        if 2 * counts[()] <= counts.total():
            del counts[()]
    return [counts.most_common(1)[0][0] if counts else () for counts in tallies]
