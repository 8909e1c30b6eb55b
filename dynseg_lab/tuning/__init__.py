"""Choosing parameters by their effects."""

from dynseg_lab.tuning.grid import MEASURES, sweep
from dynseg_lab.tuning.holdout import hold_out

__all__ = ["MEASURES", "hold_out", "sweep"]
