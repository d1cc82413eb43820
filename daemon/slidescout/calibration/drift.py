"""Check a calibration against points that were measured since."""

import math
from typing import NamedTuple

import numpy as np

from slidescout.calibration.contradiction import LEAST_SPREAD_PX, POINTS_OF_AN_AFFINE
from slidescout.calibration.fit import check_in_image
from slidescout.calibration.pixel_map import PixelMap
from slidescout.calibration.points import MatchedPoints, as_arrays
from slidescout.data.record import Point
from slidescout.errors import BadSettings
from slidescout.imaging.geometry import affine_scale, fit_affine, spread_across
from slidescout.settings.camera import Calibration

_MEASURING_PX = 2  # the new points have errors of their own


class Drift(NamedTuple):
    errors_um: dict[int, float]
    """For each point, how far from it the calibration would send the stage."""
    allowed_um: float
    shift_um: Point
    """Where the points are on average, less where the calibration puts them."""
    turn_degrees: float
    scale_percent: float

    @property
    def largest_um(self) -> float:
        return max(self.errors_um.values())

    @property
    def is_too_large(self) -> bool:
        return self.largest_um > self.allowed_um


def measure_drift(calibration: Calibration, points: MatchedPoints, allowed_um: float | None = None) -> Drift:
    """Unless told otherwise, it allows the error that plans already make room for, and two pixels."""
    lines, points_px, points_um = as_arrays(points)
    if len(points) < POINTS_OF_AN_AFFINE or spread_across(points_px) < LEAST_SPREAD_PX:
        raise BadSettings("a check for drift needs at least 3 points, not on one line, or a turn could go unseen")
    check_in_image(lines, points_px, calibration.image_size)
    expected_um = PixelMap.of(calibration).to_um(points_px)
    misses_um = points_um - expected_um
    change = fit_affine(expected_um, points_um)
    turn = math.atan2(change[1, 0] - change[0, 1], change[0, 0] + change[1, 1])
    shift_x_um, shift_y_um = misses_um.mean(axis=0).tolist()
    usual_um = calibration.error_um + _MEASURING_PX * calibration.um_per_px
    return Drift(
        errors_um=dict(zip(points, np.linalg.norm(misses_um, axis=1).tolist(), strict=True)),
        allowed_um=usual_um if allowed_um is None else allowed_um,
        shift_um=(shift_x_um, shift_y_um),
        turn_degrees=math.degrees(turn),
        scale_percent=100 * (affine_scale(change) - 1),
    )
