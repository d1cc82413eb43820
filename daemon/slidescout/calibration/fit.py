"""Fit the map from preview pixels to stage micrometres."""

from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from slidescout.data.record import validated
from slidescout.errors import BadSettings
from slidescout.imaging.geometry import affine_scale, spread_across, transform
from slidescout.imaging.types import Affine, Floats, Indices, Mask, Points, Size
from slidescout.settings.camera import Calibration

_POINTS_OF_AN_AFFINE = 3  # any so many agree with each other
_LEAST_SPREAD_PX = 10  # across the best line through the points; below it one pixel's error turns the map by degrees
_LEAST_SPREAD_UM = 1  # below it the stage's positions are on one line, whatever else is wrong with them
_LEAST_SPREAD_SHARE = 0.05  # of the spread on the stage that the spread in the image leads one to expect
_TOLERANCE_PX = 4  # more than anyone misses a mark by
_MOST_TRIPLES = 5000  # all of them, for up to 32 points


class Fit(NamedTuple):
    calibration: Calibration
    residuals_um: dict[int, float]
    """By the point's line in the file."""


def fit_calibration(points: dict[int, list[float]], image_size: Size) -> Fit:
    """Least squares, with any rotation, mirror or shear. `points` has x_px, y_px, x_um and y_um by line number."""
    if len(points) < _POINTS_OF_AN_AFFINE:
        raise BadSettings(f"a calibration needs at least 3 points, and 4 to check itself; there are {len(points)}")
    lines = np.array(list(points))
    points_px, points_um = np.hsplit(np.array(list(points.values())), 2)
    _check_in_image(lines, points_px, image_size)

    px_to_um = _least_squares(points_px, points_um)
    residuals_um = _residuals_um(px_to_um, points_px, points_um)
    spread_um = spread_across(points_um)
    if residuals_um.max() > _tolerance_um(px_to_um) and spread_um > _LEAST_SPREAD_UM:
        raise BadSettings(_describe_contradiction(lines, points_px, points_um))
    expected_spread_um = spread_across(points_px) * np.linalg.norm(px_to_um[:, :2])
    if spread_um < _LEAST_SPREAD_SHARE * expected_spread_um:
        raise BadSettings(f"{_named(lines)}: collinear on the stage but not in the image; check x_um and y_um")

    settings = {
        "px_to_um": px_to_um.round(8).tolist(),
        "image_size": image_size,
        "residual_um": round(residuals_um.max(), 1),
    }
    calibration = validated(Calibration, settings, _named(lines))
    return Fit(calibration, dict(zip(points, residuals_um.tolist(), strict=True)))


def _check_in_image(lines: Indices, points_px: Points, image_size: Size) -> None:
    from_corner_px = points_px + 0.5  # positions count from the centre of the first pixel
    outside = ((from_corner_px < 0) | (from_corner_px > image_size)).any(axis=1)
    if outside.any():
        width, height = image_size
        raise BadSettings(f"{_named(lines[outside])}: outside the {width} x {height} image")
    if spread_across(points_px) < _LEAST_SPREAD_PX:
        raise BadSettings(f"{_named(lines)}: collinear in the image; add a point well off that line")


def _least_squares(points_px: Points, points_um: Points) -> Affine:
    homogeneous = np.column_stack([points_px, np.ones(len(points_px))])
    solution, *_ = np.linalg.lstsq(homogeneous, points_um)
    return np.asarray(solution.T, np.float64)


def _residuals_um(px_to_um: Affine, points_px: Points, points_um: Points) -> Floats:
    return np.asarray(np.linalg.norm(transform(px_to_um, points_px) - points_um, axis=1))


def _tolerance_um(px_to_um: Affine) -> float:
    return _TOLERANCE_PX * affine_scale(px_to_um)


def _describe_contradiction(lines: Indices, points_px: Points, points_um: Points) -> str:
    """Name the points outside the largest group that agrees with itself."""
    groups = _largest_consensus_groups(points_px, points_um)
    trusted = np.all(groups, axis=0) if groups else np.zeros(len(lines), bool)
    suspects = _named(lines[~trusted])
    if len(groups) != 1:
        return f"{suspects}: they contradict each other; check them, or add more to show which is wrong"
    px_to_um = _least_squares(points_px[trusted], points_um[trusted])
    worst_um = _residuals_um(px_to_um, points_px[~trusted], points_um[~trusted]).max()
    return f"{suspects}: contradicted by the other points, by up to {worst_um:.0f} um; measure again"


def _largest_consensus_groups(points_px: Points, points_um: Points) -> list[Mask]:
    """RANSAC, with every triple in turn. Gives no group if the largest tells nothing: three points, or all of them."""
    count = len(points_px)
    groups = set()
    for triple in islice(combinations(range(count), _POINTS_OF_AN_AFFINE), _MOST_TRIPLES):
        chosen = list(triple)
        if spread_across(points_px[chosen]) >= _LEAST_SPREAD_PX:
            px_to_um = _least_squares(points_px[chosen], points_um[chosen])
            inliers = _residuals_um(px_to_um, points_px, points_um) <= _tolerance_um(px_to_um)
            groups.add(tuple(inliers))
    most_inliers = max((sum(group) for group in groups), default=0)
    if not _POINTS_OF_AN_AFFINE < most_inliers < count:
        return []
    return [np.array(group) for group in groups if sum(group) == most_inliers]


def _named(lines: Indices) -> str:
    numbers = ", ".join(str(line) for line in lines)
    return f"the points on lines {numbers}" if len(lines) > 1 else f"the point on line {numbers}"
