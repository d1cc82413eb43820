"""Fit the map from preview pixels to stage micrometres. docs/calibration.md describes the method."""

from typing import NamedTuple

import numpy as np

from slidescout.calibration.camera_model import Planes
from slidescout.calibration.choice import choose_model
from slidescout.calibration.contradiction import LEAST_SPREAD_PX, POINTS_OF_AN_AFFINE, describe_contradiction, named
from slidescout.calibration.layout import BlindSpot, find_blind_spot
from slidescout.calibration.points import MatchedPoints, as_arrays
from slidescout.data.record import validated
from slidescout.errors import BadSettings
from slidescout.imaging.geometry import fit_affine, spread_across
from slidescout.imaging.types import Indices, Points, Size
from slidescout.settings.camera import Calibration

_LEAST_SPREAD_UM = 1  # below it the stage's positions are on one line, whatever else is wrong with them
_LEAST_SPREAD_SHARE = 0.05  # of the spread on the stage that the spread in the image leads one to expect
_MOST_UNCHECKED_UM = 500  # wider clearances would leave a usual slide no room for focus points or blank fields


class Fit(NamedTuple):
    calibration: Calibration
    residuals_um: dict[int, float]
    """By the point's line in the file: how far the fit to the other points misses it, if they determine one."""
    model: str
    blind_spot: BlindSpot | None


def fit_calibration(points: MatchedPoints, image_size: Size) -> Fit:
    """With any rotation, mirror or shear; and with perspective and radial distortion, where the points support them."""
    if len(points) < POINTS_OF_AN_AFFINE:
        raise BadSettings(f"a calibration needs at least 3 points, and 4 to check itself; there are {len(points)}")
    lines, points_px, points_um = as_arrays(points)
    check_in_image(lines, points_px, image_size)
    if spread_across(points_px) < LEAST_SPREAD_PX:
        raise BadSettings(f"{named(lines)}: collinear in the image; add a point well off that line")

    planes = Planes.of(image_size, points_px, points_um)
    collinear = BadSettings(f"{named(lines)}: collinear on the stage but not in the image; check x_um and y_um")
    spread_um = spread_across(points_um)
    if spread_um <= _LEAST_SPREAD_UM:
        raise collinear
    fit = choose_model(planes, points_px, points_um)
    if fit is None:
        raise BadSettings(describe_contradiction(lines, planes, points_px, points_um))
    expected_spread_um = spread_across(points_px) * np.linalg.norm(fit_affine(points_px, points_um)[:, :2])
    if spread_um < _LEAST_SPREAD_SHARE * expected_spread_um:
        raise collinear

    blind_spot = find_blind_spot(fit, points_px)
    errors = {
        "residual_um": round(fit.errors_um.max(), 1),
        "unchecked_um": min(round(blind_spot.error_um), _MOST_UNCHECKED_UM) if blind_spot else 0,
    }
    calibration = validated(Calibration, fit.settings() | errors, named(lines))
    return Fit(calibration, dict(zip(points, fit.errors_um.tolist(), strict=True)), fit.model.name, blind_spot)


def check_in_image(lines: Indices, points_px: Points, image_size: Size) -> None:
    from_corner_px = points_px + 0.5  # positions count from the centre of the first pixel
    outside = ((from_corner_px < 0) | (from_corner_px > image_size)).any(axis=1)
    if outside.any():
        width, height = image_size
        raise BadSettings(f"{named(lines[outside])}: outside the {width} x {height} image")
