"""Array type names, and the decorator that every compiled kernel uses."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from dynseg_lab.core.first_run import watch_compiling

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk and release the GIL.

    Sums may be reordered so that loops vectorise, but infinities keep their meaning: log-scores need −∞.
    """
    import numba

    watch_compiling()
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
    return cast(Function, jit(function))


def floats(values: Any) -> Floats:
    """A writable C-ordered float64 array, so that each kernel compiles for one signature only."""
    array = np.asarray(values, np.float64, order="C")
    return array if array.flags.writeable else array.copy()
