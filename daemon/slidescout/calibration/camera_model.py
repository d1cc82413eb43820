"""The map from pixels to the stage as a list of terms, and their least-squares fit.

Both planes are normalised here: their origin is the middle, and their unit about half the frame's diagonal.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from slidescout.data.lens import Lens
from slidescout.imaging.geometry import fit_affine, frame_lattice
from slidescout.imaging.lens import project, undistort
from slidescout.imaging.types import Affine, Array, Floats, Points, Size

TERM_COUNT = 12
AFFINE = (0, 1, 2, 3, 4, 5)
TILT_X = 6
TILT_Y = 7
K1 = 8
K2 = 9
CENTRE = (10, 11)

_NUDGE = 1e-6  # of a term, for its derivative
_MOST_STEPS = 30
_SMALLEST_STEP = 1e-9
_STEP_SHARES = (1, 0.5, 0.25, 0.1, 0.01)
_NO_EFFECT = 1e-7  # a combination of terms that moves the points so little, beside the others, is not determined


class Model(NamedTuple):
    name: str
    terms: tuple[int, ...]
    """Those that it fits. The others are zero."""


MODELS = (
    Model("affine", AFFINE),
    Model("radial distortion", (*AFFINE, K1)),
    Model("perspective", (*AFFINE, TILT_X, TILT_Y)),
    Model("perspective and radial distortion", (*AFFINE, TILT_X, TILT_Y, K1)),
    Model("perspective and radial distortion of two terms", (*AFFINE, TILT_X, TILT_Y, K1, K2)),
    Model("perspective and off-centre radial distortion", (*AFFINE, TILT_X, TILT_Y, K1, K2, *CENTRE)),
)
"""Simplest first."""


class Planes(NamedTuple):
    """How pixels and micrometres are normalised."""

    image_size: Size
    middle_um: Points
    unit_um: float

    @classmethod
    def of(cls, image_size: Size, points_px: Points, points_um: Points) -> Self:
        """Unlike an affine's scale, the ratio of the spreads is not thrown by one mistyped position."""
        middle_um = np.median(points_um, axis=0)
        spread_um = np.median(np.linalg.norm(points_um - middle_um, axis=1))
        spread_px = np.median(np.linalg.norm(points_px - np.median(points_px, axis=0), axis=1))
        um_per_px = spread_um / spread_px if spread_um and spread_px else 1
        return cls(image_size, middle_um, float(um_per_px * math.hypot(*image_size) / 2))

    @property
    def unit_px(self) -> float:
        return math.hypot(*self.image_size) / 2

    @property
    def middle_px(self) -> Points:
        return np.asarray(np.subtract(self.image_size, 1) / 2)

    @property
    def whole_frame_px(self) -> Points:
        return frame_lattice(self.image_size) - 0.5

    def from_px(self, points_px: Points) -> Points:
        return (points_px - self.middle_px) / self.unit_px

    def from_um(self, points_um: Points) -> Points:
        return (points_um - self.middle_um) / self.unit_um


def predict(values: Floats, points: Points) -> Points:
    """Where on the stage the terms with these values put points of the image."""
    centre, radius, radial = _distortion(values)
    undistorted = centre + radius * undistort((points - centre) / radius, radial)
    return project(_homography(values), undistorted)


def jacobian(values: Floats, points: Points, terms: tuple[int, ...]) -> Array:
    """A column for each term: how it moves the first point's x, then its y, then the next point's."""
    nudges = _NUDGE * np.eye(TERM_COUNT)[list(terms)]
    moves = [predict(values + nudge, points) - predict(values - nudge, points) for nudge in nudges]
    return np.column_stack([move.ravel() for move in moves]) / (2 * _NUDGE)


def is_determined(columns: Array) -> bool:
    """Whether a Jacobian's points fix all of its terms."""
    return bool(np.linalg.matrix_rank(columns, rtol=_NO_EFFECT) == columns.shape[1])


def fit_terms(model: Model, points: Points, targets: Points) -> Floats:
    """The values of all the terms, by Gauss-Newton steps from the best affine."""
    values = np.zeros(TERM_COUNT)
    values[list(AFFINE)] = fit_affine(points, targets).ravel()
    if model.terms == AFFINE:
        return values

    def cost(trial: Floats) -> float:
        return float(np.square(predict(trial, points) - targets).sum())

    for _ in range(_MOST_STEPS):
        misses = targets - predict(values, points)
        step = np.zeros(TERM_COUNT)
        step[list(model.terms)], *_ = np.linalg.lstsq(jacobian(values, points, model.terms), misses.ravel(), _NO_EFFECT)
        trials = (values + share * step for share in _STEP_SHARES)
        present_cost = cost(values)
        better = next((trial for trial in trials if cost(trial) < present_cost), None)
        if better is None or np.abs(step).max() < _SMALLEST_STEP:
            break
        values = better
    return values


def as_affine_and_lens(values: Floats, planes: Planes) -> tuple[Affine, Lens | None]:
    """In pixels and micrometres. The affine is the one that comes closest over the whole frame."""
    frame_px = planes.whole_frame_px
    frame_um = predict(values, planes.from_px(frame_px)) * planes.unit_um + planes.middle_um
    px_to_um = fit_affine(frame_px, frame_um)
    if not values[len(AFFINE) :].any():
        return px_to_um, None

    from_px = np.column_stack([np.eye(2), -planes.middle_px]) / planes.unit_px
    to_um = np.column_stack([planes.unit_um * np.eye(2), planes.middle_um])
    homography = np.linalg.solve(_square(px_to_um), _square(to_um) @ _homography(values) @ _square(from_px))
    centre, radius, radial = _distortion(values)
    lens = Lens.model_construct(
        centre_px=tuple((centre * planes.unit_px + planes.middle_px).tolist()),
        radius_px=radius * planes.unit_px,
        radial=radial,
        homography=tuple(map(tuple, homography.tolist())),
    )
    return px_to_um, lens


def _homography(values: Floats) -> Floats:
    return np.append(values[: TILT_Y + 1], 1).reshape(3, 3)


def _distortion(values: Floats) -> tuple[Points, float, tuple[float, float]]:
    """Its centre, a radius that takes in the whole frame, and its coefficients with that radius as the unit."""
    centre = values[list(CENTRE)]
    radius = 1 + math.hypot(*centre)
    return centre, radius, (float(values[K1]) * radius**2, float(values[K2]) * radius**4)


def _square(affine: Affine) -> Floats:
    return np.vstack([affine, (0, 0, 1)])
