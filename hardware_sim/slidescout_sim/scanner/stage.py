"""The scanner's stage: its own frame, a calibration that is a little off, backlash, and the time that moves take."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.imaging import Array, compose, transform
from slidescout.settings import Calibration, Scanner

_BACKLASH_UM = 8.0
_CALIBRATION_ERROR = (15.0, 3e-4)  # standard deviations: of the offset in um, and of scale and shear


@dataclass(frozen=True)
class Stage:
    calibration: Calibration
    """What the scanner believes."""
    error: Array
    """The affine from a pixel to the pixel that the calibration takes it for."""
    scanner: Scanner

    @classmethod
    def random(cls, rng: Generator, image_size: tuple[int, int], um_per_px: float, scanner: Scanner) -> Self:
        degrees = 90 * rng.integers(4) + rng.uniform(-2, 2)
        linear = cv2.getRotationMatrix2D((0, 0), degrees, um_per_px)[:, :2] * (rng.choice([-1, 1]), 1)
        corners = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * image_size
        believed = np.column_stack([linear, 5000 - (corners @ linear.T).min(axis=0)])
        offset, stretch = _CALIBRATION_ERROR
        error = np.column_stack([np.eye(2) + rng.normal(0, stretch, (2, 2)), rng.normal(0, offset / um_per_px, 2)])
        residual_um = um_per_px * np.linalg.norm(transform(error, corners) - corners, axis=1).max()
        calibration = Calibration(px_to_um=believed.tolist(), image_size=image_size, residual_um=round(residual_um, 1))
        return cls(calibration, error, scanner)

    def true_px_to_um(self, believed: Array) -> Array:
        return compose(believed, self.error)


class Carriage:
    """The stage during one scan, with a clock."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner, self.seconds = scanner, 0.0
        self._commanded: Array | None = None
        self._slack = np.zeros(2)

    def move(self, target_um: Array) -> Array:
        """Where the stage really stops: short of the target, on each axis, by half its backlash."""
        way = np.zeros(2) if self._commanded is None else target_um - self._commanded
        self._slack = np.where(way == 0, self._slack, -np.sign(way) * _BACKLASH_UM / 2)
        if (distance := float(np.hypot(*way))) > np.hypot(
            *self.scanner.field_um
        ):  # a shorter step is in `tile_seconds`
            self.seconds += distance / self.scanner.speed_um_per_s
        self._commanded = target_um
        return np.asarray(target_um + self._slack)
