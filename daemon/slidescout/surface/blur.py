"""From an error of height to the chance that it shows."""

import math

import numpy as np

from slidescout.imaging.types import Floats

DEPTH_OF_FIELD_UM = 1.0  # either way
_DEVIATIONS_UM = np.geomspace(0.25, 100, 40)
_CHANCES = [math.erfc(DEPTH_OF_FIELD_UM / (math.sqrt(2) * deviation_um)) for deviation_um in _DEVIATIONS_UM]


def blur_chance(deviation_um: Floats) -> Floats:
    """That a normal error of this standard deviation is outside the depth of field."""
    return np.asarray(np.interp(deviation_um, _DEVIATIONS_UM, _CHANCES, left=0))
