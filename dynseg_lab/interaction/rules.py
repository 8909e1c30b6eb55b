"""Which action answers which, read from a finished segmentation of both agents."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.interaction.gibbs import Chain
from dynseg_lab.interaction.spans import recording_of


@dataclass(frozen=True)
class Rule:
    """When agent number `agent` performs the class `action`, its partner follows with `response`.

    Attributes:
        probability: The share of those actions that got this response.
        lag: Seconds from the action's start to the response's.
        count: How often it happened.
    """

    agent: int
    action: int
    response: int
    probability: float
    lag: float
    count: int


@dataclass(frozen=True)
class Reply:
    """How the model takes some words.

    Attributes:
        action: The class that the words most likely are.
        response: The partner's likeliest answer to it; None if it never answered.
        probability, lag: Those of that rule.
    """

    action: int
    response: int | None
    probability: float
    lag: float


def find_rules(chain: Chain, onsets: Floats, step_seconds: float) -> list[Rule]:
    """Pair each action with the partner's that its likeliest lag points to. The earlier one leads.

    `onsets` is (2, C): the steps from the start of each class's segments to its true start.
    """
    cuts = chain.segments()
    starts = [own.starts + early[own.labels] for own, early in zip(cuts, onsets, strict=True)]
    pairs = set(_pairs(chain, 0)) | {(first, second) for second, first in _pairs(chain, 1)}
    by_classes = defaultdict(list)
    for first, second in sorted(pairs):
        by_classes[cuts[0].labels[first], cuts[1].labels[second]].append((first, second))
    # Too close to call, words lead and silent movement follows.
    doubt = chain.settings.longest / 10 * (chain.speaks[0] - chain.speaks[1])
    rules = []
    for classes, found in by_classes.items():
        segments = np.array(found).T
        lags = starts[1][segments[1]] - starts[0][segments[0]]
        # Two agents may take turns with the same two classes, or start together and differ by chance.
        together = np.ptp(lags) <= np.median(cuts[0].lengths[segments[0]])
        leaders = np.full(len(lags), lags.mean() < -doubt) if together else lags < 0
        for leader in np.unique(leaders).astype(int).tolist():
            chosen = leaders == leader
            count = len(np.unique(segments[leader, chosen]))
            probability = count / np.count_nonzero(cuts[leader].labels == classes[leader])
            lag = max(_midmean(lags[chosen]) * (-1) ** leader, 0.0) * step_seconds
            rules.append(
                Rule(leader, int(classes[leader]), int(classes[1 - leader]), probability, lag, count)
            )
    return sorted(rules, key=lambda rule: (rule.agent, rule.action, -rule.probability, rule.response))


def _pairs(chain: Chain, agent: int) -> list[tuple[int, int]]:
    """(own segment, partner's segment) wherever neither rests and the own class depends on the partner."""
    views, bounds, rest = chain.views(agent), chain.corpus.bounds, chain.settings.rest
    own, partner = chain.segments()[agent], chain.segments()[1 - agent]
    links, informative = chain.relink(agent, views, None), chain.coupling(agent, views)[1]
    recording = recording_of(own.stops - 1, bounds)
    steps = np.clip(own.stops - 1 + links.lags, bounds[recording], bounds[recording + 1] - 1)
    linked = np.flatnonzero((own.labels != rest) & (links.partners != rest) & informative[own.labels])
    return list(
        zip(linked.tolist(), np.searchsorted(partner.stops, steps[linked], "right").tolist(), strict=True)
    )


def _midmean(values: Floats) -> float:
    """The mean of the middle half: finer than one step, and deaf to stray pairs."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 4 : len(ordered) - len(ordered) // 4].mean())
