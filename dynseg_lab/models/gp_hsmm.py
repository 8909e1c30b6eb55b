"""GP-HSMM for one agent."""

from typing import Any

from dynseg_lab.inputs.agent_data import AgentData, one_agent
from dynseg_lab.interaction.curves import ClassCurve
from dynseg_lab.models.gp.base import BaseGPHSMM


class GPHSMM(BaseGPHSMM):
    """Cuts recordings into segments whose classes are shapes: Gaussian processes over the step in a segment.

    `fit` takes a Recording, an array, a DataFrame, an `Agent` (which may have words), or a list of them.
    A parameter left at None is taken from the data. Lengths count frames.

    Args:
        n_classes: The most classes to use, rest included.
        min_length, max_length: The range of a segment's length. A recording's end may cut its last one short.
        preset: "paper" gives the published model: a random start, positions, fixed noise, no durations.
        level: "phases" of a cycle, or "bouts" of many cycles. None looks for distinct actions, then chooses.
        start: "informed" clusters a first cut of the data; "random" is the paper's.
        features: "positions", "velocities", or "dynamics": positions given the steps before them.
        n_components: Principal components to keep. By default 8 for video, and up to 16 channels as they are.
        stride: Frames that are averaged into one step of the model.
        kernel_width: The width of the GP's kernel, in frames.
        noise: The noise variance of a standardised feature. By default each class learns its covariance.
        word_prior, transition_prior: φ and λ of equations 11 and 19.
        n_sweeps: Gibbs sweeps per restart.
        n_restarts: Chains to run; the likeliest is kept. Two agents who agree in the first need no more.
        n_jobs: joblib workers for the restarts. They do not change the result.

    Attributes:
        segmentations_: A `Segmentation` per recording.
        n_classes_, class_names_, rest_class_: The classes in use, in words, and that of rest (or None).
        min_length_, max_length_, stride_, kernel_width_, features_: The values that were used.
        level_: "actions", "phases" or "bouts".
        held_out_gain_: Nats per frame that the classes gain over one class on unseen motion.
        history_: The kept chain, sweep by sweep.
        restart_scores_: Each chain's log-likelihood per step.
        cancelled_, notes_: Whether the fit was cut short, and how far to believe it.

    Example:
        >>> games = dl.datasets.simulate_flag_games()
        >>> model = GPHSMM(n_classes=5).fit([game["performer"].motion for game in games])
        >>> sorted(model.class_names_)[:3]
        ['red_y falls by 1', 'red_y rises by 1', 'rest']
    """

    kind = "GPHSMM"

    def __init__(
        self,
        n_classes: int | None = None,
        *,
        min_length: int | None = None,
        max_length: int | None = None,
        preset: str = "default",
        level: str | None = None,
        start: str | None = None,
        features: str | None = None,
        n_components: int | None = None,
        stride: int | None = None,
        kernel_width: float | None = None,
        noise: float | None = None,
        word_prior: float = 0.05,
        transition_prior: float = 0.1,
        n_sweeps: int = 10,
        n_restarts: int = 3,
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self._store(locals())

    @property
    def features_(self) -> str | None:
        """One of "positions", "velocities" or "dynamics"; None for an agent without motion."""
        self._check_fitted()
        return self.encoders_[0].features

    @property
    def channels_(self) -> tuple[str, ...]:
        """The names that new data is matched by; empty if the channels had none."""
        self._check_fitted()
        return projection.channels if (projection := self.encoders_[0].projection) else ()

    def class_curves(self) -> dict[int, ClassCurve]:
        """Each class's mean curve and band, in the data's units."""
        return self._curves(0)

    def _agents(self, data: Any, *, fitted: bool) -> list[AgentData]:
        return [one_agent(data)]
