"""Preview cameras whose true map is known, written without the product's own lens model."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from slidescout.calibration import fit_calibration


@dataclass(frozen=True)
class TrueCamera:
    """A pinhole camera over the stage, turned and mirrored, with OpenCV's radial distortion."""

    size: tuple[int, int] = (3464, 1155)
    um_per_px: float = 21.65
    distortion: float = 0
    """At the frame's corner."""
    tilt_degrees: float = 0
    off_centre_px: tuple[float, float] = (0, 0)
    middle_um: tuple[float, float] = (20_000, 50_000)

    def to_um(self, points_px):
        half_diagonal_px = np.hypot(*self.size) / 2
        focal_px = 3 * half_diagonal_px
        centre_x, centre_y = np.subtract(self.size, 1) / 2 + self.off_centre_px
        matrix = np.array([[focal_px, 0, centre_x], [0, focal_px, centre_y], [0, 0, 1]])
        coefficients = np.array([self.distortion * 3**2, 0, 0, 0])
        rays = cv2.undistortPoints(np.reshape(points_px, (-1, 1, 2)).astype(float), matrix, coefficients)[:, 0]
        tilt, _ = cv2.Rodrigues(np.radians(self.tilt_degrees) * np.array([0.6, 0.8, 0]))
        rays = np.column_stack([rays, np.ones(len(rays))]) @ tilt.T
        on_glass_um = (rays[:, :2] / rays[:, 2:] - tilt[:2, 2] / tilt[2, 2]) * focal_px * self.um_per_px
        return on_glass_um @ np.array([[0.035, 0.9994], [0.9994, -0.035]]) + self.middle_um

    def lattice_px(self, columns, rows, left=0.04, right=0.96):
        return np.array(list(product(np.linspace(left, right, columns), np.linspace(0.1, 0.9, rows)))) * self.size

    def points(self, points_px, scatter_px=0):
        """As a points file holds them, from its second line."""
        seen_px = points_px + np.random.default_rng(1).normal(0, scatter_px, points_px.shape)
        return dict(enumerate(np.hstack([seen_px, self.to_um(points_px)]).tolist(), 2))

    def calibration(self):
        return fit_calibration(self.points(self.lattice_px(6, 3)), self.size).calibration


def as_csv(points):
    return "x_px,y_px,x_um,y_um\n" + "".join(",".join(map(str, row)) + "\n" for row in points.values())
