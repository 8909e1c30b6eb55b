"""What each class looks and sounds like: curves in the data's units, plain words, and new motion."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.features import Projection
from dynseg_lab.inputs.clock import interpolate
from dynseg_lab.interaction.agent_model import AgentModel
from dynseg_lab.interaction.encoding import Encoder, Track, positions
from dynseg_lab.interaction.onsets import find_onsets
from dynseg_lab.interaction.roles import Role
from dynseg_lab.interaction.smoothing import despiked
from dynseg_lab.interaction.spans import Cuts


@dataclass(frozen=True, eq=False)
class ClassCurve:
    """One class's Gaussian process in the data's units, over its usual length.

    Attributes:
        times: (steps,) seconds from the segment's start.
        mean: (steps, channels).
        spread: (steps, channels) the standard deviation of an observation about the mean.
        quantity: "position", or "velocity" in units per second.
    """

    times: Floats
    mean: Floats
    spread: Floats
    channels: tuple[str, ...]
    quantity: str


@dataclass(frozen=True, eq=False)
class Habits:
    """How one agent performed each of its classes. Rows are as in its `AgentModel`.

    Attributes:
        phrases: The commonest words of each class, in order; empty if it is mostly silent.
        start: (C, channels) the mean pose at the start.
        shift: (C, channels) the mean change of pose; 0 in the channels that the class leaves alone.
        aimed: (C, channels) whether the class always ends at one place in that channel.
        onsets: (C,) frames from a segment's start to the true start of its movement.
    """

    phrases: list[tuple[str, ...]]
    start: Floats
    shift: Floats
    aimed: Bools
    onsets: Floats


def learn_habits(
    role: Role, encoder: Encoder, track: Track, cuts: Cuts, edges: Ints, classes: Ints, rest: int
) -> Habits:
    """`edges` holds the frame at which each step opens."""
    phrases, projection = _phrases(encoder, track, cuts, classes), encoder.projection
    if projection is None:
        nothing = np.zeros((len(classes), 0))
        return Habits(phrases, nothing, nothing, nothing > 0, np.zeros(len(classes)))
    values, spans = (
        np.concatenate([motion.values for motion in role.motions]),
        Cuts(edges[cuts.stops], cuts.labels),
    )
    before, after = _margins(spans, role.bounds, rest)
    first, last = values[before] - projection.mean, values[after] - projection.mean
    members = (classes[:, None] == cuts.labels) * 1.0
    sizes = np.maximum(members.sum(axis=1, keepdims=True), 1)
    members /= sizes
    start, shift = members @ first, members @ (last - first)
    shift_variance = members @ (last - first) ** 2 - shift**2
    end_variance = members @ last**2 - (start + shift) ** 2
    moved = (shift**2 > 9 * shift_variance / sizes) & (np.abs(shift) > projection.scale / 2)
    aimed, onsets = moved & (8 * end_variance < shift**2), np.zeros(len(classes))
    if encoder.smoothing and rest >= 0:
        rows = [row for row, c in enumerate(classes) if c != rest and members[row].any() and not phrases[row]]
        groups = [(spans.starts[own], spans.stops[own], before[own]) for own in members[rows] > 0]
        onsets[rows] = find_onsets(despiked(positions(role, projection)), groups)
    return Habits(phrases, start + projection.mean, shift * moved, aimed, onsets)


def _margins(spans: Cuts, bounds: Ints, rest: int) -> tuple[Ints, Ints]:
    """A frame just before each segment and one just after, as far as rest on either side allows."""
    lengths, last = spans.lengths, spans.is_last(bounds)
    room = np.where(spans.labels == rest, 2 * lengths // 3, 0)
    ahead, behind = np.roll(room * ~last, 1), np.roll(room, -1) * ~last
    return spans.starts - np.minimum(ahead, lengths), spans.stops - 1 + np.minimum(behind, lengths // 2)


def class_curve(model: AgentModel, encoder: Encoder, row: int, stride: int) -> ClassCurve:
    motion, projection = model.motion, encoder.projection
    assert motion is not None and projection is not None
    length = model.usual_lengths()[row]
    to_channels = encoder.to_present @ (projection.basis * projection.scale * encoder.scale[:, None])
    if encoder.smoothing:
        to_channels = to_channels * encoder.fps
    mean = motion.means[row, :length] @ to_channels + (0 if encoder.smoothing else projection.mean)
    variances = np.einsum("dc,dc->c", motion.noise[row] @ to_channels, to_channels)
    spread = np.sqrt(motion.inflation[row, :length, None] * variances)
    channels = _channel_names(projection)
    times = (np.arange(length) * stride + (stride - 1) / 2) / encoder.fps
    return ClassCurve(times, mean, spread, channels, "velocity" if encoder.smoothing else "position")


def perform(curve: ClassCurve, habits: Habits, row: int, pose: Floats, stride: int, fps: float) -> Floats:
    """(frames, channels) the class's mean movement, from `pose` on."""
    frames = np.arange(len(curve.times) * stride + 1) / stride
    if curve.quantity == "position":
        path = _at(curve.mean, frames - 0.5)
        return path + np.linspace(1, 0, len(path))[:, None] * (pose - path[0])
    path = _at(np.cumsum(np.vstack([0 * pose, curve.mean * stride / fps]), axis=0), frames)
    travelled = np.cumsum(np.abs(np.diff(path, axis=0, prepend=path[:1])), axis=0)
    progress = travelled / np.where(travelled[-1] > 0, travelled[-1], 1)
    # An aimed channel goes to its place from wherever it is, so that errors do not add up over a game.
    change = habits.shift[row] + habits.aimed[row] * (habits.start[row] - pose)
    return pose + path + progress * (change - path[-1])


def describe_movement(model: AgentModel, encoder: Encoder, row: int, shift: Floats, stride: int) -> str:
    """The largest changes of a class in a few words; empty if nothing stands out."""
    curve, projection = class_curve(model, encoder, row, stride), encoder.projection
    assert projection is not None
    if projection.image_shape is not None:
        return f"a movement of {len(curve.times) * stride / encoder.fps:.2g} s"
    if encoder.memory is not None:
        return _describe_dynamics(model, encoder, row, stride)
    path = (
        curve.mean if curve.quantity == "position" else np.cumsum(curve.mean, axis=0) * stride / encoder.fps
    )
    swing = np.ptp(path, axis=0)
    if shift.any():
        verbs = np.where(shift > 0, "rises", "falls")
        return " and ".join(
            f"{curve.channels[i]} {verbs[i]} by {_rounded(abs(shift[i]))}"
            for i in _largest(shift / projection.scale)
        )
    if (swing / projection.scale).max() > 1:
        return " and ".join(
            f"{curve.channels[i]} swings by {_rounded(swing[i])}" for i in _largest(swing / projection.scale)
        )
    if curve.quantity == "velocity":
        return ""
    level = path.mean(axis=0)
    return " and ".join(
        f"{curve.channels[i]} stays near {_rounded(level[i], 3)}"
        for i in _largest((level - projection.mean) / projection.scale)
    )


def _describe_dynamics(model: AgentModel, encoder: Encoder, row: int, stride: int) -> str:
    """The root mean square speed of a class's fastest channels, since where it stays says little."""
    motion, projection = model.motion, encoder.projection
    assert motion is not None and projection is not None and encoder.memory is not None
    *_, before, now = np.split(np.linalg.inv(encoder.memory), len(encoder.memory) // len(encoder.scale))
    to_speeds = (now - before).T @ projection.basis * encoder.fps / stride
    means = motion.means[row, : model.usual_lengths()[row]]
    squares = motion.noise[row] + means.T @ means / len(means)
    speeds = np.sqrt(np.einsum("dc,dc->c", squares @ to_speeds, to_speeds))
    names = _channel_names(projection)
    return " and ".join(
        f"{names[i]} moves at {_rounded(speeds[i] * projection.scale[i])} a second" for i in _largest(speeds)
    )


def _channel_names(projection: Projection) -> tuple[str, ...]:
    return projection.channels or tuple(f"channel {i + 1}" for i in range(len(projection.mean)))


def _rounded(value: float, digits: int = 2) -> str:
    return f"{float(f'{value:.{digits}g}'):g}"


def _largest(sizes: Floats) -> Ints:
    """The one or two channels that stand out."""
    order = np.argsort(-np.abs(sizes), kind="stable")[:2]
    return order[np.abs(sizes[order]) >= 0.6 * np.abs(sizes).max()]


def _at(rows: Floats, positions: Floats) -> Floats:
    return interpolate(rows, np.clip(positions, 0, len(rows) - 1))


def _phrases(encoder: Encoder, track: Track, cuts: Cuts, classes: Ints) -> list[tuple[str, ...]]:
    if encoder.phrasing is None:
        return [()] * len(classes)
    said = defaultdict(list)
    for segment, word in zip(
        np.searchsorted(cuts.stops, track.word_steps, "right"), track.word_ids, strict=True
    ):
        said[segment].append(encoder.phrasing.vocabulary[word])
    tallies = [Counter(tuple(said[i]) for i in np.flatnonzero(cuts.labels == c)) for c in classes]
    for counts in tallies:
        if 2 * counts[()] <= counts.total():
            del counts[()]
    return [counts.most_common(1)[0][0] if counts else () for counts in tallies]
