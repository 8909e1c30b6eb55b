"""Wall times. Tools take turns, so that a busy machine slows all alike."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np

import dynseg_lab as dl
from comparison.cases import Case
from comparison.markdown import print_table, seconds
from comparison.processes import Answer, Limits, NoResult, Worker
from comparison.tools import EM_STEPS, TOOLS

SIZES, N_CHANNELS = (10_000, 100_000), 16
_MODELS = ("hds", "gp-hsmm")


def warm(case: Case, tools: list[str], limits: Limits, rounds: int) -> None:
    problem = case.problems[0]
    with ExitStack() as stack:
        timed = [tool for tool in tools if tool in _MODELS or TOOLS[tool].peer]
        workers = [stack.enter_context(Worker(tool, limits)) for tool in timed]
        runs = {worker.tool: partial(worker.fit, problem.arrays, problem.n_classes) for worker in workers}
        answers, missing = _take_turns(runs, 2 * rounds)
    times = {tool: median(answer.seconds for answer in own[1:]) for tool, own in answers.items()}
    ours = [tool for tool in _MODELS if tool in times]
    titles = {tool: TOOLS[tool].title for tool in timed} | {"dynamax": f"dynamax, {EM_STEPS} EM steps"}
    print_table(
        f"A warm fit of {case.name}",
        ["Tool", "Time", *(f"Times {TOOLS[tool].title}'s" for tool in ours)],
        [
            [titles[tool], seconds(time), *(f"{time / times[own]:.1f}×" for own in ours)]
            for tool, time in times.items()
        ]
        + [[titles[tool], reason, *[""] * len(ours)] for tool, reason in missing.items()],
    )


def start(case: Case, tools: list[str], limits: Limits, rounds: int) -> None:
    problem = case.problems[0]

    def in_new_process(tool: str, *, empty_cache: bool = False) -> Answer:
        with tempfile.TemporaryDirectory() as cache:
            variables = {"NUMBA_CACHE_DIR": cache} if empty_cache else {}
            with Worker(tool, limits, **variables) as worker:
                return worker.fit(problem.arrays, problem.n_classes)

    runs = {}
    for tool in (tool for tool in _MODELS if tool in tools):
        _take_turns({tool: partial(in_new_process, tool)}, 1)  # fills the usual cache
        runs[f"{TOOLS[tool].title}, kernels cached"] = partial(in_new_process, tool)
        runs[f"{TOOLS[tool].title}, compiling"] = partial(in_new_process, tool, empty_cache=True)
    if "dynamax" in tools:
        runs["dynamax"] = partial(in_new_process, "dynamax")
    answers, missing = _take_turns(runs, rounds)
    theirs = {}
    if peer := answers.pop("dynamax", None):
        theirs = {
            "`fit_em` alone": median(answer.seconds for answer in peer),
            "first call": median(answer.setup + answer.seconds for answer in peer),
            "whole process": median(answer.age for answer in peer),
        }
    ages = {title: median(answer.age for answer in own) for title, own in answers.items()}
    print_table(
        f"From a new process to its first result on {case.name}",
        ["Run", "Time", *(f"Against dynamax's {part}, {seconds(time)}" for part, time in theirs.items())],
        [
            [title, seconds(age), *(_ratio(age, time) for time in theirs.values())]
            for title, age in ages.items()
        ]
        + [[title, reason, *[""] * len(theirs)] for title, reason in missing.items()],
    )


def scaling(tools: list[str], limits: Limits, rounds: int) -> None:
    def rows() -> Iterator[list[str]]:
        for tool in (tool for tool in (*_MODELS, "hds-count", "coupled") if tool in tools):
            for kind in ("flag game",) if tool == "coupled" else ("rotations", "exercises"):
                try:
                    yield [TOOLS[tool].title, kind, *measure(tool, kind)]
                except NoResult as reason:
                    yield [TOOLS[tool].title, kind, str(reason), "", "", "", ""]

    def measure(tool: str, kind: str) -> list[str]:
        small, large = (_wide(kind, size) for size in SIZES)
        with Worker(tool, limits) as worker:
            worker.fit(*small[:2])
            short = median(worker.fit(*small[:2]).seconds for _ in range(rounds))
            long = worker.fit(*large[:2])
        error = dl.metrics.frame_error(large[2], long.labels)
        growth = f"{long.seconds / short:.1f}×"
        return [seconds(short), seconds(long.seconds), growth, f"{long.megabytes:.0f} MB", f"{error:.2f}"]

    sizes = [f"{size:,} frames" for size in SIZES]
    header = ["Model", "Data", *sizes, "Growth", "Peak memory", "Error of the larger"]
    print_table(f"More frames, with {N_CHANNELS} channels", header, rows())


def _wide(kind: str, n_frames: int) -> tuple[list[Any], int, np.ndarray]:
    """A simulation seen by 16 noisy sensors that each mix its channels: data, class count and truth."""

    def sensed(values: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(0)
        mixed = values @ rng.normal(size=(values.shape[1], N_CHANNELS))
        return mixed + 0.02 * mixed.std() * rng.normal(size=mixed.shape)

    if kind != "flag game":
        recording = dl.datasets.simulate_switching(kind, SIZES[-1])[:n_frames]
        return [sensed(recording.values)], len(np.unique(recording.truth)), recording.truth
    game = dl.datasets.simulate_flag_games(1, n_commands=n_frames // 28)[0]
    performer = game["performer"]
    performer = replace(performer, motion=dl.Recording(sensed(performer.motion.values), game.fps))
    return [dl.Interaction((game["instructor"], performer))], 9, game.truth["performer"].frame_labels


def _take_turns(
    runs: dict[str, Callable[[], Answer]], rounds: int
) -> tuple[dict[str, list[Answer]], dict[str, str]]:
    """The answers of each run, and why the others have none."""
    answers: dict[str, list[Answer]] = {name: [] for name in runs}
    missing = {}
    for _ in range(rounds):
        for name in list(answers):
            try:
                answers[name].append(runs[name]())
            except NoResult as reason:
                missing[name] = str(reason)
                del answers[name]
    return answers, missing


def _ratio(ours: float, theirs: float) -> str:
    return f"{theirs / ours:.1f}× as fast" if ours <= theirs else f"{ours / theirs:.1f}× as long"
