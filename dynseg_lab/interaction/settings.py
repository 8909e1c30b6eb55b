"""The model's settings once every default has been taken from the data. Lengths count steps."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """What stays fixed during a fit.

    Attributes:
        stride: Frames per step.
        rest: The class of stillness and silence, or −1.
        paper: Whether to follow the paper to the letter.
        noise: A fixed variance, or None to learn a covariance per class.
        floors: For each agent, the least noise variance.
        weights: For each agent, what a step's motion counts for; less than 1 where smoothing repeats it.
        pooled_motion: Whether both agents' motion trains the same curves.
        slips: The share of stray words in every class; None leaves equation 11 as it is.
        n_past: For each agent, how many features describe earlier steps, and so are given, not explained.
    """

    n_classes: int
    n_words: int
    stride: int
    shortest: int
    longest: int
    max_lag: int
    rest: int
    paper: bool
    coupled: bool
    kernel_width: float
    noise: float | None
    floors: tuple[float, ...]
    weights: tuple[float, ...]
    pooled_motion: bool
    slips: float | None
    word_prior: float
    transition_prior: float
    coupling_prior: float
    n_past: tuple[int, ...] = (0, 0)
