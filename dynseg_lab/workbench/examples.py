"""Data to try the workbench on before bringing any."""

from collections.abc import Callable
from pathlib import Path

import dynseg_lab as dl
from dynseg_lab.workbench.calls import Call, evaluate
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.store import Store

SPEAKER, _EXERCISES, _GAME = "Synthetic lips", "Real exercises", "Synthetic flag game"
_GRID_CLIPS = 4

Example = tuple[Dataset | list[Path], str]
"""The data or its files, and a line on where it comes from."""


def _dataset(name: str, source: Call | list[Call]) -> Dataset:
    return Dataset.of(evaluate(source, {}), source, name)


def _speaker(_: Store) -> Example:
    caption = "Example: a synthetic speaker, drawn and not filmed, says /matsui/ three times."
    return _dataset(SPEAKER, [Call("dl.datasets.synthetic_speaker")]), caption


def _face(store: Store) -> Example:
    path = store.folder / "examples" / "synthetic face.mp4"
    if not path.exists():
        video = dl.datasets.synthetic_video()
        dl.video.write_movie(path, video.images, video.fps)
    return [path], "Example: the synthetic speaker as a video file."


def _grid(_: Store) -> Example:
    return dl.datasets.grid_paths(_GRID_CLIPS), f"Example: clips from the {dl.datasets.GRID_CREDIT}"


def _exercises(_: Store) -> Example:
    return _dataset(_EXERCISES, Call("dl.datasets.load_mocap6")), f"Example: {dl.datasets.MOCAP6_CREDIT}"


def _game(_: Store) -> Example:
    return _dataset(_GAME, Call("dl.datasets.simulate_flag_games")), "Example: four synthetic flag games."


EXAMPLES: dict[str, Callable[[Store], Example]] = {
    SPEAKER: _speaker,
    "Synthetic face video": _face,
    "Real GRID clips": _grid,
    _EXERCISES: _exercises,
    _GAME: _game,
}
