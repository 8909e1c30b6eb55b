"""Bouts of activities, found from how postures and velocities are spread, with no model of dynamics."""

from dynseg_lab.bouts.search import Bouts, find_bouts, worth

__all__ = ["Bouts", "find_bouts", "worth"]
