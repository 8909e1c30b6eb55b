"""Movements in plain words and the data's units. Each is a clause that can follow "the leader's"."""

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
    projection = encoder.projection
    assert projection is not None
    members = (classes[:, None] == bouts.labels) * 1.0
    members /= np.maximum(members.sum(axis=1, keepdims=True), 1)
    lengths = members @ bouts.lengths
    if projection.image_shape is not None:
        return [f"image changes for {time_text(n / encoder.fps, encoder.has_rate)}" for n in lengths]

    def mean_of(rows: Floats) -> Floats:
        return np.add.reduceat(rows, bouts.starts) / bouts.lengths[:, None]

    means, noise = mean_of(values), white_noise(values[:_MOST_FRAMES])
    centred = values - np.repeat(means, bouts.lengths, axis=0)
    spreads = np.sqrt(np.maximum(members @ mean_of(centred**2) - noise**2, 0))
    # A channel crosses to the other side of its mean twice in a cycle. Near the mean it keeps its side.
    margins = np.maximum(spreads / 2, 2 * noise)[np.searchsorted(classes, bouts.frame_labels)]
    latest = np.maximum.accumulate(np.where(np.abs(centred) > margins, np.arange(len(values))[:, None], 0))
    sides = np.take_along_axis(centred > 0, latest, axis=0)
    crossings = np.diff(sides, axis=0, prepend=sides[:1])
    crossings[bouts.starts] = False
    cycles = members @ np.add.reduceat(crossings * 0.5, bouts.starts)
    highs, lows = (members @ extreme.reduceat(values, bouts.starts) for extreme in (np.maximum, np.minimum))
    levels, names = members @ means, channel_names(projection)

    def verb(c: int, i: int) -> tuple[str, ...]:
        extent = highs[c, i] - lows[c, i]
        if abs(shifts[c, i]) > 2 * spreads[c, i]:
            return (_goes(shifts[c, i]),)
        if cycles[c, i] >= 2:
            period = time_text(lengths[c] / cycles[c, i] / encoder.fps, encoder.has_rate)
            return f"swings by {_rounded(min(extent, np.sqrt(8) * spreads[c, i]))}", f"every {period}"
        reach = 0 if rests is None else max(highs[c, i] - rests[c, i], lows[c, i] - rests[c, i], key=abs)
        return (
            (_goes(reach), "before coming back")
            if abs(reach) > 0.75 * extent
            else (f"swings by {_rounded(extent)}",)
        )

    def clause(c: int) -> str:
        directed = np.abs(shifts[c]) * (np.abs(shifts[c]) > 2 * spreads[c])
        moved = directed if directed.any() else spreads[c]
        if rests is not None and not directed.any() and not encoder.smoothing:
            moved = np.hypot(spreads[c], levels[c] - rests[c])
        if np.max(moved / projection.scale) > (0.4 if rests is None else 0.2):
            parts = [(names[i], *verb(c, i)) for i in _leading(moved / projection.scale)]
        elif rests is None:
            away = np.abs(levels[c] - projection.mean) / projection.scale
            parts = [(names[i], f"stays near {_rounded(levels[c, i], 3)}") for i in _leading(away)]
        else:
            return ""
        if len(parts) == 2 and parts[0][2:] == parts[1][2:]:  # A common ending is said once.
            parts[0] = parts[0][:2]
        return " and ".join(map(" ".join, parts))

    return [clause(c) for c in range(len(classes))]


def _goes(change: float) -> str:
    return f"{'rises' if change > 0 else 'falls'} by {_rounded(abs(change))}"


def _rounded(value: float, digits: int = 2) -> str:
    return f"{float(f'{value:.{digits}g}'):g}"


def _leading(sizes: Floats) -> Ints:
    """The one or two channels that stand out."""
    order = np.argsort(-sizes, kind="stable")[:2]
    return order[sizes[order] >= 0.6 * sizes.max()]
