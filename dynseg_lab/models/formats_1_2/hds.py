"""The fitted attributes of an `HDS` as named arrays."""

from typing import Any

import numpy as np

_SYSTEM = ("F", "g", "Q", "delta", "initial_mean", "initial_covariance")


def hds_arrays(fitted: dict[str, Any]) -> dict[str, Any]:
    fitted = _untagged(fitted)
    encoding, state = fitted["encoding_"], fitted["first_state_"]
    kept = (
        "segmentations",
        "fps",
        "regime",
        "restarts",
        "first_state",
        "reach",
        "objectives",
        "chain",
        "forward",
        "tree",
    )
    return {name: fitted[f"{name}_"] for name in kept} | {
        "level": "bouts" if fitted["regime_"] in ("activities", "smooth motion") else "phases",
        "notes": [],
        "cancelled": False,
        "held_out_gain": np.nan,
        "class_names": [str(c) for c in range(len(fitted["systems_"]))],
        "cleaning": None,
        "projection": encoding["projection"],
        "centred": False,
        "stride": encoding["stride"],
        "subspace": encoding["subspace"],
        "systems": {name: np.array([system[name] for system in fitted["systems_"]]) for name in _SYSTEM},
        "tempering": fitted.get("weighing_", {}),
        "speakers": {
            "of_recording": np.zeros(len(fitted["segmentations_"]), np.int64),
            "means": encoding["projection"]["mean"][None],
            "landmarks": np.empty((0, len(state))),
            "of_landmark": np.empty(0, np.int64),
        },
    }


def _untagged(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _untagged(item) for key, item in value.items() if key != "record"}
    return [_untagged(item) for item in value] if isinstance(value, list) else value
