"""The fitted attributes of a `GPHSMM` or `CoupledGPHSMM` as named arrays."""

from typing import Any


def gp_hsmm_arrays(fitted: dict[str, Any]) -> dict[str, Any]:
    return fitted
