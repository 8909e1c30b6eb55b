"""Real recordings with labels: GRID sentences and mocap6 exercises."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dynseg_lab.core.agents import Word
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.fitting import ProgressCallback
from dynseg_lab.core.recording import Recording
from dynseg_lab.datasets.download import checksums, fetch, is_local
from dynseg_lab.io.recordings import read_recordings
from dynseg_lab.io.words import read_words

GRID_CREDIT = (
    "GRID corpus, speaker 1 (Cooke, Barker, Cunningham and Shao, 2006), doi:10.5281/zenodo.3625687; "
    "reported as CC BY 4.0."
)
MOCAP6_CREDIT = "mocap6: CMU motion capture, labelled by E. Fox and M. Hughes; © 2015 Mike Hughes."


def grid_paths(n_clips: int | None = None) -> list[Path]:
    """The video files of the first `n_clips` of 25 GRID sentences, downloaded if need be."""
    return fetch(_grid_files(n_clips), GRID_CREDIT)[::2]


def grid_is_local(n_clips: int | None = None) -> bool:
    """Whether those clips can be loaded without a network."""
    return is_local(_grid_files(n_clips))


def grid_words(clip: str | Path) -> list[Word]:
    """The spoken words of a clip, given by path or by name ("bbaf2n.mpg"), without the silences."""
    name = f"grid/s1/{Path(clip).stem}.align"
    if name not in checksums():
        raise InputError(f"{clip} is not one of the clips that datasets.grid_paths() lists.")
    return read_words(fetch([name], GRID_CREDIT)[0])


def load_grid(n_clips: int | None = None, *, progress: ProgressCallback | None = None) -> list[Recording]:
    """Lip crops of up to 25 sentences by one speaker. ``.truth`` is 0 in silence, 1 in speech."""
    clips = []
    for clip in read_recordings(grid_paths(n_clips), progress=progress):
        middles = clip.times + 0.5 / clip.fps
        spoken = [(word.start <= middles) & (middles < word.stop) for word in grid_words(clip.name)]
        clips.append(
            replace(clip, truth=np.any(spoken, axis=0).astype(np.int64), notes=(*clip.notes, GRID_CREDIT))
        )
    return clips


def load_mocap6() -> list[Recording]:
    """Six exercise routines: 12 channels at 10 fps, with 12 shared classes in ``.truth``."""
    from scipy.io import loadmat

    content = loadmat(fetch(["mocap6/mocap6.mat"], MOCAP6_CREDIT)[0], squeeze_me=True)
    return [
        Recording(
            np.ascontiguousarray(take["X"]),
            take["framerate"],
            channels=tuple(content["ChannelNames"]),
            name=take["filename"],
            truth=take["TrueZ"].astype(np.int64) - 1,
            notes=(MOCAP6_CREDIT,),
        )
        for take in content["DataBySeq"]
    ]


def _grid_files(n_clips: int | None) -> list[str]:
    """Each clip's video, then its word times."""
    check_count("n_clips", n_clips, optional=True)
    videos = sorted(name for name in checksums() if name.endswith(".mpg"))[:n_clips]
    return [name for video in videos for name in (video, video.replace(".mpg", ".align"))]
