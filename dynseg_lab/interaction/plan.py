"""From the user's parameters and a survey of the data to everything that a chain needs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.interaction.counts import tally
from dynseg_lab.interaction.encoding import Encoder, Track
from dynseg_lab.interaction.gibbs import Corpus, in_blocks
from dynseg_lab.interaction.motion import USUAL_NOISE, likeliest_width
from dynseg_lab.interaction.roles import Role
from dynseg_lab.interaction.settings import Settings
from dynseg_lab.interaction.spans import Cuts, block_edges
from dynseg_lab.interaction.start import NO_REST, Grouping, completed, group_pieces, random_cuts
from dynseg_lab.interaction.survey import Hints, Survey, same_channels
from dynseg_lab.interaction.utterances import slip_rate

MOST_STEPS, MOST_LAG_STEPS = 400, 2000
MOST_TABLE_BYTES = 2_000_000_000
# Longer segments gain nothing from more steps than this, and each step costs time at every frame.
_ENOUGH_STEPS = 48
_LEAST_NOISE, _LEAST_FRAMES = 1e-3, 4


@dataclass(frozen=True, eq=False)
class Plan:
    """The encoded data, the settings and the starts.

    Attributes:
        step_edges: The frame at which each step opens, in the recordings laid end to end.
        lengths: The shortest and longest segment, in frames.
    """

    settings: Settings
    encoders: list[Encoder]
    tracks: list[Track]
    corpus: Corpus
    speaks: list[bool]
    step_edges: Ints
    grouping: Grouping
    first_start: list[Cuts]
    random_start: bool
    lengths: tuple[int, int]

    def start(self, restart: int, rng: np.random.Generator) -> list[Cuts]:
        """The cut of a tree of the pieces; or random centres, for restarts that no regrouping sets apart."""
        settings, bounds = self.settings, self.corpus.bounds
        if self.random_start:
            lengths = settings.shortest, settings.longest
            return [random_cuts(bounds, *lengths, settings.n_classes, rng) for _ in self.tracks]
        varies = any(pieces.style in ("bursts", "windows") for pieces in self.grouping.pieces)
        if restart < (3 if settings.coupled else 1) or not varies:
            return self.first_start
        cuts = self.grouping.cuts(self.step_edges, bounds, settings, rng)
        return completed(cuts, self.tracks, self.speaks, settings)


def make_plan(roles: list[Role], surveys: list[Survey], hints: Hints, parameters: dict[str, Any]) -> Plan:
    paper = parameters["preset"] == "paper"
    random_start = (parameters["start"] or ("random" if paper else "informed")) == "random"
    if parameters["noise"] and not hints.features:  # Dynamics lie in the covariance, which this fixes.
        hints = replace(hints, features="positions")
    grouping = group_pieces(roles, surveys, parameters["n_classes"], hints)
    if not paper:
        surveys = [replace(survey, pieces=own) for survey, own in zip(surveys, grouping.pieces, strict=True)]
    lengths, stride = _time_scale(roles[0], surveys, parameters)
    span = min(lengths[1], max(2 * lengths[0], *(survey.pieces.longest for survey in surveys)))
    shortest, longest = -(-lengths[0] // stride), lengths[1] // stride
    if not shortest <= longest <= MOST_STEPS:
        raise InputError(
            f"Lengths of {lengths[0]} to {lengths[1]} frames with stride={stride} give {shortest} to "
            f"{longest} steps. A rising range of at most {MOST_STEPS} steps is needed: change the stride or "
            "the lengths."
        )
    n_classes = grouping.n_classes
    if parameters["n_classes"]:
        n_classes = parameters["n_classes"] if random_start else min(n_classes, parameters["n_classes"])
    encoders = [_encoder(survey, role, stride, hints) for survey, role in zip(surveys, roles, strict=True)]
    tracks = [encoder.encode(role, stride) for encoder, role in zip(encoders, roles, strict=True)]
    settings = Settings(
        n_classes=n_classes,
        n_words=max(len(e.phrasing.vocabulary) if e.phrasing else 0 for e in encoders),
        stride=stride,
        shortest=shortest,
        longest=longest,
        max_lag=_max_lag(surveys, parameters, span, stride) if len(roles) > 1 else 0,
        rest=NO_REST if random_start else grouping.rest,
        paper=paper,
        coupled=len(roles) > 1 and bool(parameters["coupling"]),
        kernel_width=(parameters["kernel_width"] or 0) / stride,
        noise=parameters["noise"] or (USUAL_NOISE if paper else None),
        floors=(_LEAST_NOISE,) * len(roles),
        weights=tuple(1.0 if paper else _weight(survey, stride) for survey in surveys),
        pooled_motion=paper and len(roles) > 1 and same_channels(roles),
        slips=None,
        word_prior=parameters.get("word_prior", 0.05),
        transition_prior=parameters["transition_prior"],
        coupling_prior=parameters.get("coupling_prior", 0.1),
        n_past=tuple(encoder.n_past for encoder in encoders),
    )
    check_tables(roles[0], n_classes, longest, stride)
    corpus = in_blocks(tracks, one_by_one=paper)
    speaks, edges = [e.phrasing is not None for e in encoders], block_edges(roles[0].bounds, stride)
    start = grouping.cuts(edges, corpus.bounds, settings, None)
    counts = [tally(track, cuts, settings) for track, cuts in zip(tracks, start, strict=True)]
    moments = [(own.steps, own.sums, own.squares) for own in counts if own.sums.shape[2]]
    if moments and not settings.kernel_width:
        settings = replace(
            settings, kernel_width=likeliest_width(moments, span / stride, min(settings.floors))
        )
    if not (paper or random_start):
        settings = replace(settings, slips=slip_rate(np.sum([own.words for own in counts], axis=0)))
    if not random_start:
        start = completed(start, tracks, speaks, settings)
    return Plan(settings, encoders, tracks, corpus, speaks, edges, grouping, start, random_start, lengths)


def check_lengths(role: Role, min_length: int) -> None:
    """Refuse a recording that is shorter than one segment."""
    shortest = int(np.argmin(role.n_frames))
    if role.n_frames[shortest] < min_length:
        raise InputError(
            f"{role.titles[shortest]} has {role.n_frames[shortest]} frames, fewer than one segment, which "
            f"needs {min_length}. Give a longer one, shaped (frames, channels), or a smaller min_length."
        )


def check_tables(role: Role, n_classes: int, longest: int, stride: int) -> None:
    """Refuse a recording whose table of segment scores would not fit in memory. `longest` counts steps."""
    index = int(np.argmax(role.n_frames))
    size = 8 * int(role.n_frames[index]) // stride * n_classes * longest
    if size > MOST_TABLE_BYTES:
        raise InputError(
            f"{role.titles[index]} has {role.n_frames[index]:,} frames. With {n_classes} classes of up to "
            f"{longest} steps that takes {size / 1e9:.1f} GB, and the limit is {MOST_TABLE_BYTES / 1e9:g} "
            "GB. Cut it into shorter recordings, or raise stride."
        )


def check_request(role: Role, parameters: dict[str, Any]) -> None:
    """Refuse what the parameters alone rule out, before the data is looked at."""
    least, most = parameters["min_length"], parameters["max_length"]
    check_lengths(role, least or min(_LEAST_FRAMES, most or _LEAST_FRAMES))
    if most:
        stride = parameters["stride"] or -(-most // _ENOUGH_STEPS)
        check_tables(role, parameters["n_classes"] or 1, min(most // stride, MOST_STEPS), stride)


def _time_scale(role: Role, surveys: list[Survey], parameters: dict[str, Any]) -> tuple[tuple[int, int], int]:
    """The range of lengths, in frames, and the stride."""
    least, most = parameters["min_length"], parameters["max_length"]
    shortest = min(survey.pieces.shortest for survey in surveys)
    longest = max(survey.pieces.longest for survey in surveys)
    shortest = least or max(1, min(shortest, (most or longest) // 2, int(role.n_frames.min())))
    longest = max(longest, 2 * shortest)
    if parameters["stride"]:
        return (shortest, most or longest), parameters["stride"]
    # A generous max_length must not coarsen the steps: they follow the actions that are really there.
    stride = -(
        -min(most or longest, longest) // (MOST_STEPS if parameters["preset"] == "paper" else _ENOUGH_STEPS)
    )
    longest = min(most or longest, MOST_STEPS * stride)
    stride = next(s for s in range(stride, 0, -1) if longest // s * s >= shortest)
    return (shortest, longest), stride


def _encoder(survey: Survey, role: Role, stride: int, hints: Hints) -> Encoder:
    by_dynamics = hints.features == "dynamics" if hints.features else survey.pieces.style == "windows"
    return survey.encoder.with_memory(role, stride) if by_dynamics and role.motions else survey.encoder


def _weight(survey: Survey, stride: int) -> float:
    """The share of a step's error that is new, and so what its log density should count for."""
    smoothed = stride / max(stride, 2.5 * survey.encoder.smoothing)
    return min(smoothed, survey.pieces.weight)


def _max_lag(surveys: list[Survey], parameters: dict[str, Any], max_length: int, stride: int) -> int:
    """In steps. By default, a little more than the usual time from one action to the same agent's next."""
    frames = parameters["max_lag"]
    if frames is None:
        cycles = [np.median(np.diff(s.pieces.starts)) for s in surveys if len(s.pieces.starts) > 1]
        usual = (
            max_length if parameters["preset"] == "paper" else max(max_length, 1.25 * max(cycles, default=0))
        )
        frames = min(usual, 8 * max_length, MOST_LAG_STEPS * stride)
    if frames // stride > MOST_LAG_STEPS:
        raise InputError(f"max_lag is {frames:,} frames; the limit is {MOST_LAG_STEPS * stride:,}.")
    return int(frames // stride)
