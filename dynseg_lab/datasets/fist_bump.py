"""Two real people who bump fists and raise them, twelve times."""

from pathlib import Path

import numpy as np

from dynseg_lab.core.agents import Agent, Interaction
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.recording import Recording
from dynseg_lab.datasets.download import fetch, is_local

FIST_BUMP_CREDIT = "Rocket fist bump from the NuiSI dataset, github.com/souljaboy764/nuisi_dataset; AGPL 3.0."

_FILES = {"p1": "nuisi/Rocket_p1.txt", "p2": "nuisi/Rocket_p2.txt"}
_FPS, _N_JOINTS, _SHOULDER = 30.0, 25, 12
_CHANNELS = tuple(f"{joint}_{axis}" for joint in ("elbow", "wrist") for axis in "xyz")


def fist_bump_is_local() -> bool:
    """Whether `load_fist_bump` would need no network."""
    return is_local(list(_FILES.values()))


def load_fist_bump() -> Interaction:
    """Agents "p1" and "p2": 85 s of each one's elbow and wrist, in millimetres from the shoulder.

    The 6 MB are downloaded once. ``notes`` holds the credit.
    """
    arms = [_arm(path) for path in fetch(list(_FILES.values()), FIST_BUMP_CREDIT)]
    ticks = np.arange(max(times[0] for times, _ in arms), min(times[-1] for times, _ in arms), 1 / _FPS)
    agents = []
    for name, (times, values) in zip(_FILES, arms, strict=True):
        regular = np.column_stack([np.interp(ticks, times, channel) for channel in values.T])
        agents.append(Agent(name, Recording(regular, _FPS, channels=_CHANNELS, name=name)))
    return Interaction(tuple(agents), "fist bump", notes=(FIST_BUMP_CREDIT,))


def _arm(path: Path) -> tuple[Floats, Floats]:
    """Seconds and channels of the rows in which the tracker saw the person.

    A row is an index, milliseconds, a count of joints, and 8 numbers per joint that end with its position.
    """
    rows = np.loadtxt(
        [row for row in path.read_text("ascii").splitlines() if row.count(",") > 2], delimiter=","
    )
    joints = rows[:, 3:].reshape(len(rows), _N_JOINTS, 8)[:, _SHOULDER : _SHOULDER + 3, 5:]
    return rows[:, 1] / 1000, (joints[:, 1:] - joints[:, :1]).reshape(len(rows), -1)
