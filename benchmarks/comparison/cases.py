"""The labelled data that the tools are compared on."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import dynseg_lab as dl
from comparison.faults import spoilt
from comparison.processes import note
from dynseg_lab.core.recording import UNLABELLED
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
        return len(np.setdiff1d(self.truth, UNLABELLED))

    def perturbed(self, n: int) -> "Problem":
        """Without the first `n` frames, and if `n` is odd, with noise of 5%."""
        arrays = spoilt(self.arrays, "noise of 5%", n) if n % 2 else self.arrays
        return Problem([replace(one, values=x)[n:] for one, x in zip(self.recordings, arrays, strict=True)])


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
    """mocap6, CMU subject 86 and the phones if they are at hand, and every simulated kind."""
    cases = [Case("mocap6", [Problem(dl.datasets.load_mocap6())])]
    for fps in (10, 120):
        cases += at_hand("cmu86", f"cmu86, {fps} fps", separately=True, block=120 // fps)
    cases += at_hand("hapt", "hapt, six people")
    for kind in dl.datasets.SWITCHING_KINDS:
        draws = [Problem([dl.datasets.simulate_switching(kind, random_state=seed)]) for seed in _DRAWS]
        cases.append(Case(kind, draws, simulated=True))
    return cases


def at_hand(folder: str, name: str, *, separately: bool = False, block: int = 1) -> list[Case]:
    """The case in that folder of DYNSEG_LAB_DATA, if there is one."""
    path = Path(os.environ.get("DYNSEG_LAB_DATA", "")).expanduser() / folder
    if not path.is_dir():
        note(f"Leaving out {name}: DYNSEG_LAB_DATA names no folder that holds it. See docs/benchmarks.md.")
        return []
    return [from_folder(path, separately=separately, block=block, name=name)]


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
