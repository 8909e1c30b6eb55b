"""Starts for GP-HSMM where movement or speech consists of distinct actions.

A proposer takes a `Problem` and gives `Actions` or None. They come without classes, since two agents have to
share out the classes afterwards.
"""
