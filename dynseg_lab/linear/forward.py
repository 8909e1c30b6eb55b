"""Forward merge (Algorithm 1): grow an interval while its system still predicts the next window."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Floats, Ints, floats, kernel
from dynseg_lab.core.errors import InputError, check_count, check_number
from dynseg_lab.core.intervals import Intervals
from dynseg_lab.features.steps import excerpts
from dynseg_lab.inputs import Data
from dynseg_lab.linear import recursive
from dynseg_lab.linear.identification import Prior, state_sequences
from dynseg_lab.linear.prior import make_prior
from dynseg_lab.linear.recursive import RunningSystem

_CALIBRATION_STEPS = 800
ACTIONS = ("waiting", "first window", "cut: unlikely", "cut: too long", "extended", "extended and updated")
WAITING, FIRST, SURPRISED, TOO_LONG, EXTENDED, UPDATED = range(len(ACTIONS))


class Decisions(NamedTuple):
    """What the forward merge did as each frame arrived and completed a window of `min_length` frames.

    Attributes:
        actions: (frames,) indices into `ACTIONS`.
        likelihoods: (frames,) how much better the interval's system predicts the window than one system for
            all the data does, in nats per step and dimension. NaN until there is a system.
        predictions: (frames, n) the frame as that system predicted it.
    """

    actions: Ints
    likelihoods: Floats
    predictions: Floats

    @property
    def opened(self) -> Ints:
        """The frames whose window began a new interval."""
        return np.flatnonzero((self.actions >= FIRST) & (self.actions <= TOO_LONG))


class Limits(NamedTuple):
    l_min: int
    l_max: int
    merge_threshold: float
    update_threshold: float


class Growing(NamedTuple):
    """The interval now growing: its frames, the steps that its system has seen, and those passed over."""

    length: int = 0
    n_steps: int = 0
    n_unseen: int = 0


@kernel
def algorithm_1(
    x: Floats, baseline: Floats, limits: Limits, interval: Growing, system: RunningSystem, made: Decisions
) -> Growing:
    """Slide a window of l_min frames along `x`, and write into `made` what is decided at each.

    `baseline` is each step's log density under one system for all the data; it makes L free of units.
    """
    l_min, l_max, merge_threshold, update_threshold = limits
    length, n_steps, n_unseen = interval
    for t in range(l_min - 1, len(x)):
        action = FIRST
        if length:
            L = 0.0
            for u in range(t - l_min + 2, t + 1):
                L += recursive.log_density(system, x, u, made.predictions[t]) - baseline[u]
            L = made.likelihoods[t] = L / (x.shape[1] * (l_min - 1))
            if merge_threshold > L:
                action = SURPRISED
            elif length >= l_max:
                action = TOO_LONG
            else:
                action = UPDATED if update_threshold < L else EXTENDED
        made.actions[t] = action
        if action <= TOO_LONG:  # The window begins a new interval, which overlaps the last.
            recursive.forget(system)
            length, n_steps, n_unseen = l_min, 0, l_min - 1
        else:
            length, n_unseen = length + 1, min(n_unseen + 1, l_min - 1)
        if action != EXTENDED:
            for u in range(t - n_unseen + 1, t + 1):
                recursive.add_step(system, x, u, n_steps)
                n_steps += 1
            recursive.estimate_noise(system, n_steps)
            n_unseen = 0
    return Growing(length, n_steps, n_unseen)


@dataclass(frozen=True, eq=False)
class ForwardMerge:
    """The intervals of a forward merge, its decisions for each sequence, and the settings it used."""

    intervals: Intervals
    decisions: list[Decisions]
    min_length: int
    max_length: int
    merge_threshold: float
    update_threshold: float


class ForwardMerger:
    """Algorithm 1, one frame or block at a time.

    Args:
        reference: States like those to come. They set the scale and the default thresholds.
        min_length, max_length: l_min and l_max, in frames.
        merge_threshold: A window less likely than this starts a new interval. It has no units: see
            `Decisions.likelihoods`. The default is a low quantile of the reference's likelihoods.
        update_threshold: A window more likely than this also updates the system.
        delta: δ of equation 5. The paper's preset takes the states' standard deviation.
        preset: "default" or "paper".
        prior: In place of the last two.

    Example:
        >>> frames = dl.datasets.simulate_switching("decays").values
        >>> merger = ForwardMerger(frames, min_length=3)
        >>> [ACTIONS[merger.push(frame).actions[0]] for frame in frames[:3]]
        ['waiting', 'waiting', 'first window']
    """

    def __init__(
        self,
        reference: Data,
        *,
        min_length: int = 4,
        max_length: int = 24,
        merge_threshold: float | None = None,
        update_threshold: float | None = None,
        delta: float | None = None,
        preset: str = "default",
        prior: Prior | None = None,
    ) -> None:
        sequences = state_sequences(reference)
        check_lengths(min_length, max_length, max(map(len, sequences)))
        check_number("merge_threshold", merge_threshold, optional=True)
        check_number("update_threshold", update_threshold, optional=True)
        self.min_length, self.max_length = int(min_length), int(max_length)
        self.prior = prior or make_prior(sequences, preset, delta)
        before, after = (np.vstack([x[part] for x in sequences]) for part in (slice(-1), slice(1, None)))
        self._before_mean, self._after_mean = before.mean(axis=0), after.mean(axis=0)
        self._pooled = np.linalg.lstsq(before - self._before_mean, after - self._after_mean)[0]
        self._root = np.linalg.inv(np.linalg.cholesky(self.prior.noise))
        self.merge_threshold = self.update_threshold = -np.inf
        low, fair = self._calibrate(sequences) if None in (merge_threshold, update_threshold) else (0, 0)
        self.merge_threshold = float(low if merge_threshold is None else merge_threshold)
        self.update_threshold = float(fair if update_threshold is None else update_threshold)
        self.reset()

    def reset(self) -> None:
        """Begin a new sequence."""
        self._recent: Floats = np.empty((0, len(self.prior.F)))
        self._interval, self._system = Growing(), RunningSystem.under(self.prior)

    def push(self, frames: ArrayLike) -> Decisions:
        """Take the next frame (n,) or frames (k, n), and return a decision for each."""
        new, n = np.atleast_2d(floats(frames)), len(self.prior.F)
        if new.ndim != 2 or new.shape[1] != n or not np.isfinite(new).all():
            raise InputError(f"Each frame must hold {n} finite numbers; got the shape {new.shape}.")
        x = floats(np.vstack([self._recent, new]))
        limits = Limits(self.min_length, self.max_length, self.merge_threshold, self.update_threshold)
        made = Decisions(np.full(len(x), WAITING), np.full(len(x), np.nan), np.full(x.shape, np.nan))
        self._interval = algorithm_1(x, self._baseline(x), limits, self._interval, self._system, made)
        self._recent = x[1 - self.min_length :]
        return Decisions._make(column[len(x) - len(new) :] for column in made)

    @property
    def system(self) -> tuple[Floats, Floats, Floats]:
        """F, g and Q of the interval now growing."""
        F = self._system.F.copy()
        return F, self._system.mean_after - F @ self._system.mean_before, self._system.Q.copy()

    def run(self, sequences: list[Floats]) -> ForwardMerge:
        """Merge whole sequences, each from a fresh start."""
        decisions, spans = [], []
        for index, x in enumerate(sequences):
            self.reset()
            decisions.append(self.push(x))
            edges = [*(decisions[-1].opened if len(x) >= self.min_length else [len(x) - 1]), len(x)]
            spans += [(index, max(opened + 1 - self.min_length, 0), stop) for opened, stop in pairwise(edges)]
        settings = self.min_length, self.max_length, self.merge_threshold, self.update_threshold
        return ForwardMerge(Intervals(*np.array(spans, np.int64).T.copy()), decisions, *settings)

    def _baseline(self, x: Floats) -> Floats:
        """The log density of the step into each frame under one system for all the data."""
        white = (x[1:] - self._after_mean - (x[:-1] - self._before_mean) @ self._pooled) @ self._root.T
        constant = np.log(np.diag(self._root) / np.sqrt(2 * np.pi)).sum()
        return np.append(0.0, constant - 0.5 * np.sum(white**2, axis=1))

    def _calibrate(self, sequences: list[Floats]) -> Floats:
        """Quantiles of the likelihoods met when only l_max cuts: about one surprise per longest interval."""
        sample = excerpts(sequences, max(_CALIBRATION_STEPS, 10 * self.max_length), 2 * self.max_length)
        met = np.concatenate([decisions.likelihoods for decisions in self.run(sample).decisions])
        met = met[np.isfinite(met)]
        share = min(0.25, 1 / (self.max_length - self.min_length + 1))
        return np.quantile(met, [share, 2 * share]) if len(met) else np.zeros(2)


def forward_merge(states: Data, **settings: object) -> ForwardMerge:
    """Cut (frames, n) states, or a list of them, into overlapping intervals of one system each.

    The keyword arguments are those of `ForwardMerger`.
    """
    sequences = state_sequences(states)
    return ForwardMerger(sequences, **settings).run(sequences)  # type: ignore[arg-type]


def check_lengths(
    min_length: int | None, max_length: int | None, n_frames: int, name: str = "The data"
) -> None:
    """Refuse lengths that contradict each other or exceed the data."""
    check_count("min_length", min_length, least=2, optional=True)
    check_count("max_length", max_length, least=2, optional=True)
    if min_length and max_length and min_length > max_length:
        raise InputError(
            f"min_length ({min_length}) is above max_length ({max_length}). Lower it, or raise that."
        )
    if n_frames < (min_length or 2):
        raise InputError(
            f"{name} has {n_frames} frames, and one segment needs min_length = {min_length or 2}. "
            "Give a longer recording or a smaller min_length."
        )
