"""Lesson 07: reading a command, summing out the lag, and a rule table that the model has to find."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import softmax

from dynseg_lab.core.errors import InputError
from dynseg_lab.course.checking import Hint, compare, exercise
from dynseg_lab.datasets.flag_game import flag_rules, simulate_flag_games
from dynseg_lab.datasets.flag_game_score import score_flag_fit
from dynseg_lab.models.coupled import CoupledGPHSMM


@exercise(mistake=lambda theta, words: theta[:, words].sum(axis=1) / theta[:, words].sum())
def exercise_1(which_class: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        theta = rng.dirichlet(np.full(4 + number // 8, 2.0), 3 + number // 10)
        return theta, rng.integers(theta.shape[1], size=1 + (number + 1) % 4).tolist()

    def chances(theta: Any, words: list[int]) -> Any:
        return softmax(np.log(theta[:, words]).sum(axis=1))

    slips = {
        "Those are the likelihoods of equation 10. Make them sum to 1 over the classes.": (
            lambda theta, words: theta[:, words].prod(axis=1)
        ),
        "You added the words' probabilities. A class has to explain every word: multiply them.": (
            lambda theta, words: theta[:, words].sum(axis=1) / theta[:, words].sum()
        ),
        "A word that is heard twice counts twice.": lambda theta, words: chances(theta, list(set(words))),
    }
    advice = "theta[:, words] has a row for each class. Multiply along it, then normalise."
    compare(which_class, chances, draw, advice, slips)
    return "Right. The order of the words never came into it, so “up red” works as well as “red up”."


@exercise(mistake=lambda coupling, partner, t, p_lag: coupling[partner[t]])
def exercise_2(coupling_term: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        size, reach = 3 + number // 14, int(rng.integers(1, 5))
        coupling, partner = rng.dirichlet(np.ones(size), size), rng.integers(size, size=16)
        return coupling, partner, int(rng.integers(5, 11)), rng.dirichlet(np.ones(2 * reach + 1))

    def term(coupling: Any, partner: Any, t: int, p_lag: Any) -> Any:
        reach = len(p_lag) // 2
        return p_lag @ coupling[partner[t - reach : t + reach + 1]]

    slips = {
        "That reads the partner at t alone. Average over every t + d, with the weights p_lag.": (
            lambda coupling, partner, t, p_lag: coupling[partner[t]]
        ),
        "You read the partner at t − d. Entry 0 of p_lag is for d = −D, the earliest.": (
            lambda coupling, partner, t, p_lag: term(coupling, partner, t, p_lag[::-1])
        ),
        "The partner's class picks a row of the coupling, not a column.": (
            lambda coupling, *rest: term(coupling.T, *rest)
        ),
    }
    advice = "With D = len(p_lag) // 2, the partner's classes in reach are partner[t - D : t + D + 1]."
    compare(coupling_term, term, draw, advice, slips)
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
