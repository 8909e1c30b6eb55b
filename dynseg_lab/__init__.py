"""Unsupervised segmentation of movement: linear dynamical systems and Coupled GP-HSMM.

Names load on first use, so ``import dynseg_lab`` costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
