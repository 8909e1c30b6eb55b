"""The estimator for paper 1."""

from dynseg_lab.models.hds.estimator import HDS

__all__ = ["HDS"]
