"""From preview pixels to stage micrometres."""

from slidescout.calibration.fit import fit_calibration
from slidescout.calibration.marks import find_marks
from slidescout.calibration.pixel_map import PixelMap

__all__ = ["PixelMap", "find_marks", "fit_calibration"]
