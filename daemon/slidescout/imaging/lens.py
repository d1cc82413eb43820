"""Perspective and radial distortion. Points are x, y rows, in arrays of any shape."""

import numpy as np
from numpy.typing import ArrayLike

from slidescout.data.lens import Lens
from slidescout.imaging.types import Floats, Points

_RADII = np.linspace(0, 1, 4097)  # interpolating between so many is good to a ten-thousandth of a pixel


def to_ideal(lens: Lens, points_px: Points) -> Points:
    """Where a camera without the lens's faults would show these pixels."""
    offsets = (points_px - lens.centre_px) / lens.radius_px
    return project(lens.homography, undistort(offsets, lens.radial) * lens.radius_px + lens.centre_px)


def from_ideal(lens: Lens, ideal_px: Points) -> Points:
    """The inverse of `to_ideal`."""
    offsets = (project(np.linalg.inv(lens.homography), ideal_px) - lens.centre_px) / lens.radius_px
    return np.asarray(distort(offsets, lens.radial) * lens.radius_px + lens.centre_px)


def project(homography: ArrayLike, points: ArrayLike) -> Points:
    matrix = np.asarray(homography)
    homogeneous = np.asarray(points) @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(homogeneous[..., :2] / homogeneous[..., 2:])


def undistort(offsets: Points, radial: tuple[float, float]) -> Points:
    """Offsets from the centre of distortion, as a lens without it would show them. Their unit is the largest radius."""
    radii = np.linalg.norm(offsets, axis=-1, keepdims=True)
    return np.asarray(offsets * _gain(radii, radial))


def distort(offsets: Points, radial: tuple[float, float]) -> Points:
    """The inverse of `undistort`."""
    gains = _gain(_RADII, radial)
    radii = np.linalg.norm(offsets, axis=-1, keepdims=True)
    return np.asarray(offsets / np.interp(radii, _RADII * gains, gains))


def least_magnification(radial: tuple[float, float]) -> float:
    """Of `undistort`, along any radius. At zero or less it folds the picture over, and has no inverse."""
    return float((np.diff(_RADII * _gain(_RADII, radial)) / np.diff(_RADII)).min())


def _gain(radii: Floats, radial: tuple[float, float]) -> Floats:
    """It stays as it is beyond the largest radius, where a polynomial would run wild."""
    k1, k2 = radial
    squared = np.minimum(radii, 1) ** 2
    return np.asarray(1 + k1 * squared + k2 * squared**2)
