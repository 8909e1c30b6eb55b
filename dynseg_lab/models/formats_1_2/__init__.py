"""Files of formats 1 and 2 as format 3. This works on plain dicts, imports no model, and is frozen.

Those formats stored each fitted attribute as a tree of records, under the field names of their day.
"""

from typing import Any

from dynseg_lab.models.formats_1_2.gp_hsmm import gp_hsmm_arrays
from dynseg_lab.models.formats_1_2.hds import hds_arrays


def converted(document: dict[str, Any]) -> dict[str, Any]:
    """`document`, with its arrays already in place, as format 3 has it."""
    parameters, fitted = _plain(document["parameters"]), _plain(document["fitted"])
    # The file of a subclass bears that class's name, so the contents have to say what it is.
    kind = "HDS" if "systems_" in fitted else "CoupledGPHSMM" if "agents_" in fitted else "GPHSMM"
    arrays = hds_arrays(fitted) if kind == "HDS" else gp_hsmm_arrays(fitted)
    return {"model": kind, "parameters": parameters, "fitted": arrays}


def _plain(value: Any) -> Any:
    match value:
        case list():
            return [_plain(item) for item in value]
        case {"tuple": items}:
            return _plain(items)
        case {"dict": pairs}:
            return dict(_plain(pairs))
        case {"record": name, "fields": fields}:
            return {"record": name} | {key: _plain(item) for key, item in fields.items()}
    return value
