"""Everything that is read from the data before sampling: features, time scale and first pieces."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.features import Projection
from dynseg_lab.interaction import pieces
from dynseg_lab.interaction.bursts import Bursts, find_bursts, level_changes
from dynseg_lab.interaction.encoding import Encoder, learn_projection, positions
from dynseg_lab.interaction.flow import flow_period, uncut_flow
from dynseg_lab.interaction.pieces import Pieces
from dynseg_lab.interaction.roles import Role
from dynseg_lab.interaction.smoothing import best_width, despiked, filtered, slope_filter
from dynseg_lab.interaction.spans import bridged
from dynseg_lab.interaction.utterances import Spoken, learn_phrasing, word_bags

_SHORTEST_PERIOD, _LEAST_UTTERANCES = 6, 4


@dataclass(frozen=True, eq=False)
class Survey:
    """One agent's encoder and first pieces. Agents of the same `kind` have comparable descriptors."""

    encoder: Encoder
    pieces: Pieces
    kind: tuple[object, ...]


@dataclass(frozen=True)
class Hints:
    """The user's settings that bear on how the data is read."""

    features: str | None
    n_components: int | None
    min_length: int | None
    max_length: int | None
    pooled: bool


def survey(roles: list[Role], hints: Hints) -> list[Survey]:
    vocabulary = tuple(dict.fromkeys(word.text for role in roles for words in role.words for word in words))
    projections = [learn_projection(r.motions, hints.n_components) if r.motions else None for r in roles]
    if hints.pooled and same_channels(roles):
        everyone = [motion for role in roles for motion in role.motions]
        projections = [learn_projection(everyone, hints.n_components)] * len(roles)
    return [
        _survey_role(role, projection, vocabulary, hints)
        for role, projection in zip(roles, projections, strict=True)
    ]


def same_channels(roles: list[Role]) -> bool:
    layouts = {(r.motions[0].channels, r.motions[0].n_channels) if r.motions else None for r in roles}
    return len(layouts) == 1 and None not in layouts


def _survey_role(role: Role, projection: Projection | None, words: tuple[str, ...], hints: Hints) -> Survey:
    phrasing = learn_phrasing(role, words)
    if projection is None and phrasing is None:
        raise InputError(
            f"{role.name} has no motion, and no words within the recordings' time range. Give either or "
            "both, with the words' times in seconds."
        )
    values, bounds = positions(role, projection), role.bounds
    spoken = phrasing.place(role) if phrasing else None
    # Where anybody speaks, or velocities are asked for, actions are likely to have rests between them.
    expected = bool(words) or hints.features == "velocities"
    found, width, bursts = None, 0.0, None
    may_have_actions = projection is not None and hints.features != "dynamics"
    if may_have_actions:
        jumps = None if expected else pieces.find_jumps(values, bounds, hints.min_length)
        found = None if jumps is None else pieces.shape_pieces(values, bounds, jumps)
    if may_have_actions and found is None:
        values = despiked(values)
        width = best_width(values, bounds)
        bursts = find_bursts(values, bounds, width, expected=expected)
        width = bursts.width if bursts else width
        if bursts and not expected and (jumps := level_changes(values, bursts)) is not None:
            found, bursts = pieces.shape_pieces(values, bounds, jumps), None
    # A stray word or two over unbroken movement gives no first cut.
    if bursts or (spoken and (projection is None or len(spoken.starts) >= _LEAST_UTTERANCES)):
        found = _actions(values, bounds, spoken, bursts)
    found = found or _flow(values, bounds, width or 1.0, hints)
    scale = np.ones(values.shape[1])
    by_velocity = hints.features == "velocities" if hints.features else found.style == "bursts"
    if by_velocity and width:
        scale = np.maximum(filtered(values, bounds, slope_filter(width)).std(axis=0), 1e-6)
    encoder = Encoder(role.name, role.fps, projection, width if by_velocity else 0.0, scale, phrasing)
    channels = projection.channels if projection and (bursts or found.style != "bursts") else None
    size = values.shape[1] if found.style == "flow" else found.descriptors.shape[1]
    return Survey(encoder, found, (found.style, spoken is None, channels, size))


def _actions(values: Floats, bounds: Ints, spoken: Spoken | None, bursts: Bursts | None) -> Pieces:
    """Utterances and bursts of movement; those that overlap are one action."""
    spans = ([(spoken.starts, spoken.stops)] if spoken else []) + (
        [(bursts.starts, bursts.stops)] if bursts else []
    )
    starts, stops = np.hstack(spans)
    starts, stops = bridged(starts, stops, bounds, 0) if len(spans) > 1 else (starts, stops)
    parts = [word_bags(spoken, starts, stops)] if spoken else []
    parts += [pieces.burst_shapes(values, starts, stops)] if bursts else []
    return pieces.burst_pieces(starts, stops, np.hstack(parts))


def _flow(values: Floats, bounds: Ints, width: float, hints: Hints) -> Pieces:
    velocities = filtered(values, bounds, slope_filter(width))
    period = min(flow_period(values, velocities), float(np.median(np.diff(bounds))) / 4)
    period = max(min(period, hints.max_length or np.inf), hints.min_length or 0, _SHORTEST_PERIOD)
    return uncut_flow(bounds, period)
