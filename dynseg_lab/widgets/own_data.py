"""Lesson 08: the workbench, which is a package of its own, under the name that the course uses."""

from dynseg_lab.workbench.panel import workbench

__all__ = ["workbench"]
