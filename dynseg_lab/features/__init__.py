"""From channels or pixels to the few unit-free numbers per step that the models see."""

from dynseg_lab.features.projection import IMAGE_COMPONENTS, Projection, channel_scale, fit_projection

__all__ = ["IMAGE_COMPONENTS", "Projection", "channel_scale", "fit_projection"]
