"""GP-HSMM for one agent and Coupled GP-HSMM for two (paper 2)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
