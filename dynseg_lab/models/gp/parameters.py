"""The estimators' parameters: their checks, and the preset as plain options."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from dynseg_lab.core.errors import InputError, check_choice, check_count, check_number
from dynseg_lab.inputs.agent_data import AgentData
from dynseg_lab.interaction.motion import USUAL_NOISE
from dynseg_lab.search.candidates import LEVELS

MOST_CLASSES, MOST_COMPONENTS, MOST_RESTARTS, MOST_SWEEPS = 200, 64, 1000, 100_000
MOST_STEPS, MOST_LAG_STEPS = 400, 2000
MOST_TABLE_BYTES = 2_000_000_000
# Longer segments gain nothing from more steps than this, and each step costs time at every frame.
_ENOUGH_STEPS = 48
_LEAST_FRAMES = 4


@dataclass(frozen=True)
class Options:
    """The parameters of `GPHSMM` and `CoupledGPHSMM`, with the preset spelled out.

    Attributes:
        enough_steps: The steps of a long action, above which frames are averaged.
        clean: Whether to mend the channels, and to take off each recording's mean where that helps.
        learn_more: Whether to learn what the paper fixes or leaves out: see `Hyperparameters`.
        keep_draw: Whether the answer is the last draw, and not the best segmentation.
    """

    n_classes: int | None
    min_length: int | None
    max_length: int | None
    features: str | None
    n_components: int | None
    stride: int | None
    kernel_width: float | None
    noise: float | None
    word_prior: float
    transition_prior: float
    n_sweeps: int
    n_restarts: int
    n_jobs: int | None
    random_state: int | None
    start: str | None
    level: str | None
    coupling: bool = False
    max_lag: int | None = None
    coupling_prior: float = 0.1
    enough_steps: int = _ENOUGH_STEPS
    pooled_motion: bool = False
    leave_one_out: bool = False
    clean: bool = True
    learn_more: bool = True
    keep_draw: bool = False


_PAPER = {"start": "random", "features": "positions", "noise": USUAL_NOISE, "enough_steps": MOST_STEPS}
_PAPER |= {
    "pooled_motion": True,
    "leave_one_out": True,
    "clean": False,
    "learn_more": False,
    "keep_draw": True,
}


def options_of(parameters: dict[str, Any]) -> Options:
    _check(parameters)
    options = dict(parameters)
    if options.pop("preset") == "paper":
        options |= {name: value for name, value in _PAPER.items() if options.get(name) is None}
    return Options(**options)


def check_lengths(agent: AgentData, min_length: int) -> None:
    """Refuse a recording that is shorter than one segment."""
    shortest = int(agent.n_frames.argmin())
    if agent.n_frames[shortest] < min_length:
        raise InputError(
            f"{agent.titles[shortest]} has {agent.n_frames[shortest]} frames, fewer than one segment, which "
            f"needs {min_length}. Give a longer one, shaped (frames, channels), or a smaller min_length."
        )


def check_tables(agent: AgentData, n_classes: int, longest: int, stride: int) -> None:
    """Refuse a recording whose table of segment scores would not fit in memory. `longest` counts steps."""
    index = int(agent.n_frames.argmax())
    size = 8 * int(agent.n_frames[index]) // stride * n_classes * longest
    if size > MOST_TABLE_BYTES:
        raise InputError(
            f"{agent.titles[index]} has {agent.n_frames[index]:,} frames. With {n_classes} classes of up to "
            f"{longest} steps that takes {size / 1e9:.1f} GB, and the limit is {MOST_TABLE_BYTES / 1e9:g} "
            "GB. Cut it into shorter recordings, or raise stride."
        )


def check_request(agent: AgentData, options: Options) -> None:
    """Refuse what the options alone rule out, before the data is looked at."""
    least, most = options.min_length, options.max_length
    check_lengths(agent, least or min(_LEAST_FRAMES, most or _LEAST_FRAMES))
    if most:
        stride = options.stride or -(-most // _ENOUGH_STEPS)
        check_tables(agent, options.n_classes or 1, min(most // stride, MOST_STEPS), stride)


def _check(given: dict[str, Any]) -> None:
    for name in ("n_classes", "min_length", "max_length", "stride", "n_components"):
        check_count(name, given[name], optional=True)
    check_number("n_classes", given["n_classes"], most=MOST_CLASSES, optional=True)
    check_number("n_components", given["n_components"], most=MOST_COMPONENTS, optional=True)
    check_count("n_sweeps", given["n_sweeps"], least=0)
    check_count("n_restarts", given["n_restarts"])
    check_number("n_sweeps × n_restarts", given["n_sweeps"] * given["n_restarts"], most=MOST_SWEEPS)
    check_number("n_restarts", given["n_restarts"], most=MOST_RESTARTS)
    check_count("random_state", given["random_state"], least=0, optional=True)
    check_count("max_lag", given.get("max_lag"), least=0, optional=True)
    check_number("kernel_width", given["kernel_width"], least=1e-3, optional=True)
    check_number("noise", given["noise"], least=1e-6, most=1e6, optional=True)
    for name in ("word_prior", "transition_prior", "coupling_prior"):
        check_number(name, given.get(name, 1), least=1e-9, most=1e9)
    check_choice("preset", given["preset"], ("default", "paper"))
    check_choice("level", given["level"], (None, *LEVELS))
    check_choice("start", given["start"], (None, "informed", "random"))
    check_choice("features", given["features"], (None, "positions", "velocities", "dynamics"))
    check_choice("coupling", given.get("coupling", True), (True, False))
    if given["n_jobs"] is not None and (not isinstance(given["n_jobs"], Integral) or not given["n_jobs"]):
        raise InputError(f"n_jobs must be a number of workers, or -1 for all; got {given['n_jobs']!r}.")
    if given["min_length"] and given["max_length"] and given["min_length"] > given["max_length"]:
        raise InputError(
            f"min_length ({given['min_length']}) is above max_length ({given['max_length']}). It must be "
            "at most that: lower min_length or raise max_length."
        )
