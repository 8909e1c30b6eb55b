"""The fitted attributes of an `HDS` as named arrays."""

from typing import Any


def hds_arrays(fitted: dict[str, Any]) -> dict[str, Any]:
    return {"weighing_": {"record": "Weighing"}} | fitted
