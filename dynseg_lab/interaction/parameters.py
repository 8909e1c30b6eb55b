"""Checks of the estimators' parameters."""

from numbers import Integral
from typing import Any

from dynseg_lab.core.errors import InputError, check_choice, check_count, check_number

MOST_CLASSES, MOST_COMPONENTS, MOST_RESTARTS, MOST_SWEEPS = 200, 64, 1000, 100_000


def check_parameters(given: dict[str, Any]) -> None:
    for name in ("n_classes", "min_length", "max_length", "stride", "n_components"):
        check_count(name, given[name], optional=True)
    check_number("n_classes", given["n_classes"], most=MOST_CLASSES, optional=True)
    check_number("n_components", given["n_components"], most=MOST_COMPONENTS, optional=True)
    check_count("n_sweeps", given["n_sweeps"], least=0)
    check_count("n_restarts", given["n_restarts"])
    check_number("n_sweeps × n_restarts", given["n_sweeps"] * given["n_restarts"], most=MOST_SWEEPS)
    check_number("n_restarts", given["n_restarts"], most=MOST_RESTARTS)
    check_count("random_state", given["random_state"], least=0, optional=True)
    check_count("max_lag", given.get("max_lag"), least=0, optional=True)
    check_number("kernel_width", given["kernel_width"], least=1e-3, optional=True)
    check_number("noise", given["noise"], least=1e-6, most=1e6, optional=True)
    for name in ("word_prior", "transition_prior", "coupling_prior"):
        check_number(name, given.get(name, 1), least=1e-9, most=1e9)
    check_choice("preset", given["preset"], ("default", "paper"))
    check_choice("start", given["start"], (None, "informed", "random"))
    check_choice("features", given["features"], (None, "positions", "velocities", "dynamics"))
    check_choice("coupling", given.get("coupling", True), (True, False))
    if given["n_jobs"] is not None and (not isinstance(given["n_jobs"], Integral) or not given["n_jobs"]):
        raise InputError(f"n_jobs must be a number of workers, or -1 for all; got {given['n_jobs']!r}.")
    if given["min_length"] and given["max_length"] and given["min_length"] > given["max_length"]:
        raise InputError(
            f"min_length ({given['min_length']}) is above max_length ({given['max_length']}). It must be "
            "at most that: lower min_length or raise max_length."
        )
