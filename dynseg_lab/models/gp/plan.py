"""From the data and the options to all that the sampler needs: encoders, a start and hyperparameters."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Stages
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import block_edges, split_longer
from dynseg_lab.features.agent_encoder import (
    AgentEncoder,
    Observations,
    learn_projection,
    same_channels,
    same_units,
)
from dynseg_lab.features.cleaning import clean
from dynseg_lab.features.smoothing import best_width
from dynseg_lab.inputs.agent_data import AgentData
from dynseg_lab.interaction.hyperparameters import NO_REST, Hyperparameters
from dynseg_lab.interaction.motion import likeliest_width
from dynseg_lab.interaction.statistics import tally
from dynseg_lab.interaction.words import word_noise
from dynseg_lab.models.gp.parameters import MOST_LAG_STEPS, MOST_STEPS, Options, check_tables
from dynseg_lab.search.actions.gestures import GESTURES
from dynseg_lab.search.actions.reading import find_movements, is_steady_cycle, with_speech, without_idle_words
from dynseg_lab.search.actions.start import REST, Start, propose_starts
from dynseg_lab.search.actions.utterances import learn_phrasings
from dynseg_lab.search.candidates import Problem


@dataclass(frozen=True, eq=False)
class Plan:
    """Each list has an entry per agent.

    Attributes:
        segments, starts: The proposed segments in steps, and as they were proposed.
        lengths: The shortest and longest segment, in frames.
    """

    encoders: list[AgentEncoder]
    seen: list[Observations]
    segments: list[Segmentation]
    starts: list[Start]
    given: Hyperparameters
    stride: int
    lengths: tuple[int, int]


def prepare(
    agents: list[AgentData], options: Options
) -> tuple[list[AgentData], list[AgentEncoder], list[str]]:
    """The cleaned data, its encoders for standardised positions and utterances, and notes on the cleaning."""
    cleaned, encoders, notes = [], [], []
    has_rate = all(motion.has_rate for agent in agents for motion in agent.motions)
    for agent, phrasing in zip(agents, learn_phrasings(agents), strict=True):
        if not agent.motions and phrasing is None:
            raise InputError(
                f"{agent.name} has no motion, and no words within the recordings' time range. Give either or "
                "both, with the words' times in seconds."
            )
        cleaning, motions = None, agent.motions
        if options.clean and motions and not motions[0].image_shape:
            cleaning, motions, done = clean(motions)
            notes += [f"{agent.name}: {note}" if len(agents) > 1 else note for note in done]
        projection = learn_projection(motions, options.n_components) if motions else None
        scale = np.ones(len(projection.basis) if projection else 0)
        cleaned.append(replace(agent, motions=motions))
        encoders.append(
            AgentEncoder(agent.name, agent.fps, has_rate, projection, phrasing, scale, cleaning=cleaning)
        )
    if same_channels(encoders) and (options.pooled_motion or same_units(encoders)):
        projection = learn_projection(cleaned[0].motions + cleaned[1].motions, options.n_components)
        encoders = [
            replace(own, projection=projection, scale=np.ones(len(projection.basis))) for own in encoders
        ]
    if not same_channels(encoders):
        encoders = list(map(AgentEncoder.without_constants, encoders, cleaned))
    return cleaned, encoders, notes


def propose(agents: list[AgentData], encoders: list[AgentEncoder], options: Options, stages: Stages) -> Plan:
    """The initial segments, and the features and time scale that suit them."""
    alike, limits = same_channels(encoders), (options.min_length, options.max_length)
    problems = [
        problem_of(*own, *limits) if own[0].motions else None for own in zip(agents, encoders, strict=True)
    ]
    said = [len(e.phrasing.utterances(a).starts) for a, e in zip(agents, encoders, strict=True) if e.phrasing]
    by_velocity, unbroken = (
        options.features == "velocities",
        bool(options.level or options.features == "dynamics"),
    )
    movements = stages.run(
        "Looking for distinct actions",
        (options.n_components, options.pooled_motion, options.clean, limits, by_velocity, unbroken),
        lambda: find_movements(
            [None if unbroken else own for own in problems],
            max(said, default=0),
            by_velocity=by_velocity,
            alike=alike,
        ),
    )
    if len(agents) == 1 and not (options.n_classes or said) and problems[0] and movements[0]:
        movements = [None if is_steady_cycle(problems[0], movements[0]) else movements[0]]
    encoders = without_idle_words(agents, encoders, movements, options.n_classes)
    actions = list(map(with_speech, agents, encoders, movements))
    starts = stages.run(
        "Finding the classes",
        (options.n_classes, options.level),
        lambda: propose_starts(
            problems, actions, agents[0].bounds, options.n_classes, options.level, alike=alike
        ),
    )
    return _plan(agents, encoders, starts, options)


def problem_of(
    agent: AgentData, encoder: AgentEncoder, shortest: int | None = None, longest: int | None = None
) -> Problem:
    sequences, video = (
        np.split(encoder.positions(agent), agent.bounds[1:-1]),
        bool(agent.motions[0].image_shape),
    )
    return Problem(sequences, None, shortest, longest, most_lags=1 if video else None, video=video)


def _plan(
    agents: list[AgentData], encoders: list[AgentEncoder], starts: list[Start], options: Options
) -> Plan:
    lengths, stride = _time_scale(agents[0], starts, options)
    shortest, longest = -(-lengths[0] // stride), lengths[1] // stride
    if not shortest <= longest <= MOST_STEPS:
        raise InputError(
            f"Lengths of {lengths[0]} to {lengths[1]} frames with stride={stride} give {shortest} to "
            f"{longest} steps. A rising range of at most {MOST_STEPS} steps is needed: change the stride or "
            "the lengths."
        )
    informed, n_classes = options.start != "random", 1 + max(int(own.segments.labels.max()) for own in starts)
    if options.n_classes:
        n_classes = min(n_classes, options.n_classes) if informed else options.n_classes
    check_tables(agents[0], n_classes, longest, stride)
    encoders = [_with_features(*own, options, stride) for own in zip(agents, encoders, starts, strict=True)]
    seen = [encoder.encode(agent, stride) for agent, encoder in zip(agents, encoders, strict=True)]
    span = min(lengths[1], max(2 * lengths[0], *(own.longest for own in starts)))
    given = Hyperparameters(
        n_classes=n_classes,
        n_words=max(own.phrasing.n_tokens if own.phrasing else 0 for own in encoders),
        shortest=shortest,
        longest=longest,
        max_lag=_max_lag(starts, options, span, stride) if len(agents) > 1 else 0,
        speaks=tuple(own.phrasing is not None for own in encoders),
        kernel_width=(options.kernel_width or 0) / stride,
        noise=options.noise,
        word_prior=options.word_prior,
        transition_prior=options.transition_prior,
        coupling_prior=options.coupling_prior,
        coupled=bool(options.coupling),
        pooled_motion=options.pooled_motion and same_channels(encoders),
        leave_one_out=options.leave_one_out,
        rest=REST if any(own.has_rest for own in starts) and informed else NO_REST,
        n_past=tuple(own.n_past for own in encoders),
    )
    edges = block_edges(agents[0].bounds, stride)
    start = [_in_steps(own, edges, stride, given) for own in starts]
    statistics = [tally(*own, given) for own in zip(seen, start, strict=True)]
    moments = [(own.steps, own.sums, own.squares) for own in statistics if own.sums.shape[2]]
    if moments and not given.kernel_width:
        given = replace(given, kernel_width=likeliest_width(moments, span / stride))
    if options.learn_more:
        words = np.sum([own.words for own in statistics], axis=0)
        sizes = np.sum([own.steps[:, 0] for own in statistics], axis=0)
        given = replace(
            given,
            tempering=tuple(_tempering(*own, stride) for own in zip(encoders, starts, strict=True)),
            via_rest=tuple(own.proposer == GESTURES for own in starts),
            word_noise=word_noise(words, sizes) if informed else None,
            learn_durations=True,
            learn_silence=True,
            learn_lags=True,
        )
    return Plan(encoders, seen, start, starts, given, stride, lengths)


def _time_scale(agent: AgentData, starts: list[Start], options: Options) -> tuple[tuple[int, int], int]:
    """The range of lengths, in frames, and the stride."""
    least, most = options.min_length, options.max_length
    shortest, longest = min(own.shortest for own in starts), max(own.longest for own in starts)
    shortest = least or max(1, min(shortest, (most or longest) // 2, int(agent.n_frames.min())))
    longest = max(longest, 2 * shortest)
    if options.stride:
        return (shortest, most or longest), options.stride
    # A generous max_length must not coarsen the steps: they follow the actions that are really there.
    stride = -(-min(most or longest, longest) // options.enough_steps)
    stride = max(
        stride, *(own.found.stride if own.features == "dynamics" and own.found else 1 for own in starts)
    )
    longest = min(most or longest, MOST_STEPS * stride)
    stride = next(s for s in range(stride, 0, -1) if longest // s * s >= shortest)
    return (shortest, longest), stride


def _with_features(
    agent: AgentData, encoder: AgentEncoder, start: Start, options: Options, stride: int
) -> AgentEncoder:
    # Dynamics lie in the covariance, which a given noise fixes.
    features = options.features or ("positions" if options.noise and start.found else start.features)
    encoder = replace(encoder, centred=bool(options.clean and start.found and start.found.centred))
    if agent.motions and features == "velocities":
        return encoder.by_velocities(
            agent, start.smoothing or best_width(encoder.positions(agent), agent.bounds)
        )
    return encoder.by_dynamics(agent, stride) if agent.motions and features == "dynamics" else encoder


def _tempering(encoder: AgentEncoder, start: Start, stride: int) -> float:
    """The share of a step's error that is new, and so what its log density should count for."""
    return float(stride / max(stride, 2.5 * encoder.smoothing, start.redundancy))


def _in_steps(start: Start, edges: Ints, stride: int, given: Hyperparameters) -> Segmentation:
    """Step i opens at frame `edges[i]`. With too few classes to go round, the last is shared."""
    stops, firsts = np.unique(
        np.searchsorted((edges[:-1] + edges[1:] - 1) / 2, start.segments.stops), return_index=True
    )
    labels = np.minimum(start.segments.labels[firsts], given.n_classes - 1)
    longest = given.longest
    if start.found:  # A run holds several segments, and they need room to grow.
        usual = max(min(longest, start.longest // stride), given.shortest)
        longest = usual - (usual - given.shortest) // 3
    return split_longer(Segmentation(stops[stops > 0], labels[stops > 0]), longest)


def _max_lag(starts: list[Start], options: Options, span: int, stride: int) -> int:
    """In steps. By default, a little more than the usual time from one action to the same agent's next."""
    frames = options.max_lag
    if frames is None:
        onsets = [own.segments.starts[(own.segments.labels != REST) | (not own.has_rest)] for own in starts]
        cycle = max((np.median(np.diff(own)) for own in onsets if len(own) > 1), default=0)
        frames = int(min(max(span, 1.25 * cycle * options.learn_more), 8 * span, MOST_LAG_STEPS * stride))
    if frames // stride > MOST_LAG_STEPS:
        raise InputError(f"max_lag is {frames:,} frames; the limit is {MOST_LAG_STEPS * stride:,}.")
    return frames // stride
