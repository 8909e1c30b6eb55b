"""Bokeh figures of results. Nothing here fits a model or needs Jupyter.

A plot builds its figures once and has a ``show`` method that changes only their data, so the same object
serves a static report and, inside ``widgets.LiveView``, a live lesson.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
