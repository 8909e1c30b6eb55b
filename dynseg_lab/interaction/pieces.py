"""A first cut of an agent's recordings, before any model: pieces, and a description of each to cluster by.

Motion is read in one of three ways: as shapes with a jump between them, as bursts with rests between them,
or as an unbroken flow whose character changes now and then.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from dynseg_lab.arrays import Floats, Ints
from dynseg_lab.interaction.smoothing import filtered, left_out_errors, slope_filter, white_noise
from dynseg_lab.interaction.spans import Cuts, block_edges, bridged, recording_of, true_runs
from dynseg_lab.semimarkov import Scores, viterbi

_PHASES = 8
# In the flow, variation below this share of a channel's variance does not tell one class from another.
FLOW_FLOOR = 0.1
_FLOW_CHANNELS, _LONGEST_STRETCH = 12, 16


@dataclass(frozen=True, eq=False)
class Pieces:
    """Spans of the recordings laid end to end.

    Attributes:
        descriptors: (pieces, n), close together for pieces that are alike.
        style: "bursts", with rest in the frames between them; or "shapes" or "flow", which leave no gaps.
        shortest, longest: The range of segment lengths that they suggest.
    """

    starts: Ints
    stops: Ints
    descriptors: Floats
    style: str
    shortest: int
    longest: int


def burst_pieces(starts: Ints, stops: Ints, descriptors: Floats) -> Pieces:
    short, long = np.quantile(stops - starts, [0.1, 0.95])
    return Pieces(starts, stops, descriptors, "bursts", max(1, round(short / 3)), int(1.5 * long) + 1)


def shape_pieces(values: Floats, bounds: Ints, min_length: int | None) -> Pieces | None:
    """Pieces between sudden jumps, if the recordings have such jumps throughout."""
    steps = np.diff(values, axis=0, prepend=values[:1])
    steps[bounds[:-1]] = 0
    sizes = np.sqrt(np.einsum("td,td->t", steps, steps))
    usual = np.median(sizes)
    threshold = usual + max(3 * 1.48 * np.median(np.abs(sizes - usual)), 0.05)
    reach = max(2, (min_length or 0) // 2)
    jumps = np.flatnonzero((sizes > threshold) & (sizes == maximum_filter1d(sizes, 2 * reach + 1)))
    if len(jumps) < 2:
        return None
    # A quick movement carries on over the neighbouring frames, and a glitch comes straight back.
    around = steps[jumps - 1] + steps[np.minimum(jumps + 1, len(steps) - 1)]
    carried = np.einsum("td,td->t", around, steps[jumps]) / sizes[jumps] ** 2
    sudden = np.abs(carried) < 0.5
    if sudden.mean() < 0.6:
        return None
    edges = np.union1d(jumps[np.abs(carried) < 0.7], bounds)
    starts, lengths = edges[:-1], np.diff(edges)
    short, usual_length, long = np.quantile(lengths, [0.1, 0.5, 0.9])
    if usual_length < 3:
        return None
    # Shapes are compared step by step from their start, as the model will compare them.
    opening = np.minimum(np.arange(int(0.75 * usual_length) + 1), lengths[:, None] - 1)
    edges_of_phases = np.unique(np.linspace(0, opening.shape[1], _PHASES + 1).astype(int))
    phases = np.add.reduceat(values[starts[:, None] + opening], edges_of_phases[:-1], axis=1)
    descriptors = (phases / np.diff(edges_of_phases)[:, None]).reshape(len(starts), -1)
    shortest = max(1, int(0.6 * max(short, usual_length / 2)))
    return Pieces(starts, edges[1:], descriptors, "shapes", shortest, int(1.3 * long) + 1)


def find_bursts(values: Floats, bounds: Ints, width: float, *, expected: bool) -> tuple[Ints, Ints] | None:
    """The spans of movement, if the agent is still between them. `expected` lowers the burden of proof."""
    weights = slope_filter(width)
    velocities = filtered(values, bounds, weights)
    jitter = np.maximum(white_noise(values) * np.linalg.norm(weights), 0.02 * velocities.std(axis=0) + 1e-9)
    moving = velocities.std(axis=0) > 1e-9
    if not moving.any():
        return None
    # Speeds are in units of the noise: about 1 at rest.
    speeds = np.sqrt(np.mean((velocities / jitter)[:, moving] ** 2, axis=1))
    divide = _two_means_threshold(speeds)
    if not speeds.min() <= divide < speeds.max():
        return None
    still, fast = np.quantile(speeds[speeds <= divide], 0.4), speeds[speeds > divide].mean()
    if fast < 1.6 or (still > 1.5 and fast < 8 * still):
        return None
    high = min(divide, max(5 * still, fast / 5))
    starts, stops = true_runs(speeds > (still + 2 * high) / 3, bounds)
    reached = np.cumsum(np.append(0, speeds > high))
    clear = reached[stops] > reached[starts]
    starts, stops = starts[clear], stops[clear]
    # The length of the burst that a moving frame is typically in, which brief flickers cannot drag down.
    usual = np.median(np.repeat(stops - starts, stops - starts))
    starts, stops = bridged(starts, stops, bounds, usual / 4)
    lasting = stops - starts >= 0.45 * usual
    starts, stops = starts[lasting], stops[lasting]
    if not expected and (len(starts) < 3 or _are_steps(values, bounds, starts, stops, width)):
        return None
    return starts, stops


def burst_shapes(values: Floats, starts: Ints, stops: Ints) -> Floats:
    """The path of each span from where it starts, on a common time base, with a mean square length of 1."""
    signal = np.sqrt(np.clip(1 - white_noise(values) ** 2 / (values.var(axis=0) + 1e-12), 0, 1))
    edges = starts[:, None] + np.linspace(0, 1, _PHASES + 1) * (stops - starts)[:, None]
    first = edges[:, :-1].astype(np.int64)
    last = np.maximum(edges[:, 1:].astype(np.int64), first + 1)
    running = np.vstack([np.zeros(values.shape[1]), np.cumsum(values * signal, axis=0)])
    phases = (running[last] - running[first]) / (last - first)[..., None]
    paths = (phases[:, 1:] - phases[:, :1]).reshape(len(starts), -1)
    return paths / (np.sqrt((paths**2).sum(axis=1).mean()) + 1e-9)


def flow_period(values: Floats, velocities: Floats) -> float:
    """The period, in frames, of a sine wave with the same ratio of speed to size."""
    signal = max(values.var(axis=0).sum() - (white_noise(values) ** 2).sum(), 0)
    return float(2 * np.pi * np.sqrt(signal / (velocities.var(axis=0).sum() + 1e-12)))


def flow_pieces(values: Floats, velocities: Floats, bounds: Ints, period: float) -> Pieces:
    """Stretches over which the mean and covariance hold, cut into pieces of about one period."""
    if values.shape[1] > _FLOW_CHANNELS:
        axes = np.linalg.eigh(values.T @ values)[1][:, -_FLOW_CHANNELS:]
        values, velocities = values @ axes, velocities @ axes
    edges = block_edges(bounds, max(1, round(period / 4)))
    stops = edges[_steady_stretches(_moments(values, edges), np.searchsorted(edges, bounds), period)]
    stretches = np.append(0, stops)
    means, spreads = _mean_and_covariance(_moments(values, stretches))
    _, speeds = _mean_and_covariance(_moments(velocities / (velocities.std() + 1e-9), stretches))
    descriptors = np.hstack([2 * means, _flat_logarithm(spreads), _flat_logarithm(speeds)])
    cuts = Cuts(stops, np.arange(len(stops))).split(int(1.5 * period))
    descriptors = descriptors[cuts.labels] - descriptors[cuts.labels].mean(axis=0)
    return Pieces(cuts.starts, cuts.stops, descriptors, "flow", int(period / 2), int(2 * period))


def _two_means_threshold(values: Floats) -> float:
    """Otsu's threshold: the split that leaves the least variance on its two sides."""
    ordered = np.sort(values)
    below = np.arange(1, len(ordered))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * below[::-1])
    return float(ordered[np.argmax(between) :][:2].mean())


def _are_steps(values: Floats, bounds: Ints, starts: Ints, stops: Ints, width: float) -> bool:
    """Whether a single step fits the bursts better than a smooth curve: then they are changes of level."""
    errors, saved = left_out_errors(values, bounds, width), 0.0
    for start, stop in zip(starts[:200], stops[:200], strict=True):
        if stop - start > 1:
            centred = values[start:stop] - values[start:stop].mean(axis=0)
            before = np.arange(1, stop - start)
            by_step = (np.cumsum(centred, axis=0)[:-1] ** 2).sum(axis=1) * (1 / before + 1 / before[::-1])
            saved += (errors[start:stop] ** 2).sum() - (centred**2).sum() + by_step.max()
    return saved > 0


def _moments(values: Floats, edges: Ints) -> Floats:
    """For each block, the sum of the outer products of (1, x): its count, sum and second moments."""
    extended = np.column_stack([np.ones(len(values)), values])
    columns = [np.add.reduceat(extended * column[:, None], edges[:-1]) for column in extended.T]
    return np.stack(columns, axis=1)


def _mean_and_covariance(moments: Floats) -> tuple[Floats, Floats]:
    scaled = moments / moments[:, :1, :1]
    means = scaled[:, 0, 1:]
    floor = FLOW_FLOOR * np.eye(means.shape[1])
    return means, scaled[:, 1:, 1:] - means[:, :, None] * means[:, None] + floor


def _flat_logarithm(covariances: Floats) -> Floats:
    """Matrix logarithms, between which straight-line distance is a fair measure of difference."""
    variances, axes = np.linalg.eigh(covariances)
    return ((axes * np.log(variances)[:, None]) @ axes.transpose(0, 2, 1)).reshape(len(axes), -1)


def _steady_stretches(moments: Floats, bounds: Ints, period: float) -> Ints:
    """The stops, in blocks, of the best partition into Gaussian stretches under a BIC penalty."""
    running = np.concatenate([np.zeros_like(moments[:1]), np.cumsum(moments, axis=0)])
    n_blocks, n_channels = len(moments), moments.shape[1] - 1
    # A smooth signal holds about this many independent frames per period, whatever the frame rate.
    independent = min(1.0, 18 / period)
    penalty = n_channels * (n_channels + 3) / 8 * np.log(running[-1, 0, 0] * independent / (len(bounds) - 1))
    table = np.full((n_blocks, 1, _LONGEST_STRETCH), -np.inf)
    for length in range(1, min(_LONGEST_STRETCH, n_blocks) + 1):
        sums = running[length:] - running[:-length]
        volumes = np.linalg.slogdet(_mean_and_covariance(sums)[1])[1]
        table[length - 1 :, 0, length - 1] = -independent * sums[:, 0, 0] * volumes / 2
    duration = np.full((1, _LONGEST_STRETCH), -max(penalty, 1.0))
    duration[0, :3] *= 1000
    owners = recording_of(np.arange(n_blocks), bounds)
    table[np.arange(_LONGEST_STRETCH) > (np.arange(n_blocks) - bounds[owners])[:, None, None]] = -np.inf
    return viterbi(Scores(np.zeros(1), np.zeros((1, 1)), duration, segment=table)).stops
