"""From preview pixels to stage micrometres."""

from slidescout.calibration.pixel_map import PixelMap

__all__ = ["PixelMap"]
