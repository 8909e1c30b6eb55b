"""Frame error, chosen class counts, and how much the error moves when the data barely does."""

import json
from pathlib import Path
from typing import Any

import numpy as np

import dynseg_lab as dl
from comparison.cases import N_SEEDS, Case, Problem
from comparison.markdown import print_table
from comparison.processes import Limits, NoResult, Worker, note
from comparison.tools import TOOLS
from dynseg_lab.core.atomic import replacing

_MOST_DROPPED = 9


def accuracy(cases: list[Case], tools: list[str], limits: Limits, store: Path | None) -> None:
    """Run `tools`, and show them beside what `store` holds for other tools on the same data."""
    results = _read_store(store)
    keys = [case.fingerprint for case in cases]
    for tool in (tool for tool in tools if tool != "coupled"):
        with Worker(tool, limits) as worker:
            for case, key in zip(cases, keys, strict=True):
                result = results.setdefault(key, {})[tool] = _measure(worker, case)
                note(f"{TOOLS[tool].title}, {case.name}: {_cell(result)}")
                if store is not None:
                    with replacing(store) as draft:
                        draft.write_text(json.dumps(results, indent=1))
    rows = [results.get(key, {}) for key in keys]
    shown = [tool for tool in TOOLS if any(tool in row for row in rows)]
    print_table(
        "Frame error",
        ["Data", *(TOOLS[tool].title for tool in shown)],
        ([case.name, *_cells(row, shown)] for case, row in zip(cases, rows, strict=True)),
    )
    if choosers := [tool for tool in ("hds-count", "claspy") if tool in shown]:
        counts = (
            [case.name, _listed([problem.n_classes for problem in case.problems])]
            + [_listed(row.get(tool, {}).get("counts", ["–"])) for tool in choosers]
            for case, row in zip(cases, rows, strict=True)
        )
        print_table(
            "Classes in each fit", ["Data", "True", *(TOOLS[tool].title for tool in choosers)], counts
        )


def spread(cases: list[Case], tools: list[str], limits: Limits) -> None:
    def cell(tool: str, case: Case) -> str:
        try:
            with Worker(tool, limits) as worker:
                errors = [
                    np.mean([_score(worker, problem.perturbed(n), 0)[0] for problem in case.problems])
                    for n in range(_MOST_DROPPED + 1)
                ]
        except NoResult as reason:
            return str(reason)
        return f"{np.mean(errors):.2f} ({min(errors):.2f} to {max(errors):.2f})"

    if ours := [tool for tool in tools if tool in ("hds", "gp-hsmm")]:
        print_table(
            f"Frame error without the first 0 to {_MOST_DROPPED} frames, half with 5% noise: mean, range",
            ["Data", *(TOOLS[tool].title for tool in ours)],
            ([case.name, *(cell(tool, case) for tool in ours)] for case in cases if not case.simulated),
        )


def _measure(worker: Worker, case: Case) -> dict[str, Any]:
    seeds = range(N_SEEDS if TOOLS[worker.tool].seeded and not case.simulated else 1)
    try:
        scores = np.array([[_score(worker, problem, seed) for seed in seeds] for problem in case.problems])
    except NoResult as reason:
        return {"missing": str(reason)}
    return {"error": np.median(scores[..., 0].mean(axis=0)), "counts": scores[:, 0, 1].astype(int).tolist()}


def _score(worker: Worker, problem: Problem, seed: int) -> tuple[float, int]:
    labels = worker.fit(problem.arrays, problem.n_classes, seed).labels
    return dl.metrics.frame_error(problem.truth, labels), len(np.unique(labels))


def _read_store(store: Path | None) -> dict[str, dict[str, Any]]:
    if store is None or not store.exists():
        return {}
    try:
        results = json.loads(store.read_text())
        [_cell(result) for row in results.values() for result in row.values()]
    except (ValueError, AttributeError, KeyError, TypeError):
        raise dl.InputError(f"{store} is not a file that --results wrote. Choose another name.") from None
    return results


def _cell(result: dict[str, Any]) -> str:
    return result.get("missing") or f"{result['error']:.2f}"


def _cells(row: dict[str, Any], tools: list[str]) -> list[str]:
    """The lowest error is bold."""
    cells = [_cell(row[tool]) if tool in row else "not run" for tool in tools]
    best = min((_cell(result) for result in row.values() if "error" in result), default=None)
    return [f"**{cell}**" if cell == best else cell for cell in cells]


def _listed(counts: list[Any]) -> str:
    return ", ".join(map(str, counts))
