"""Which action answers which, read from the bouts of both agents and held against chance."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import bdtrc

from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.interaction.chance import (
    Bouts,
    evidence_by_window,
    lag_windows,
    log_ratio,
    neighbours,
    p_value,
    shuffle_test,
    widened,
)

SIGNIFICANCE = 0.025
_FEW_SHUFFLES, _MANY_SHUFFLES = 99, 999
# A response this usual needs no proof that it is commoner after its action than after others.
_NEARLY_ALWAYS = 0.75
# The level of that proof, which is strict because every pair of classes gets a try.
_SPECIFIC = 0.005
# An agent leads if it is ahead in this share of a rule's cases.
_LEADING = 0.8


@dataclass(frozen=True)
class Rule:
    """When agent number `agent` performs the class `action`, its partner follows with `response`.

    Attributes:
        count, out_of: The bouts of the action that got this response, and all of them.
        lag: Seconds from the action's start to the response's.
        together: Whether neither is reliably first.
        surprise: In bits, the evidence of this rule alone against responses that fall anywhere.
        p_value: The share of shuffled partners who, at any lag, show as much as the rules at this lag do.
    """

    agent: int
    action: int
    response: int
    count: int
    out_of: int
    lag: float
    together: bool
    surprise: float
    p_value: float

    @property
    def probability(self) -> float:
        return self.count / self.out_of


@dataclass(frozen=True)
class Reply:
    """How the model takes some words or a movement.

    Attributes:
        action: The class that they most likely are.
        response: The partner's likeliest answer to it; None if there is no rule.
        probability: That of the action times that of its rule.
        lag: The rule's, in seconds.
        candidates: The probability of each class that they may be, the likeliest first.
        unknown: The words that the model has never heard, and so passed over.
    """

    action: int
    response: int | None
    probability: float
    lag: float
    candidates: dict[int, float] = field(default_factory=dict, compare=False)
    unknown: tuple[str, ...] = field(default=(), compare=False)

    @property
    def ambiguous(self) -> bool:
        """Whether the action is less than twice as likely as all others together."""
        return self.candidates.get(self.action, 1.0) < 2 / 3


def find_rules(
    bouts: list[Bouts], alone: list[Bouts], speaks: tuple[bool, ...], fps: float
) -> tuple[list[Rule], float]:
    """The rules of the lag with most evidence, then of the next, while that beats the shuffled partners.

    Coupling draws two agents' segments towards each other, so the test has to be passed by those that each
    has `alone`. Also returns that test's p-value.
    """
    observed, null = shuffle_test(alone[0], alone[1], _FEW_SHUFFLES, 0)
    if null.max() >= observed and p_value(observed, null) < 4 * SIGNIFICANCE:  # A close call.
        observed, null = shuffle_test(alone[0], alone[1], _MANY_SHUFFLES, 0)
    overall = p_value(observed, null)
    if overall > SIGNIFICANCE or min(len(own.starts) for own in bouts) < 2:
        return [], overall
    first, second = bouts
    windows, (own, other, lags) = lag_windows(first, second), neighbours(first, second)
    # Each pair as its earlier and its later bout, numbered through both agents.
    ends = own, len(first.starts) + other
    earlier, later = np.where(lags >= 0, ends, ends[::-1])
    causes, effects = np.zeros((2, len(first.starts) + len(second.starts)), bool)
    cycle = first.n_frames.sum() / max(len(first.starts), len(second.starts))
    rules: list[Rule] = []
    free = np.ones(len(lags), bool)
    while True:
        evidence = evidence_by_window(first, second, (own[free], other[free], lags[free]), windows)
        chance, window = max(overall, p_value(evidence.max(), null)), windows[evidence.argmax()]
        if chance > SIGNIFICANCE:
            break
        met, known = [], {(rule.agent, rule.action, rule.response) for rule in rules}
        for cases in _pairs_of_classes(first.labels[own], second.labels[other], lags, free, window, cycle):
            rule = _rule(bouts, own[cases], other[cases], lags[cases], window, chance, speaks, fps)
            if (rule.agent, rule.action, rule.response) in known:
                continue
            met.append((rule, _is_specific(rule, bouts[rule.agent], bouts[1 - rule.agent])))
            causes[earlier[cases]] = effects[later[cases]] = True
            if rule.together:
                causes[later[cases]] = effects[earlier[cases]] = True
                free &= ~np.isin(earlier, [earlier[cases], later[cases]])
        # Once two rules show that the answer depends on the action, a majority is enough for the others.
        depends = sum(specific for _, specific in met) > 1
        rules += [
            rule
            for rule, specific in met
            if specific or (depends and rule.probability > 0.5 and rule.count > 2)
        ]
        # An action has one cause. And from an answer to the next question is only the cycle going round.
        free &= ~effects[later] & ~(effects[earlier] & causes[later]) & ~_inside(lags, window)
    return sorted(
        rules, key=lambda rule: (rule.agent, rule.action, -rule.probability, rule.response)
    ), overall


def _inside(lags: Floats, window: Floats) -> Bools:
    return (window[0] <= lags) & (lags < window[1])


def _pairs_of_classes(
    own: Ints, other: Ints, lags: Floats, free: Bools, window: Floats, cycle: float
) -> Iterator[Bools]:
    """The cases of each pair that meets in the window or just outside it, on its side of zero.

    Cases that are early or late by a small part of the time between bouts count too.
    """
    near = free & _inside(lags, widened(window))
    met = near & (_inside(lags, window) | (lags * window.sum() > 0))
    near |= free & (np.abs(lags - window.mean()) < cycle / 8)
    for i, j in sorted(set(zip(own[met], other[met], strict=True))):
        yield near & (own == i) & (other == j)


def _rule(
    bouts: list[Bouts],
    own: Ints,
    other: Ints,
    lags: Floats,
    window: Floats,
    chance: float,
    speaks: tuple[bool, ...],
    fps: float,
) -> Rule:
    ordered = np.sort(lags)
    # The mean of the middle half is finer than one step, and deaf to stray pairs.
    lag = float(ordered[len(lags) // 4 : len(lags) - len(lags) // 4].mean())
    together = np.mean(np.sign(lag) * lags > np.gcd(bouts[0].step, bouts[1].step) / 2) < _LEADING
    leader = int(lag < 0)
    if speaks[0] != speaks[1] and (together or abs(lag) < np.median(bouts[0].lengths[own]) / 5):
        leader = int(speaks[1])  # Too close to call, words lead and silent movement follows.
    elif together:
        leader = 0
    classes = int(bouts[0].labels[own[0]]), int(bouts[1].labels[other[0]])
    action, response = classes[leader], classes[1 - leader]
    count, out_of = min(len(set(own)), len(set(other))), int(bouts[leader].counts[action])
    width = max(np.ptp(window), np.ptp(lags)) / bouts[0].n_frames.sum()
    surprise = log_ratio(count, out_of, int(bouts[1 - leader].counts[response]), width) / np.log(2)
    return Rule(leader, action, response, count, out_of, abs(lag) / fps, bool(together), surprise, chance)


def _is_specific(rule: Rule, leader: Bouts, responder: Bouts) -> bool:
    """A partner who answers on time but at random has no rules, if there are actions to tell apart."""
    share = responder.counts[rule.response] / len(responder.labels)
    beyond_chance = bdtrc(rule.count - 1, rule.out_of, share) < _SPECIFIC
    return rule.count > 1 and (
        max(rule.probability, rule.out_of / len(leader.labels)) >= _NEARLY_ALWAYS or bool(beyond_chance)
    )
