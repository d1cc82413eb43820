"""Fit the map from preview pixels to stage micrometres."""

from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from slidescout.data.record import validated
from slidescout.errors import BadSettings
from slidescout.imaging.geometry import affine_scale, transform
from slidescout.imaging.types import Array
from slidescout.settings.camera import Calibration

_LEAST_SPREAD_PX = 10  # across the best line through the points; below it one pixel's error turns the map by degrees
_TOLERANCE_PX = 4  # more than anyone misses a mark by


class Fit(NamedTuple):
    calibration: Calibration
    residuals_um: dict[int, float]
    """By the point's line in the file."""


def fit_calibration(points: dict[int, list[float]], image_size: tuple[int, int]) -> Fit:
    """Least squares, with any rotation, mirror or shear."""
    if len(points) < 3:
        raise BadSettings(f"a calibration needs at least 3 points, and 4 to check itself; there are {len(points)}")
    lines, values = np.array(list(points)), np.array(list(points.values()))
    px, um = values[:, :2], values[:, 2:]
    if (outside := ((px < -0.5) | (px > np.subtract(image_size, 0.5))).any(axis=1)).any():
        raise BadSettings(f"{_name(lines[outside])}: outside the {image_size[0]} x {image_size[1]} image")
    if _spread(px) < _LEAST_SPREAD_PX:
        raise BadSettings(f"{_name(lines)}: collinear in the image; add a point well off that line")
    affine, residuals = _solve(px, um)
    if residuals.max() > _TOLERANCE_PX * affine_scale(affine) and _spread(um) > 1:
        raise BadSettings(_contradiction(lines, px, um))
    if _spread(um) < 0.05 * _spread(px) * np.linalg.norm(affine[:, :2]):
        raise BadSettings(f"{_name(lines)}: collinear on the stage but not in the image; check x_um and y_um")
    settings = {
        "px_to_um": affine.round(8).tolist(),
        "image_size": image_size,
        "residual_um": round(residuals.max(), 1),
    }
    return Fit(validated(Calibration, settings, _name(lines)), dict(zip(points, residuals.tolist(), strict=True)))


def _solve(px: Array, um: Array) -> tuple[Array, Array]:
    affine = np.linalg.lstsq(np.column_stack([px, np.ones(len(px))]), um)[0].T
    return affine, np.linalg.norm(transform(affine, px) - um, axis=1)


def _spread(points: Array) -> float:
    return float(np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[-1] / np.sqrt(len(points)))


def _contradiction(lines: Array, px: Array, um: Array) -> str:
    """Name the points outside the largest group that agrees with itself."""
    groups = set()
    for triple in map(list, islice(combinations(range(len(px)), 3), 5000)):
        if _spread(px[triple]) >= _LEAST_SPREAD_PX:
            affine, _ = _solve(px[triple], um[triple])
            groups.add(
                tuple(np.linalg.norm(transform(affine, px) - um, axis=1) <= _TOLERANCE_PX * affine_scale(affine))
            )
    most = max(map(sum, groups), default=0)
    largest = [group for group in groups if sum(group) == most]
    trusted = np.all(largest, axis=0) if 3 < most < len(px) else np.zeros(len(px), bool)  # any three points agree
    if len(largest) > 1 or not trusted.any():
        return f"{_name(lines[~trusted])}: they contradict each other; check them, or add more to show which is wrong"
    misses = np.linalg.norm(transform(_solve(px[trusted], um[trusted])[0], px) - um, axis=1)[~trusted]
    return f"{_name(lines[~trusted])}: contradicted by the other points, by up to {misses.max():.0f} um; measure again"


def _name(lines: Array) -> str:
    return f"the point{'s on lines' if len(lines) > 1 else ' on line'} {', '.join(map(str, lines))}"
