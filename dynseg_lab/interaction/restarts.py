"""Running several chains, and turning the best one into an answer."""

import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.segmentation import order_of_appearance
from dynseg_lab.interaction.agent_model import AgentModel
from dynseg_lab.interaction.gibbs import Chain, decode
from dynseg_lab.interaction.plan import Plan
from dynseg_lab.interaction.regrouping import regroup
from dynseg_lab.interaction.settings import Settings
from dynseg_lab.interaction.spans import Cuts

Watcher = Callable[[int, list[Cuts]], None]


@dataclass(frozen=True, eq=False)
class Run:
    """One chain's start and its state after each sweep, with the log-likelihood per step of each sweep."""

    states: list[list[Cuts]]
    log_likelihoods: list[float]

    @property
    def merit(self) -> float:
        """The mean log-likelihood of the last few sweeps, which is steadier than the last alone."""
        return float(np.mean(self.log_likelihoods[1:][-3:] or [-np.inf]))


@dataclass(frozen=True, eq=False)
class Answer:
    """The final models and segments. Class c of the chain is now ``numbers[c]``."""

    settings: Settings
    models: list[AgentModel]
    cuts: list[Cuts]
    numbers: Ints


def run_restarts(
    plan: Plan,
    n_restarts: int,
    n_sweeps: int,
    random_state: int | None,
    n_jobs: int | None,
    watch: Watcher | None,
    cancel: threading.Event | None,
) -> list[Run]:
    """Each restart has its own seed, so the result does not depend on the workers."""
    seeds = np.random.SeedSequence(random_state).spawn(n_restarts)
    # Unless joblib is loaded, nobody can have configured workers, and loading it takes as long as a fit.
    if n_jobs in (None, 1) and "joblib" not in sys.modules:
        return [_run(plan, i, seed, n_sweeps, watch, cancel) for i, seed in enumerate(seeds)]
    import joblib

    # A callback or an Event cannot cross to another process.
    require = None if watch is None and cancel is None else "sharedmem"
    parallel = joblib.Parallel(n_jobs=n_jobs, prefer="threads", require=require)
    return parallel(
        joblib.delayed(_run)(plan, i, seed, n_sweeps, watch, cancel) for i, seed in enumerate(seeds)
    )


def _run(
    plan: Plan,
    restart: int,
    seed: np.random.SeedSequence,
    n_sweeps: int,
    watch: Watcher | None,
    cancel: threading.Event | None,
) -> Run:
    rng = np.random.default_rng(seed)
    start = plan.start(restart, rng)
    chain, run = Chain(plan.corpus, start, plan.speaks, plan.settings), Run([start], [np.nan])
    # Late enough for the boundaries to have settled, and early enough to settle again.
    regroupings = {3 * n_sweeps // 10, 6 * n_sweeps // 10} - {0}
    for sweep in range(n_sweeps):
        if sweep in regroupings and (cuts := regroup(plan, chain, restart, rng)):
            chain = Chain(plan.corpus, cuts, plan.speaks, plan.settings)
        total = 0.0
        if cancel is not None and cancel.is_set():
            return run
        for log_likelihood in chain.sweep(rng):
            total += log_likelihood
            if cancel is not None and cancel.is_set():
                return run
        run.states.append(chain.segments())
        run.log_likelihoods.append(total / plan.corpus.edges[-1])
        if watch is not None:
            watch(restart, run.states[-1])
    return run


def conclude(plan: Plan, last: list[Cuts]) -> Answer:
    """Parameters from the last draw, and the best segmentation under them. The paper keeps the draw."""
    settings, cuts = plan.settings, last
    while not settings.paper:
        models = _models(plan, last, settings)
        cuts = decode(models, plan.corpus, settings)
        if all(len(np.unique(own.labels)) == len(m.classes) for own, m in zip(cuts, models, strict=True)):
            break
        last = cuts  # A class went unused: drop it, so that the model has only those that it reports.
    in_time = np.argsort(np.concatenate([own.starts for own in cuts]), kind="stable")
    used = order_of_appearance([np.concatenate([own.labels for own in cuts])[in_time]])
    numbers = np.argsort(np.append(used, np.setdiff1d(np.arange(settings.n_classes), used)))
    settings = replace(
        settings, n_classes=len(used), rest=int(numbers[settings.rest]) if settings.rest in used else -1
    )
    return Answer(
        settings, _models(plan, renumbered(last, numbers), settings), renumbered(cuts, numbers), numbers
    )


def renumbered(cuts: list[Cuts], numbers: Ints) -> list[Cuts]:
    return [Cuts(own.stops, numbers[own.labels]) for own in cuts]


def _models(plan: Plan, cuts: list[Cuts], settings: Settings) -> list[AgentModel]:
    chain, rng = Chain(plan.corpus, cuts, plan.speaks, settings), np.random.default_rng(0)
    models = []
    for agent in chain.agents:
        views = chain.views(agent) if settings.coupled else None
        if views:
            chain.relink(agent, views, rng)
        models.append(chain.model(agent, views))
    return models
