"""First pieces for unbroken movement, such as one exercise after another."""

import numpy as np

from dynseg_lab.arrays import Floats, Ints
from dynseg_lab.interaction.pieces import Pieces
from dynseg_lab.interaction.smoothing import signal_shares
from dynseg_lab.interaction.spans import block_edges, recording_of
from dynseg_lab.semimarkov import Scores, viterbi

# In the flow, variation below this share of a channel's variance does not tell one class from another.
_FLOOR = 0.1
_FLOW_CHANNELS, _LONGEST_STRETCH, _MOST_BLOCKS = 12, 16, 40_000


def flow_period(values: Floats, velocities: Floats) -> float:
    """The period, in frames, of a sine wave with the same ratio of speed to size."""
    signal = values.var(axis=0) @ signal_shares(values)
    return float(2 * np.pi * np.sqrt(signal / (velocities.var(axis=0).sum() + 1e-12)))


def flow_pieces(values: Floats, velocities: Floats, bounds: Ints, period: float) -> Pieces:
    """Stretches over which the mean and covariance hold, described by those and the velocity's covariance."""
    if values.shape[1] > _FLOW_CHANNELS:
        axes = np.linalg.eigh(values.T @ values)[1][:, -_FLOW_CHANNELS:]
        values, velocities = values @ axes, velocities @ axes
    edges = block_edges(bounds, max(1, round(period / 4), len(values) // _MOST_BLOCKS))
    stops = edges[_steady_stretches(_moments(values, edges), np.searchsorted(edges, bounds), period)]
    stretches = np.append(0, stops)
    means, spreads = _mean_and_covariance(_moments(values, stretches))
    _, speeds = _mean_and_covariance(_moments(velocities / (velocities.std() + 1e-9), stretches))
    descriptors = np.hstack([2 * means, _flat_logarithm(spreads), _flat_logarithm(speeds)])
    descriptors -= descriptors.mean(axis=0)
    return Pieces(stretches[:-1], stops, descriptors, "flow", int(period / 2), int(2 * period))


def flow_distance(descriptors: Floats) -> float:
    """How far apart two stretches must be to count as different activities.

    Descriptors are unit-free, so this is fixed, but for their scatter growing with the number of channels.
    """
    n_channels = (np.sqrt(1 + 8 * descriptors.shape[1]) - 1) / 4
    return float(1.2 * n_channels**0.75)


def _moments(values: Floats, edges: Ints) -> Floats:
    """For each block, the sum of the outer products of (1, x): its count, sum and second moments."""
    extended = np.column_stack([np.ones(len(values)), values])
    columns = [np.add.reduceat(extended * column[:, None], edges[:-1]) for column in extended.T]
    return np.stack(columns, axis=1)


def _mean_and_covariance(moments: Floats) -> tuple[Floats, Floats]:
    scaled = moments / moments[:, :1, :1]
    means = scaled[:, 0, 1:]
    floor = _FLOOR * np.eye(means.shape[1])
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
