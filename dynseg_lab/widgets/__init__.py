"""Live figures for notebooks: controls wired to plots. The mathematics is elsewhere.

Each lesson widget is a function that takes your own data and returns a `Panel`, whose ``parameters`` and
``result`` can be read from Python.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
