"""Ours, and in neither paper: the search for the classes from which both models start."""
