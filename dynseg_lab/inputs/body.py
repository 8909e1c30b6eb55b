"""Keypoints as the body itself sees them, so that a movement looks the same anywhere in the arena."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs.names import belongs, find_points, plain_name

NOTE = 'Models see the points body-centred, with speed and turning; pose="arena" keeps their places.'

_FRONT = re.compile(r"nose|snout|head|beak|mouth|neck|ear\b|eye")
_REAR = re.compile(r"tail ?(base|start|root)|tti|abdomen|hip|pelvis|rump|tail$")
_LEFT, _RIGHT = (
    re.compile(rf"{side}|\b{side[0]}\b|(^|:){side[0].upper()}[A-Z]") for side in ("left", "right")
)
_WANDERING = 1.5  # How far the centre strays from its mean, in radii of the body.
_FIXTURE = 0.1  # A point that strays less than this share of the farthest is part of the arena.
_MOST_EXAMPLES = 5000

Points = dict[str, list[int]]


def centre_if_wandering(recordings: list[Recording]) -> list[Recording]:
    """Pose tracks all body-centred if one of them wanders, or is centred already; otherwise as they are."""
    recordings = with_shared_points(recordings)
    model = next((one for one in recordings if is_centred(one.channels)), None)
    model = model or next((body_centred(one) for one in recordings if wanders(one)), None)
    return recordings if model is None else [centred_like(one, model.channels) for one in recordings]


def with_shared_points(recordings: list[Recording]) -> list[Recording]:
    """Pose tracks with only the points that all have: a reader leaves out those that are seldom seen."""
    shared = set(recordings[0].channels).intersection(*(one.channels for one in recordings))
    if not all(one.bodies and 2 * len(shared) >= one.n_channels for one in recordings):
        return recordings

    def reduced(one: Recording) -> Recording:
        kept = [index for index, title in enumerate(one.channels) if title in shared]
        note = f"Left out, since other recordings lack them: {sorted(set(one.channels) - shared)}."
        channels = tuple(one.channels[index] for index in kept)
        return replace(one, values=one.values[:, kept], channels=channels, notes=(*one.notes, note))

    return [one if one.n_channels == len(shared) else reduced(one) for one in recordings]


def is_centred(channels: Sequence[str]) -> bool:
    return bool(channels) and channels[-1].endswith("turning") and channels[-2].endswith("speed")


def centred_like(recording: Recording, channels: Sequence[str]) -> Recording:
    """A pose track, body-centred with the points that `channels` are of. Anything else stays as it is."""
    if not recording.bodies or not is_centred(channels):
        return recording
    return body_centred(recording, {name.removesuffix(" forward") for name in channels})


def body_centred(recording: Recording, points: Collection[str] | None = None) -> Recording:
    """Each point forward and sideways of the body's centre, then the body's speed and turning.

    In three dimensions, points also keep their height. Channels that are no coordinates stay, and points that
    never move with the body go. Speed and turning (radians) are per frame, so that they are the same whether
    or not a file states its rate.

    Args:
        points: The names of the points to use, in place of those that move.
    """
    everything = find_points(recording.channels)
    if not everything:
        raise InputError(
            f"{recording.name} has no keypoints, which need titles such as 'nose x' and 'nose y'. "
            "Rename the columns, or leave out pose=."
        )
    coordinates = {column for columns in everything.values() for column in columns}
    channels = {t: recording.values[:, i] for i, t in enumerate(recording.channels) if i not in coordinates}
    for body, own in _bodies(recording).items():
        own = {name: own[name] for name in own if name in (points or ())} or _moving(recording, own)
        channels |= _centred(recording.values[:, list(own.values())], list(own), body)
    values, notes = np.column_stack(list(channels.values())), tuple(dict.fromkeys([*recording.notes, NOTE]))
    return replace(recording, values=values, channels=tuple(channels), bodies=(), notes=notes)


def _bodies(recording: Recording) -> dict[str, Points]:
    points = find_points(recording.channels)
    most = max(map(len, points.values()), default=0)
    bodies = {
        body: {
            name: columns for name, columns in points.items() if belongs(name, body) and len(columns) == most
        }
        for body in recording.bodies or ("",)
    }
    return {body: own for body, own in bodies.items() if own}


def _examples(recording: Recording, points: Points) -> Floats:
    return recording.values[:: -(-len(recording) // _MOST_EXAMPLES)][:, list(points.values())]


def _moving(recording: Recording, points: Points) -> Points:
    """Without the corners of the arena and the like, which are often tracked along with the animal."""
    strays = np.sqrt(_examples(recording, points).var(axis=0).sum(axis=1))
    return {
        name: points[name]
        for name, stray in zip(points, strays, strict=True)
        if stray >= _FIXTURE * strays.max()
    }


def wanders(recording: Recording) -> bool:
    """Whether this is a pose track in which a body travels far for its size."""
    for points in _bodies(recording).values() if recording.bodies else ():
        tracks = _examples(recording, _moving(recording, points))
        radius = np.sqrt(tracks.var(axis=1).sum(axis=1))
        small, usual, large = np.quantile(radius, [0.25, 0.5, 0.75])
        holds_together = large < 2 * small
        if holds_together and np.sqrt(tracks.mean(axis=1).var(axis=0).sum()) > _WANDERING * usual:
            return True
    return False


def _centred(tracks: Floats, names: list[str], body: str) -> dict[str, Floats]:
    """The channels for (frames, points, axes). The floor is taken as the complex plane."""
    weights, across = _axis_of_body(names, upright=tracks.shape[2] == 3)
    axis, centre = weights @ tracks, tracks.mean(axis=1)
    # The vertical is y or z: the one along which the body neither travels nor lies.
    up = 2 if tracks.shape[2] == 2 else 1 + int((centre.var(axis=0) + (axis**2).mean(axis=0))[1:].argmin())
    first, second = (0, 1) if up == 2 else (2, 0)
    places = tracks[:, :, first] + 1j * tracks[:, :, second]
    middle = places.mean(axis=1)
    velocity = _rate_of_change(middle)
    # A single point faces the way it goes.
    heading = np.unwrap(np.angle((places @ weights) * (1j if across else 1) if names[1:] else velocity))
    own = (places - middle[:, None]) * np.exp(-1j * heading)[:, None]
    own.imag[:, np.abs(own.imag).max(axis=0) < 1e-9 * np.abs(own).max()] = 0  # Rounding is no movement.
    channels: dict[str, Floats] = {}
    for index, name in enumerate(names):
        if names[1:]:
            channels |= {f"{name} forward": own[:, index].real, f"{name} sideways": own[:, index].imag}
        if tracks.shape[2] == 3:
            channels[f"{name} height".strip()] = tracks[:, index, up]
    channels[f"{body} speed".strip()] = np.abs(velocity)
    channels[f"{body} turning".strip()] = _rate_of_change(heading)
    return channels


def _axis_of_body(names: list[str], *, upright: bool) -> tuple[Floats, bool]:
    """Weights whose sum over the points runs along the body, or across it, and whether it is across.

    They depend on the names alone, so that every recording gets the same axis. An upright body has no
    length on the floor.
    """

    def among(pattern: re.Pattern[str]) -> Floats:
        found = np.array([bool(pattern.search(plain_name(name)) or pattern.search(name)) for name in names])
        return found / max(found.sum(), 1)

    pairs = [(among(_FRONT), among(_REAR), False), (among(_RIGHT), among(_LEFT), True)]
    for head, tail, across in pairs[::-1] if upright else pairs:
        if head.any() and tail.any() and (head != tail).any():
            return head - tail, across
    return np.linspace(1, -1, len(names)) / len(names), False  # People list points from head to tail.


def _rate_of_change(values: np.ndarray) -> np.ndarray:
    return np.gradient(values) if len(values) > 1 else np.zeros_like(values)
