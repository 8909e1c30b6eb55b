"""Lesson 07: reading a command, summing out the lag, and a rule table that the model has to find."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import softmax

from dynseg_lab.core.errors import InputError
from dynseg_lab.course.checking import Hint, exercise, expect_shape, is_close
from dynseg_lab.datasets.flag_game import flag_rules, simulate_flag_games
from dynseg_lab.datasets.flag_game_score import score_flag_fit
from dynseg_lab.models.coupled import CoupledGPHSMM


@exercise(mistake=lambda theta, words: theta[:, words].sum(axis=1) / theta[:, words].sum())
def exercise_1(which_class: Callable[..., Any]) -> str:
    theta = np.array([[0.5, 0.05, 0.4, 0.05], [0.45, 0.05, 0.05, 0.45], [0.1, 0.4, 0.3, 0.2]])
    for words in ([0, 2], [1], [0, 3, 3]):
        answer = expect_shape(which_class(theta.copy(), list(words)), (3,))
        chosen = theta[:, words]
        if is_close(answer, softmax(np.log(chosen).sum(axis=1))):
            continue
        if is_close(answer, chosen.prod(axis=1)):
            raise Hint("Those are the likelihoods of equation 10. Make them sum to 1 over the classes.")
        if is_close(answer, chosen.sum(axis=1) / chosen.sum()):
            raise Hint(
                "You added the words' probabilities. A class has to explain every word: multiply them."
            )
        raise Hint("theta[:, words] has a row for each class. Multiply along it, then normalise.")
    return "Right. The order of the words never came into it, so “up red” works as well as “red up”."


@exercise(mistake=lambda coupling, partner, t, p_lag: coupling[partner[t]])
def exercise_2(coupling_term: Callable[..., Any]) -> str:
    coupling = np.array([[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0.05, 0.15, 0.8]])
    partner, p_lag, t = np.array([0, 0, 1, 1, 1, 0, 2, 2, 0]), np.array([0.4, 0.25, 0.2, 0.1, 0.05]), 5
    answer, seen = (
        expect_shape(coupling_term(coupling.copy(), partner.copy(), t, p_lag.copy()), (3,)),
        partner[3:8],
    )
    slips = {
        "That reads the partner at t alone. Average over every t + d, with the weights p_lag.": coupling[
            partner[t]
        ],
        "You read the partner at t − d. Entry 0 of p_lag is for d = −D, the earliest.": p_lag[::-1]
        @ coupling[seen],
        "The partner's class picks a row of the coupling, not a column.": coupling[:, seen] @ p_lag,
    }
    for hint, wrong in slips.items():
        if is_close(answer, wrong):
            raise Hint(hint)
    if not is_close(answer, p_lag @ coupling[seen]):
        raise Hint("With D = len(p_lag) // 2, the partner's classes in reach are partner[t - D : t + D + 1].")
    return "Right. It needs neither the length nor the previous class, so it is computed once for each t."


@exercise(mistake=flag_rules("opposite"))
def exercise_3(rules: Any) -> str:
    if not isinstance(rules, Mapping):
        raise Hint('Give a dict from commands to movements, such as {"red up": "white up", ...}.')
    try:
        games = simulate_flag_games(rules=rules)
    except InputError as error:
        raise Hint(str(error)) from error
    for command, movement in games[0].rules.items():
        if shared := set(command.split()) & set(movement.split()):
            raise Hint(f"“{command}” leads to {movement}, so the word “{min(shared)}” is still obeyed.")
    score = score_flag_fit(CoupledGPHSMM(9).fit(games), games)
    return (
        f"Right. A model that has just watched four such games answers {score.answers:.0%} of the commands "
        "correctly. It never knew what the words meant, so it has nothing to unlearn."
    )
