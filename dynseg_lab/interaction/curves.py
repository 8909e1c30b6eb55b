"""A class's Gaussian process in the data's units, and new movement from it."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.features.agent_encoder import AgentEncoder
from dynseg_lab.inputs.clock import interpolate
from dynseg_lab.interaction.agent import AgentModel
from dynseg_lab.interaction.summaries import ClassSummary
from dynseg_lab.interaction.wording import channel_names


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


def class_curve(model: AgentModel, encoder: AgentEncoder, row: int, stride: int) -> ClassCurve:
    motion, projection = model.motion, encoder.projection
    assert motion is not None and projection is not None
    length = model.usual_lengths()[row]
    to_channels = encoder.to_present @ (projection.basis * projection.scale * encoder.scale[:, None])
    if encoder.smoothing:
        to_channels = to_channels * encoder.fps
    mean = motion.means[row, :length] @ to_channels + (0 if encoder.smoothing else projection.mean)
    variances = np.einsum("dc,dc->c", motion.noise[row] @ to_channels, to_channels)
    spread = np.sqrt(motion.inflation[row, :length, None] * variances)
    times = (np.arange(length) * stride + (stride - 1) / 2) / encoder.fps
    quantity = "velocity" if encoder.smoothing else "position"
    return ClassCurve(times, mean, spread, channel_names(projection), quantity)


def perform(
    curve: ClassCurve, summary: ClassSummary, pose: Floats, encoder: AgentEncoder, stride: int
) -> Floats:
    """(frames, channels) the class's movement, from `pose` on."""
    assert encoder.projection is not None
    frames = np.arange(len(curve.times) * stride + 1) / stride
    if curve.quantity == "position":
        # The mean of waves that are out of step is no wave, so a typical bout is played where there is one.
        path = _at(curve.mean, frames - 0.5)
        path = path if summary.example is None else encoder.projection.inverse(summary.example)
        return path + np.linspace(1, 0, len(path))[:, None] * (pose - path[0])
    path = _at(np.cumsum(np.vstack([0 * pose, curve.mean * stride / encoder.fps]), axis=0), frames)
    travelled = np.cumsum(np.abs(np.diff(path, axis=0, prepend=path[:1])), axis=0)
    progress = travelled / np.where(travelled[-1] > 0, travelled[-1], 1)
    # An aimed channel goes to its place from wherever it is, so that errors do not add up over a game.
    change = summary.shift + summary.aimed * (summary.start - pose)
    return pose + path + progress * (change - path[-1])


def _at(rows: Floats, positions: Floats) -> Floats:
    return interpolate(rows, np.clip(positions, 0, len(rows) - 1))
