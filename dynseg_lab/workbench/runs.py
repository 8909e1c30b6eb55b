"""One fit with all that is needed to judge it, compare it and repeat it."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dynseg_lab import metrics
from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.fitting import ProgressCallback, StageCache
from dynseg_lab.core.results import Track, tracks
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.workbench.calls import Call, as_code, evaluate
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.settings import length_text, settings_of
from dynseg_lab.workbench.store import Store

Place = tuple[int, str]
"""A take's position in the dataset, and an agent."""


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A fitted model and where it came from.

    Attributes:
        model: The fitted estimator.
        settings: The parameters that were not left to the model.
        computed: The early stages that could not be reused from an earlier run.
        stopped: Whether the fit was cancelled, so that the same settings may give another result.
    """

    dataset: Dataset
    model: Any
    settings: dict[str, Any]
    computed: tuple[str, ...] = ()
    stopped: bool = False

    def __repr__(self) -> str:
        return f"Run({self.model!r}: {self.summary})"

    @property
    def model_name(self) -> str:
        return type(self.model).__name__

    @property
    def segmentations(self) -> list[Any]:
        return self.model.segmentations_

    @cached_property
    def found(self) -> dict[Place, Segmentation]:
        return self._by_place(tracks(self.segmentations))

    @cached_property
    def truth(self) -> dict[Place, Segmentation]:
        """The true segmentations that exist for `found`, in the class numbers that best match it."""
        takes = self.dataset.takes
        known = {(i, agent): takes[i].truth[agent] for i, agent in self.found if agent in takes[i].truth}
        if not known:
            return {}
        classes = np.unique(np.concatenate([part.labels for part in known.values()]))
        counted = {
            at: replace(part, labels=np.searchsorted(classes, part.labels)) for at, part in known.items()
        }
        return recolored(self.found, counted)

    @cached_property
    def error(self) -> float | None:
        """The matched frame error, if there are true labels."""
        return metrics.frame_error(*shared(self.truth, self.found)) if self.truth else None

    @cached_property
    def labels(self) -> Ints:
        """The class of every segment; `lengths` has its frames."""
        return np.concatenate([part.labels for part in self.found.values()])

    @cached_property
    def lengths(self) -> Ints:
        return np.concatenate([part.lengths for part in self.found.values()])

    @property
    def classes(self) -> list[int]:
        return np.unique(self.labels).tolist()

    @property
    def median_length(self) -> str:
        return length_text(float(np.median(self.lengths)), self.dataset.fps)

    @property
    def summary(self) -> str:
        asked = self.settings.get("n_classes") or 0
        count = f"{len(self.classes)}" + f" of the {asked}" * (len(self.classes) < asked)
        error = "" if self.error is None else f"; frame error {self.error:.2f}"
        segments = f"{len(self.labels):,} segment{'s' * (len(self.labels) > 1)}"
        return f"{count} class{'es' * (count != '1')} in {segments}; median {self.median_length}{error}"

    def used(self, name: str) -> Any:
        """The value of a parameter that the model worked with, if it tells."""
        if name in self.settings:
            return self.settings[name]
        value = getattr(self.model, f"{name}_", None)
        if name.endswith("threshold"):
            value = getattr(getattr(self.model, "forward_", None), name, None)
        if name == "max_length" and self.model_name == "HDS":  # left to itself, it has no limit
            value = int(self.lengths.max())
        if name == "n_components" and hasattr(self.model, "projection_"):
            value = len(self.model.projection_.basis)
        value = value if isinstance(value, int | float | str) else getattr(self.model, name, None)
        return float(f"{value:.3g}") if isinstance(value, float) else value

    def code(self, store: Store, class_names: dict[int, str]) -> str:
        """A script that repeats this run. Data that came from no file is first saved in `store`."""
        source = self.dataset.source or store.call_for(self.dataset.items)
        lines = [
            *["import numpy as np", ""] * (self.dataset.source is None),
            "import dynseg_lab as dl",
            "",
            f"data = {as_code(source)}",
            *["# The workbench's fit was stopped early. This one runs to the end."] * self.stopped,
            f"model = {as_code(Call(f'dl.{self.model_name}', **self.settings))}",
            f"model.fit({self.dataset.given_to(self.model_name)[1]})",
            *[f"class_names = {class_names!r}"] * bool(class_names),
            f"segments = dl.io.segments_table(model.segmentations_{', class_names' * bool(class_names)})",
            "print(segments)",
        ]
        return "\n".join(lines) + "\n"

    def _by_place(self, flat: list[Track]) -> dict[Place, Segmentation]:
        return {(track.position, track.agent or self.dataset.mover): track.segmentation for track in flat}


def unfitted(model: str, settings: dict[str, Any]) -> Any:
    return evaluate(Call(f"dl.{model}", **settings), {})


def fit(
    dataset: Dataset,
    model: str,
    values: dict[str, Any],
    cache: StageCache,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
) -> Run:
    """Fit `model` with those of `values` that it has and that are not None."""
    settings = {name: values[name] for name in settings_of(model) if values.get(name) is not None}
    data, _ = dataset.given_to(model)
    fitted = unfitted(model, settings).fit(data, progress=progress, cancel=cancel, cache=cache)
    return Run(dataset, fitted, settings, tuple(cache.computed), cancel is not None and cancel.is_set())


def same_frames(first: Dataset, second: Dataset) -> bool:
    """Whether these are the same takes, perhaps read with other columns or another box."""
    one, other = ([(take.name, take.n_frames) for take in dataset.takes] for dataset in (first, second))
    return one == other


def shared(
    first: dict[Place, Segmentation], second: dict[Place, Segmentation]
) -> tuple[list[Segmentation], list[Segmentation]]:
    """The segmentations of each side, at the places that both have."""
    places = [place for place in first if place in second]
    return [first[place] for place in places], [second[place] for place in places]


def recolored(
    reference: dict[Place, Segmentation], found: dict[Place, Segmentation]
) -> dict[Place, Segmentation]:
    """`found` in the class numbers that best match `reference`."""
    numbers = metrics.match_labels(*shared(reference, found))
    # The classes of an agent that the reference lacks need numbers too.
    spare = 1 + max(numbers.max(), *(part.labels.max() for part in reference.values()))
    numbers = np.append(numbers, spare + np.arange(1 + max(part.labels.max() for part in found.values())))
    return {place: part.relabelled(numbers) for place, part in found.items()}
