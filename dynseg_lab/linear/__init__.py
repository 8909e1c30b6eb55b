"""Paper 1: linear dynamical systems, found by merging, joined into a hybrid system."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
