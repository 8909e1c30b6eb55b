from .geometry import Box as Box
