"""Whether the defaults can be trusted: on noise, on dirty data, and on rhythms with no count given."""

from collections.abc import Iterator

import numpy as np

import dynseg_lab as dl
from comparison import faults
from comparison.cases import Case, Problem
from comparison.markdown import print_table, seconds
from comparison.processes import Limits, NoResult, Worker
from comparison.tools import TOOLS

_MODELS = {"hds": dl.HDS, "gp-hsmm": dl.GPHSMM}
# Development used seeds near 0.
_DRAWS = range(100, 120)


def nothing(tools: list[str]) -> None:
    def cell(tool: str, kind: str) -> str:
        ones = sum(_MODELS[tool]().fit(faults.one_process(kind, seed)).n_classes_ == 1 for seed in _DRAWS)
        return f"{ones} of {len(_DRAWS)}"

    ours = [tool for tool in _MODELS if tool in tools]
    rows = ([kind, *(cell(tool, kind) for tool in ours)] for kind in faults.PROCESSES)
    print_table("Fits of one process that choose one class", ["Data", *_titles(ours)], rows)


def dirty(cases: list[Case], tools: list[str]) -> None:
    def error(tool: str, fault: str | None) -> float:
        def of(problem: Problem, arrays: list[np.ndarray]) -> float:
            found = _MODELS[tool](problem.n_classes).fit(faults.spoilt(arrays, fault) if fault else arrays)
            return dl.metrics.frame_error(problem.recordings, found.segmentations_)

        return float(np.mean([np.mean([of(one, one.arrays) for one in case.problems]) for case in cases]))

    ours = [tool for tool in _MODELS if tool in tools]
    clean = {tool: error(tool, None) for tool in ours}
    rows = (
        [fault, *(f"{error(tool, fault) - clean[tool]:+.3f}" for tool in ours)] for fault in faults.FAULTS
    )
    names = "; ".join(case.name for case in cases)
    print_table(f"Mean rise in frame error on {names}", ["Fault", *_titles(ours)], rows)


def rhythms(case: Case, tools: list[str], limits: Limits) -> None:
    def rows() -> Iterator[list[str]]:
        for tool in (tool for tool in ("hds-count", "k-means", "claspy") if tool in tools):
            try:
                with Worker(tool, limits) as worker:
                    worker.fit(case.problems[0].arrays, 2)  # to warm up
                    answers = [worker.fit(problem.arrays, problem.n_classes) for problem in case.problems]
            except NoResult as reason:
                yield [TOOLS[tool].title, str(reason), ""]
                continue
            pairs = zip(case.problems, answers, strict=True)
            scores = [
                dl.metrics.adjusted_mutual_information(one.truth, answer.labels) for one, answer in pairs
            ]
            yield [
                TOOLS[tool].title,
                f"{np.mean(scores):.2f}",
                seconds(sum(answer.seconds for answer in answers)),
            ]

    print_table(case.name, ["Tool", "Mean AMI", f"Time for all {len(case.problems)}, warm"], rows())


def _titles(tools: list[str]) -> list[str]:
    return [TOOLS[tool].title for tool in tools]
