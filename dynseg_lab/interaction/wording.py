"""Movements in plain words and the data's units. Each is a clause that can follow "the leader's"."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features import Projection
from dynseg_lab.features.agent_encoder import AgentEncoder
from dynseg_lab.features.smoothing import white_noise

_MOST_FRAMES = 20_000


def channel_names(projection: Projection) -> tuple[str, ...]:
    return projection.channels or tuple(f"channel {i + 1}" for i in range(len(projection.mean)))


def time_text(seconds: float, has_rate: bool) -> str:
    """Without a rate, times count frames."""
    return f"{seconds:.2f} s" if has_rate else f"{_rounded(seconds)} frame{'s' * (_rounded(seconds) != '1')}"


@dataclass(frozen=True, eq=False)
class _Outline:
    """One class, by channel, on average over its bouts.

    Attributes:
        spread: The standard deviation within a bout, less the white noise.
        held: The share of a bout in which all channels are near where they end up.
    """

    mean: Floats
    low: Floats
    high: Floats
    end: Floats
    spread: Floats
    cycles: Floats
    held: float
    length: float


def describe_movements(
    values: Floats,
    bouts: Segmentation,
    classes: Ints,
    rests: Floats | None,
    shifts: Floats,
    encoder: AgentEncoder,
) -> list[str]:
    """For each class, what its one or two leading channels do; empty if nothing stands out.

    Args:
        rests: (C, channels) the pose from which each class sets out, if the agent rests between its actions.
        shifts: (C, channels) each class's change of pose, where that is consistent.
    """
    assert encoder.projection is not None
    if encoder.projection.image_shape is not None:
        lengths = [
            bouts.lengths[bouts.labels == c].sum() / max(np.sum(bouts.labels == c), 1) for c in classes
        ]
        return [f"image changes for {time_text(n / encoder.fps, encoder.has_rate)}" for n in lengths]
    outlines = _outlines(values, bouts, classes, encoder.projection.scale)
    return [
        _clause(own, None if rests is None else rests[c], shifts[c], encoder)
        for c, own in enumerate(outlines)
    ]


def _clause(own: _Outline, rest: Floats | None, shift: Floats, encoder: AgentEncoder) -> str:
    projection = encoder.projection
    assert projection is not None
    names, directed = channel_names(projection), np.abs(shift) * (np.abs(shift) > 2 * own.spread)
    away = own.spread if rest is None or encoder.smoothing else np.hypot(own.spread, own.mean - rest)
    moved = (directed if directed.any() else away) / projection.scale
    if rest is None and ((own.held > 0.7 and own.cycles.max() < 2) or moved.max() < 0.4):
        pose = own.end if own.held > 0.7 else own.mean
        leading = _leading(np.abs(pose - projection.mean) / projection.scale)
        digits = 1 - np.floor(np.log10(projection.scale)).astype(int)
        return " and ".join(f"{names[i]} stays near {round(pose[i], digits[i]) + 0.0:g}" for i in leading)
    verbs, endings = [], []
    for i in _leading(moved) if moved.max() > 0.2 else []:
        extent = own.high[i] - own.low[i]
        reach = 0 if rest is None else max(own.high[i] - rest[i], own.low[i] - rest[i], key=abs)
        if directed[i]:
            verb, ending = _goes(shift[i]), ""
        elif own.cycles[i] >= 2:
            period = time_text(own.length / own.cycles[i] / encoder.fps, encoder.has_rate)
            verb, ending = (
                f"swings by {_rounded(min(extent, np.sqrt(8) * own.spread[i]))}",
                f" every {period}",
            )
        elif abs(reach) > 0.75 * extent:
            verb, ending = _goes(reach), " before coming back"
        else:
            verb, ending = f"swings by {_rounded(extent)}", ""
        verbs.append(f"{names[i]} {verb}")
        endings.append(ending)
    if len(set(endings)) == 1:
        return " and ".join(verbs) + endings[0]
    return ", while ".join(map(str.__add__, verbs, endings))


def _outlines(values: Floats, bouts: Segmentation, classes: Ints, scale: Floats) -> list[_Outline]:
    members, starts, lengths = (classes[:, None] == bouts.labels) * 1.0, bouts.starts, bouts.lengths
    members /= np.maximum(members.sum(axis=1, keepdims=True), 1)

    def means(rows: Floats) -> Floats:
        return np.add.reduceat(rows, starts) / lengths[:, None]

    levels, ends, noise = (
        means(values),
        values[bouts.stops - 1 - lengths // 5],
        white_noise(values[:_MOST_FRAMES]),
    )
    centred = values - np.repeat(levels, lengths, axis=0)
    spreads = np.sqrt(np.maximum(members @ means(centred**2) - noise**2, 0))
    settled = (np.abs(values - np.repeat(ends, lengths, axis=0)) < 0.25 * scale).all(axis=1, keepdims=True)
    # A channel crosses to the other side of its mean twice in a cycle. Near the mean it keeps its side.
    margins = np.maximum(spreads / 2, 2 * noise)[np.searchsorted(classes, bouts.frame_labels)]
    latest = np.maximum.accumulate((np.abs(centred) > margins) * np.arange(len(values))[:, None])
    sides = np.take_along_axis(centred > 0, latest, axis=0)
    crossings = np.diff(sides, axis=0, prepend=sides[:1])
    crossings[starts] = False
    by_channel = levels, np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts), ends
    cycles, held = members @ np.add.reduceat(crossings * 0.5, starts), members @ means(settled * 1.0)[:, 0]
    return list(
        map(_Outline, *(members @ rows for rows in by_channel), spreads, cycles, held, members @ lengths)
    )


def _goes(change: float) -> str:
    return f"{'rises' if change > 0 else 'falls'} by {_rounded(abs(change))}"


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"


def _leading(sizes: Floats) -> Ints:
    """The one or two channels that stand out."""
    order = np.argsort(-sizes, kind="stable")[:2]
    return order[sizes[order] >= 0.6 * sizes.max()]
