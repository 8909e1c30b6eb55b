"""What every `fit` shares: a progress callback, a cache of stages, and one BLAS thread."""

import functools
import sys
from collections import OrderedDict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")


@dataclass(frozen=True)
class Progress:
    """One report from a running fit.

    Attributes:
        stage: What is running, in words.
        done, total: Steps of that stage.
        segmentations: The current answer, shaped like ``segmentations_``, if the stage has one.
    """

    stage: str
    done: int
    total: int
    segmentations: Any = None


ProgressCallback = Callable[[Progress], None]


class StageCache:
    """Remembers the stages of recent fits, so that a changed parameter recomputes only those after it.

    Example:
        >>> cache, clip = StageCache(), dl.datasets.synthetic_speaker()
        >>> for n_classes in (4, 5):
        ...     print(dl.HDS(n_classes).fit(clip, cache=cache).n_classes_, cache.computed)
        4 ['features', 'classes']
        5 ['classes']
    """

    def __init__(self, size: int = 24) -> None:
        self.size = size
        self.computed: list[str] = []
        self._results: OrderedDict[str, Any] = OrderedDict()

    def recall(self, stage: str, key: str, compute: Callable[[], Result]) -> Result:
        """The result stored under `key`, computed first if there is none."""
        if key not in self._results:
            self._results[key] = compute()
            self.computed.append(stage)
        self._results.move_to_end(key)
        if len(self._results) > self.size:
            self._results.popitem(last=False)
        return self._results[key]


class Stages:
    """The stages of one fit. Each depends on the data, its own settings and every stage before it.

    Results are shared between fits: never change one, and never cache a stage that can be cancelled.
    """

    def __init__(self, data: Any, cache: StageCache | None, progress: ProgressCallback | None) -> None:
        self._cache, self._progress, self._key = cache, progress, ""
        if cache is not None:
            cache.computed = []
            self._key = _digest(data)

    def run(self, stage: str, settings: tuple[Any, ...], compute: Callable[[], Result]) -> Result:
        self.report(Progress(stage, 0, 1))
        if self._cache is None:
            return compute()
        self._key = _digest((self._key, stage, settings))
        return self._cache.recall(stage, self._key, compute)

    def report(self, progress: Progress) -> None:
        if self._progress is not None:
            self._progress(progress)


def _digest(value: Any) -> str:
    import joblib

    return joblib.hash(value)


def one_blas_thread() -> AbstractContextManager[Any]:
    """The models' matrices are small, and BLAS threads only slow them."""
    return _thread_pools("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")


@functools.cache  # finding the libraries takes milliseconds
def _thread_pools(with_scipy: bool) -> ThreadpoolController:
    """SciPy, which is imported only when needed, brings a BLAS of its own."""
    return ThreadpoolController()
