"""What each proposer of the search earns: the frame error of `HDS` without it, given the true class count.

`gp_hsmm.py proposers` does the same for the proposers of distinct actions.
"""

from unittest.mock import patch

import numpy as np
from comparison import cases
from comparison.markdown import print_table
from lips import direction_score, speaker_clips

import dynseg_lab as dl
from dynseg_lab.search.finalists import PROPOSERS

SEEDS = range(100, 110)


def five_poses(seed: int) -> dl.Recording:
    """Thirty jumps between five poses, with little noise."""
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.cumsum(rng.integers(1, 5, 30)) % 5, rng.integers(50, 200, 30))
    return dl.Recording(rng.normal(0, 3, (5, 3))[truth] + rng.normal(0, 0.02, (len(truth), 3)), truth=truth)


def rows() -> list[cases.Case]:
    def drawn(name: str, recordings: list[dl.Recording]) -> cases.Case:
        return cases.Case(name, [cases.Problem([recording]) for recording in recordings])

    return [
        *(case for case in cases.standard() if not case.simulated),
        *(
            drawn(kind, [dl.datasets.simulate_switching(kind, random_state=seed) for seed in SEEDS])
            for kind in dl.datasets.SWITCHING_KINDS
        ),
        drawn("five poses, count chosen", [five_poses(seed) for seed in SEEDS]),
        drawn("synthetic lips", [dl.datasets.synthetic_speaker(random_state=seed) for seed in SEEDS[:3]]),
    ]


def errors(chosen: list[cases.Case], clips: list[dl.Recording]) -> list[float]:
    def error(case: cases.Case, problem: cases.Problem) -> float:
        found = (
            dl.HDS(None if "count chosen" in case.name else problem.n_classes)
            .fit(problem.recordings)
            .segmentations_
        )
        return dl.metrics.frame_error(problem.recordings, found)

    on_lips = [1 - direction_score("s1", clips, dl.HDS(5).fit(clips).segmentations_)] if clips else []
    return [float(np.mean([error(case, problem) for problem in case.problems])) for case in chosen] + on_lips


def ablation() -> None:
    chosen, clips = rows(), speaker_clips("s1")
    columns = {"All": errors(chosen, clips)}
    for kind, proposers in list(PROPOSERS.items()):
        for left_out in proposers:
            with patch.dict(PROPOSERS, {kind: [one for one in proposers if one is not left_out]}):
                columns[f"No {left_out.__name__.replace('_', ' ')}"] = errors(chosen, clips)
    names = [case.name for case in chosen] + ["GRID, 1 − direction score"] * bool(clips)
    table = [
        [name, *(f"**{e:.2f}**" if e > row[0] + 0.01 else f"{e:.2f}" for e in row)]
        for name, *row in zip(names, *columns.values(), strict=True)
    ]
    print_table("Frame error without each proposer", ["Data", *columns], table)


if __name__ == "__main__":
    ablation()
