"""Whatever a user hands to a model, as checked recordings."""

from dynseg_lab.inputs.convert import (
    Data,
    agents_of,
    as_items,
    as_recordings,
    match_channels,
    mend_gaps,
    resample,
)

__all__ = ["Data", "agents_of", "as_items", "as_recordings", "match_channels", "mend_gaps", "resample"]
