"""The folder that keeps projects, uploads, recordings and exports. No upload or export is ever replaced."""

import itertools
import os
import shutil
import time
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import joblib
import numpy as np

from dynseg_lab.core.agents import Agent, Interaction
from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.recording import Recording
from dynseg_lab.workbench.calls import Call
from dynseg_lab.workbench.files import agents_in

DEFAULT_FOLDER = "dynseg-workbench"


class Store:
    """A folder that is made when first written to."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(os.path.normpath(Path(folder).expanduser().absolute()))
        self._values: WeakKeyDictionary[Recording, Path] = WeakKeyDictionary()

    def new_folder(self, purpose: str) -> Path:
        """An empty folder under `purpose`, named after the time, that no one else has."""
        stamp = time.strftime("%Y-%m-%d_%H.%M.%S")
        numbers = itertools.count(2)
        folder = self.folder / purpose / stamp
        folder.parent.mkdir(parents=True, exist_ok=True)
        while True:
            try:
                folder.mkdir()
                return folder
            except FileExistsError:
                folder = folder.with_name(f"{stamp}_{next(numbers)}")

    def keep(self, uploads: list[Path]) -> list[Path]:
        """Move files that arrived together into a folder of their own. An interaction is named after it."""
        folder, kept = self.new_folder("uploads"), list[Path]()
        if agents := agents_in(uploads):
            (folder := folder / " and ".join(agents)[:100]).mkdir()
        for upload in uploads:
            if (folder / upload.name).exists():
                folder = self.new_folder("uploads")
            kept.append(Path(shutil.move(upload, folder / upload.name)))
        return kept

    def call_for(self, item: Any) -> Any:
        """A call that rebuilds data which came from no file. Arrays are saved."""
        match item:
            case list():
                return [self.call_for(part) for part in item]
            case Interaction():
                agents = self.call_for(list(item.agents))
                return Call("dl.Interaction", agents, item.name, fps=item.fps, n_frames=item.n_frames)
            case Agent():
                words = [(word.start, word.stop, word.text) for word in item.words]
                return Call("dl.Agent", item.name, motion=self.call_for(item.motion), words=words or None)
            case Recording():
                if item not in self._values:  # every save of the project asks, and hashing takes time
                    self._values[item] = self._saved(item.values)
                return Call(
                    "dl.Recording",
                    Call("np.load", str(self._values[item])),
                    item.fps,
                    channels=tuple(map(str, item.channels)) or None,
                    name=item.name,
                    image_shape=item.image_shape,
                    start_time=float(item.start_time) or None,
                    bodies=item.bodies or None,
                    has_rate=(item.fps == 1 and item.has_rate) or None,
                    truth=None if item.truth is None else Call("np.load", str(self._saved(item.truth))),
                    truth_names=tuple(item.truth_names) or None,
                )
        return item

    def _saved(self, values: np.ndarray) -> Path:
        values = np.asarray(values)
        values = values.astype(str) if values.dtype.hasobject else values  # or it would be pickled
        path = self.folder / "arrays" / f"{joblib.hash(values)}.npy"
        if not path.exists():
            with replacing(path) as draft:
                np.save(draft, values)
        return path
