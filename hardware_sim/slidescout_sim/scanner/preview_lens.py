"""Where each pixel of the preview truly lies on the stage.

It shares no code with the daemon's own map, so that a fault in that cannot cancel out.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Lens
from slidescout.imaging import Affine, Array, Floats, Points, Size, frame_corners, transform
from slidescout.settings import Calibration

_CAMERA_SKEW_DEGREES = 2  # at most, from a quarter turn
_MOST_TILT_DEGREES = 3
_CAMERA_DISTANCE_UM = 300_000
_MOST_DISTORTION = 0.02  # in the corners, either way
_NEAREST_CORNER_UM = 5000  # of the preview, from the stage's origin, along each axis
# The standard deviations of what a calibration misses.
_OFFSET_ERROR_UM = 15.0
_SCALE_AND_SHEAR_ERROR = 3e-4

_INVERSE_ROUNDS = 8  # each takes the error down some fifteen times
_SAMPLES_A_SIDE = 17


@dataclass(frozen=True)
class PreviewLens:
    size_px: Size
    um_per_px: float
    distortion: float
    homography: Floats
    """From a pixel, once its distortion is taken out, to the stage."""
    drift: Affine
    """From a pixel to the one that showed the same place when the camera was calibrated."""

    @classmethod
    def random(cls, rng: Generator, size_px: Size, um_per_px: float) -> Self:
        """Turned, perhaps mirrored, tilted and distorting."""
        mounting = np.asarray(_random_turn(rng, um_per_px) @ _random_tilt(rng, size_px, um_per_px), np.float64)
        corners_um = _project(mounting, frame_corners(size_px))
        homography = _shift(_NEAREST_CORNER_UM - corners_um.min(axis=0)) @ mounting
        distortion = rng.uniform(-_MOST_DISTORTION, _MOST_DISTORTION)
        return cls(size_px, um_per_px, distortion, homography, _random_drift(rng, um_per_px))

    @classmethod
    def square(cls, rng: Generator, size_px: Size, um_per_px: float) -> Self:
        """An ideal lens, along the stage's axes: all that a scanner with no calibration can work with."""
        return cls(size_px, um_per_px, 0, np.diag([um_per_px, um_per_px, 1]), _random_drift(rng, um_per_px))

    def to_um(self, points_px: Points) -> Points:
        return self._as_calibrated_um(transform(self.drift, points_px))

    def to_px(self, points_um: Points) -> Points:
        undistorted_px = _project(np.linalg.inv(self.homography), points_um) - self._centre_px
        offsets_px = undistorted_px
        for _ in range(_INVERSE_ROUNDS):
            offsets_px = undistorted_px / self._gain(offsets_px)
        return transform(cv2.invertAffineTransform(self.drift), offsets_px + self._centre_px)

    def calibration(self) -> Calibration:
        """What the scanner believes: all but the drift, which it knows only the size of."""
        along = np.linspace(0, 1, _SAMPLES_A_SIDE)
        samples_px = np.stack(np.meshgrid(along, along), axis=2).reshape(-1, 2) * self.size_px
        believed_um = self._as_calibrated_um(samples_px)
        px_to_um = best_affine(samples_px, believed_um)
        residual_um = np.linalg.norm(self.to_um(samples_px) - believed_um, axis=1).max()
        to_ideal = np.linalg.solve(np.vstack([px_to_um, (0, 0, 1)]), self.homography)
        lens = Lens(
            centre_px=self._centre_px.tolist(),
            radius_px=self._radius_px,
            radial=(self.distortion, 0),
            homography=to_ideal.tolist(),
        )
        return Calibration(
            px_to_um=px_to_um.tolist(), image_size=self.size_px, residual_um=round(residual_um, 1), lens=lens
        )

    @property
    def _centre_px(self) -> Points:
        return np.divide(self.size_px, 2)

    @property
    def _radius_px(self) -> float:
        return float(np.linalg.norm(self._centre_px))

    def _gain(self, offsets_px: Points) -> Floats:
        squared_radii = np.square(offsets_px / self._radius_px).sum(axis=-1, keepdims=True)
        return np.asarray(1 + self.distortion * squared_radii)

    def _as_calibrated_um(self, points_px: Points) -> Points:
        offsets_px = points_px - self._centre_px
        return _project(self.homography, self._centre_px + offsets_px * self._gain(offsets_px))


def best_affine(sources: Points, targets: Points) -> Affine:
    solution, *_ = np.linalg.lstsq(np.column_stack([sources, np.ones(len(sources))]), targets)
    return np.asarray(solution.T, np.float64)


def _project(homography: Array, points: Points) -> Points:
    return np.reshape(cv2.perspectiveTransform(points.reshape(1, -1, 2), homography), points.shape).astype(np.float64)


def _shift(by: Points) -> Floats:
    matrix = np.eye(3)
    matrix[:2, 2] = by
    return matrix


def _random_turn(rng: Generator, um_per_px: float) -> Floats:
    degrees = 90 * rng.integers(4) + rng.uniform(-_CAMERA_SKEW_DEGREES, _CAMERA_SKEW_DEGREES)
    matrix = np.eye(3)
    matrix[:2, :2] = cv2.getRotationMatrix2D((0, 0), degrees, um_per_px)[:, :2] * (rng.choice([-1, 1]), 1)
    return matrix


def _random_tilt(rng: Generator, size_px: Size, um_per_px: float) -> Floats:
    """About the middle of the picture, which goes to the origin."""
    slope = np.tan(np.radians(rng.uniform(0, _MOST_TILT_DEGREES)))
    heading = rng.uniform(0, 2 * np.pi)
    matrix = np.eye(3)
    matrix[2, :2] = np.array([np.cos(heading), np.sin(heading)]) * slope * um_per_px / _CAMERA_DISTANCE_UM
    return np.asarray(matrix @ _shift(-np.divide(size_px, 2)))


def _random_drift(rng: Generator, um_per_px: float) -> Affine:
    linear = np.eye(2) + rng.normal(0, _SCALE_AND_SHEAR_ERROR, (2, 2))
    return np.column_stack([linear, rng.normal(0, _OFFSET_ERROR_UM / um_per_px, 2)])
