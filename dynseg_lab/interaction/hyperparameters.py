"""What stays fixed while the sampler runs. Lengths count steps."""

from dataclasses import dataclass

NO_REST = -1


@dataclass(frozen=True)
class Hyperparameters:
    """The defaults are the paper's model. Each tuple has an entry for each agent.

    Attributes:
        n_classes, n_words: C and W.
        shortest, longest: The range of a segment's length k; the second is K.
        max_lag: D.
        speaks: Whether the agent has words.
        kernel_width, noise: Of the Gaussian process. Without `noise`, each class learns a covariance.
        word_prior, transition_prior, coupling_prior: φ, λ and γ.
        pooled_motion: Whether both agents' motion trains the same curves.
        leave_one_out: Whether a recording leaves the statistics before it is redrawn. If not, all are redrawn
            from the same statistics, and a class that empties is dropped.
        rest: The class of stillness and silence, or `NO_REST`.
        tempering: What a step's motion counts for; less than 1 where neighbouring steps repeat each other.
        via_rest: Whether the agent always rests between two different actions.
        n_past: How many features describe earlier steps, and so are given, not explained.
        word_noise: The share of stray words in every class; None leaves equation 11 as it is.
        learn_durations, learn_silence, learn_lags: Whether each class has its own law of lengths, share of
            silent steps, and lags.
    """

    n_classes: int
    n_words: int
    shortest: int
    longest: int
    max_lag: int
    speaks: tuple[bool, ...]
    kernel_width: float
    noise: float | None
    word_prior: float
    transition_prior: float
    coupling_prior: float
    coupled: bool = True
    pooled_motion: bool = False
    leave_one_out: bool = True
    rest: int = NO_REST
    tempering: tuple[float, ...] = (1.0, 1.0)
    via_rest: tuple[bool, ...] = (False, False)
    n_past: tuple[int, ...] = (0, 0)
    word_noise: float | None = None
    learn_durations: bool = False
    learn_silence: bool = False
    learn_lags: bool = False
