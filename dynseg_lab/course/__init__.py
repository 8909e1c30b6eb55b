"""The course around the notebooks: opening it, its slides and its book, and checking exercises."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
