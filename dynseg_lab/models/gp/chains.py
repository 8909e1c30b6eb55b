"""Running several chains of the sampler, and turning the best one into an answer."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

import joblib
import numpy as np

from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.segmentation import Segmentation, order_of_appearance
from dynseg_lab.interaction.agent import AgentModel
from dynseg_lab.interaction.gibbs import GibbsSampler, decode, random_segments
from dynseg_lab.interaction.hyperparameters import NO_REST, Hyperparameters
from dynseg_lab.models.gp.parameters import Options
from dynseg_lab.models.gp.plan import Plan
from dynseg_lab.search.actions.regrouping import agree, by_partner

Watcher = Callable[[list[Segmentation]], None]


@dataclass(frozen=True, eq=False)
class GibbsChain:
    """The start and the state after each sweep, with the log-likelihood per step of each sweep."""

    states: list[list[Segmentation]]
    log_likelihoods: list[float]

    @property
    def score(self) -> float:
        """The mean log-likelihood of the last few sweeps, which is steadier than the last alone."""
        return float(np.mean(self.log_likelihoods[1:][-3:] or [-np.inf]))


@dataclass(frozen=True, eq=False)
class Answer:
    """The final models and segments, in steps. Class c of the chain is now ``numbers[c]``."""

    given: Hyperparameters
    models: list[AgentModel]
    segments: list[Segmentation]
    numbers: Ints


def run_chains(
    plan: Plan, options: Options, watch: Watcher | None, cancel: threading.Event | None
) -> list[GibbsChain]:
    """Each restart has its own seed, so the result does not depend on the workers."""
    rngs, chains = np.random.default_rng(options.random_state).spawn(options.n_restarts), []
    if plan.given.coupled and options.start != "random":
        # The later chains are there to regroup by the partner, which is idle if the two agree already.
        chains.append(_run_chain(plan, options, 0, rngs[0], watch, cancel))
        if agree(GibbsSampler(plan.seen, chains[0].states[-1], plan.given)):
            return chains
    # A callback or an Event cannot cross to another process.
    require = None if watch is None and cancel is None else "sharedmem"
    parallel, run = (
        joblib.Parallel(options.n_jobs, prefer="threads", require=require),
        joblib.delayed(_run_chain),
    )
    return chains + parallel(
        run(plan, options, i, rngs[i], watch, cancel) for i in range(len(chains), len(rngs))
    )


def _run_chain(
    plan: Plan,
    options: Options,
    restart: int,
    rng: np.random.Generator,
    watch: Watcher | None,
    cancel: threading.Event | None,
) -> GibbsChain:
    informed, bounds = options.start != "random", plan.seen[0].bounds
    start = plan.segments if informed else [random_segments(bounds, plan.given, rng) for _ in plan.seen]
    sampler, chain = GibbsSampler(plan.seen, start, plan.given), GibbsChain([start], [np.nan])
    # Late enough for the boundaries to have settled, and early enough to settle again.
    regroupings = {3 * options.n_sweeps // 10, 6 * options.n_sweeps // 10} - {0}
    regroups = restart > 0 and informed and plan.given.coupled
    for sweep in range(options.n_sweeps):
        if regroups and sweep in regroupings and (regrouped := by_partner(sampler, restart % 2)):
            sampler = GibbsSampler(plan.seen, regrouped, plan.given)
        total = 0.0
        for log_likelihood in sampler.sweep(rng):
            total += log_likelihood
            if cancel is not None and cancel.is_set():
                return chain
        chain.states.append(sampler.segments())
        chain.log_likelihoods.append(total / bounds[-1])
        if watch is not None:
            watch(chain.states[-1])
    return chain


def conclude(plan: Plan, last: list[Segmentation], *, keep_draw: bool) -> Answer:
    """Parameters from the last draw, and the best segmentation under them, or else that draw."""
    given, best = plan.given, last
    while not keep_draw:
        models = _models(plan, last, given)
        best = decode(models, plan.seen)
        if all(len(np.unique(own.labels)) == len(m.classes) for own, m in zip(best, models, strict=True)):
            break
        last = best  # A class went unused: drop it, so that the model has only those that it reports.
    in_time = np.argsort(np.concatenate([own.starts for own in best]), kind="stable")
    used = order_of_appearance([np.concatenate([own.labels for own in best])[in_time]])
    numbers = np.argsort(np.append(used, np.setdiff1d(np.arange(given.n_classes), used)))
    given = replace(
        given, n_classes=len(used), rest=int(numbers[given.rest]) if given.rest in used else NO_REST
    )
    last, best = ([own.relabelled(numbers) for own in state] for state in (last, best))
    return Answer(given, _models(plan, last, given), best, numbers)


def _models(plan: Plan, segments: list[Segmentation], given: Hyperparameters) -> list[AgentModel]:
    sampler, rng = GibbsSampler(plan.seen, segments, given), np.random.default_rng(0)
    for agent in sampler.agents if given.coupled else ():
        sampler.redraw_lags(agent, rng)
    return [sampler.model(agent, sampler.views(agent) if given.coupled else None) for agent in sampler.agents]
