"""The scanner's stage: its own frame, a calibration that is a little off, backlash, and the time that moves take."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.imaging import Affine, Points, Size, compose, frame_corners, transform
from slidescout.settings import Calibration, Scanner

_BACKLASH_UM = 8.0
_CAMERA_SKEW_DEGREES = 2  # at most, from a quarter turn
_NEAREST_CORNER_UM = 5000  # of the preview, from the stage's origin, along each axis
# The calibration's standard deviations.
_OFFSET_ERROR_UM = 15.0
_SCALE_AND_SHEAR_ERROR = 3e-4


@dataclass(frozen=True)
class Stage:
    calibration: Calibration
    """What the scanner believes."""
    error: Affine
    """From a pixel to the pixel that the calibration takes it for."""
    scanner: Scanner

    @classmethod
    def random(cls, rng: Generator, image_size: Size, um_per_px: float, scanner: Scanner) -> Self:
        corners_px = frame_corners(image_size)
        believed = _random_mounting(rng, corners_px, um_per_px)
        linear_error = np.eye(2) + rng.normal(0, _SCALE_AND_SHEAR_ERROR, (2, 2))
        offset_error_px = rng.normal(0, _OFFSET_ERROR_UM / um_per_px, 2)
        error = np.column_stack([linear_error, offset_error_px])

        residuals_px = np.linalg.norm(transform(error, corners_px) - corners_px, axis=1)
        residual_um = round(um_per_px * residuals_px.max(), 1)
        calibration = Calibration(px_to_um=believed.tolist(), image_size=image_size, residual_um=residual_um)
        return cls(calibration, error, scanner)

    def true_px_to_um(self, believed: Affine) -> Affine:
        return compose(believed, self.error)


def _random_mounting(rng: Generator, corners_px: Points, um_per_px: float) -> Affine:
    """From pixels to the stage, for a camera that is turned and perhaps mirrored."""
    degrees = 90 * rng.integers(4) + rng.uniform(-_CAMERA_SKEW_DEGREES, _CAMERA_SKEW_DEGREES)
    turn = cv2.getRotationMatrix2D((0, 0), degrees, um_per_px)[:, :2]
    linear = turn * (rng.choice([-1, 1]), 1)
    shift_um = _NEAREST_CORNER_UM - (corners_px @ linear.T).min(axis=0)
    return np.column_stack([linear, shift_um])


class Carriage:
    """The stage during one scan, with a clock."""

    def __init__(self, scanner: Scanner) -> None:
        self.seconds = 0.0
        self._scanner = scanner
        self._commanded_um: Points | None = None
        self._slack_um = np.zeros(2)

    def move(self, target_um: Points) -> Points:
        """Where the stage really stops: short of the target, on each axis, by half its backlash."""
        move_um = np.zeros(2) if self._commanded_um is None else target_um - self._commanded_um
        self._commanded_um = target_um
        moved = move_um != 0
        self._slack_um[moved] = -np.sign(move_um[moved]) * _BACKLASH_UM / 2
        distance_um = math.hypot(*move_um)
        if distance_um > math.hypot(*self._scanner.field_um):  # a shorter step is in `tile_seconds`
            self.seconds += distance_um / self._scanner.speed_um_per_s
        return np.asarray(target_um + self._slack_um)
