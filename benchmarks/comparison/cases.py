"""The labelled data that the tools are compared on."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import dynseg_lab as dl
from comparison.processes import note
from dynseg_lab.inputs import as_recordings

N_SEEDS = 5
# Development used seeds near 0.
_DRAWS = (100, 101, 102)


@dataclass(frozen=True)
class Problem:
    """The recordings of one fit."""

    recordings: list[dl.Recording]

    @property
    def arrays(self) -> list[np.ndarray]:
        return [recording.values for recording in self.recordings]

    @property
    def truth(self) -> np.ndarray:
        return np.concatenate([recording.truth for recording in self.recordings])

    @property
    def n_classes(self) -> int:
        return len(np.unique(self.truth))

    def without_first(self, n_frames: int) -> "Problem":
        return Problem([recording[n_frames:] for recording in self.recordings])


@dataclass(frozen=True)
class Case:
    """One row of a table. Each simulated problem is a draw of its own, and needs no further seeds."""

    name: str
    problems: list[Problem]
    simulated: bool = False

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for problem in self.problems:
            for array in (*problem.arrays, problem.truth):
                digest.update(np.ascontiguousarray(array, np.float32).tobytes())
            digest.update(b"next fit")
        return digest.hexdigest()[:16]


def from_folder(folder: Path, *, separately: bool = False, block: int = 1, name: str = "") -> Case:
    """The CSV files in `folder`, as one joint fit or one fit each, with `block` frames averaged into one."""
    if not folder.is_dir():
        raise dl.InputError(f"{folder} is not a folder. Give a folder of CSV files with a label column.")
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".csv" and path.name[0] != ".")
    if not paths:
        raise dl.InputError(f"{folder} holds no CSV files.")
    groups = [[path] for path in paths] if separately else [paths]
    problems = [Problem([_averaged(recording, block) for recording in _read(group)]) for group in groups]
    return Case(name or folder.resolve().name, problems)


def standard() -> list[Case]:
    """mocap6, CMU subject 86 if it is at hand, and every simulated kind."""
    cases = [Case("mocap6", [Problem(dl.datasets.load_mocap6())])]
    cmu86 = Path(os.environ.get("DYNSEG_LAB_DATA", "")).expanduser() / "cmu86"
    if cmu86.is_dir():
        cases += [
            from_folder(cmu86, separately=True, block=120 // fps, name=f"cmu86, {fps} fps")
            for fps in (10, 120)
        ]
    else:
        note("Leaving out cmu86: DYNSEG_LAB_DATA names no folder that holds it. See docs/benchmarks.md.")
    for kind in dl.datasets.SWITCHING_KINDS:
        draws = [Problem([dl.datasets.simulate_switching(kind, random_state=seed)]) for seed in _DRAWS]
        cases.append(Case(kind, draws, simulated=True))
    return cases


def _read(paths: list[Path]) -> list[dl.Recording]:
    recordings = as_recordings(dl.read_recordings(paths))
    for recording in recordings:
        if recording.truth is None:
            raise dl.InputError(
                f"{recording.name} has no column named label, which the error is measured by."
            )
    return recordings


def _averaged(recording: dl.Recording, block: int) -> dl.Recording:
    """Each block takes the label of its middle frame."""
    if len(recording) < 2 * block:
        raise dl.InputError(f"{recording.name} has {len(recording)} frames, too few for --block {block}.")
    kept = recording[: len(recording) // block * block]
    values = kept.values.reshape(-1, block, kept.n_channels).mean(axis=1)
    return dl.Recording(values, truth=kept[block // 2 :: block].truth)
