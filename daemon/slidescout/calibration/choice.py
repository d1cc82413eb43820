"""Choose the simplest camera model that the points support, judging each by the points that it was not shown."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from slidescout.calibration import camera_model
from slidescout.calibration.camera_model import AFFINE, MODELS, Model, Planes
from slidescout.imaging.geometry import affine_scale
from slidescout.imaging.types import Array, Floats, Points
from slidescout.settings.camera import Calibration

TOLERANCE_PX = 4
"""More than anyone misses a mark by."""
_LEFT_OUT_TOLERANCE_PX = 2 * TOLERANCE_PX  # a corner that is left out is predicted less well than it is measured
_CLOSE_ENOUGH_PX = 0.1  # no richer model is tried
_WORTH_MORE_TERMS = 0.6  # a richer model must cut the left-out error to this share, which noise seldom does
_LEAST_CHECKED_SHARE = 1e-3  # of a point's error; if less of it shows in the fit, the others do not check it


class Candidate(NamedTuple):
    model: Model
    planes: Planes
    values: Floats
    um_per_px: float
    residuals_um: Floats
    left_out_um: Floats
    """For each point, how far the fit to all the others misses it. Infinite if they do not determine it."""

    @property
    def errors_um(self) -> Floats:
        """The left-out error where there is one, and else the residual."""
        return np.where(np.isfinite(self.left_out_um), self.left_out_um, self.residuals_um)

    @property
    def typical_error_um(self) -> float:
        return math.sqrt(np.square(self.errors_um).mean())

    @property
    def explains_the_points(self) -> bool:
        """A lens could bend to fit a mistyped point, so the other points must vouch for each."""
        if not self.residuals_um.max() <= TOLERANCE_PX * self.um_per_px:
            return False
        if self.model.terms == AFFINE:
            return True
        return bool(self.left_out_um.max() <= _LEFT_OUT_TOLERANCE_PX * self.um_per_px) and self._is_a_camera()

    def settings(self) -> dict[str, object]:
        """The keys of a `Calibration` that hold the map."""
        px_to_um, lens = camera_model.as_affine_and_lens(self.values, self.planes)
        return {
            "px_to_um": px_to_um.round(8).tolist(),
            "image_size": self.planes.image_size,
            "lens": lens and lens.model_dump(),
        }

    def _is_a_camera(self) -> bool:
        try:
            Calibration.model_validate(self.settings())
        except ValidationError:
            return False
        return True


def choose_model(planes: Planes, points_px: Points, points_um: Points) -> Candidate | None:
    """None if no model explains the points."""
    chosen = None
    for model in MODELS:
        if chosen and chosen.errors_um.max() <= _CLOSE_ENOUGH_PX * chosen.um_per_px:
            break
        if model.terms != AFFINE and len(model.terms) >= 2 * (len(points_px) - 1):  # with one left out, any would fit
            break
        candidate = fit_model(model, planes, points_px, points_um)
        is_better = chosen is None or candidate.typical_error_um < _WORTH_MORE_TERMS * chosen.typical_error_um
        if is_better and candidate.explains_the_points:
            chosen = candidate
    return chosen


def fit_model(model: Model, planes: Planes, points_px: Points, points_um: Points) -> Candidate:
    points = planes.from_px(points_px)
    targets = planes.from_um(points_um)
    values = camera_model.fit_terms(model, points, targets)
    misses_um = (targets - camera_model.predict(values, points)) * planes.unit_um
    left_out_um = left_out_errors(camera_model.jacobian(values, points, model.terms), misses_um)
    um_per_px = affine_scale(values[list(AFFINE)].reshape(2, 3)) * planes.unit_um / planes.unit_px
    return Candidate(model, planes, values, um_per_px, np.linalg.norm(misses_um, axis=1), left_out_um)


def left_out_errors(jacobian: Array, misses: Points) -> Floats:
    """Leave-one-out without fitting again: a least-squares fit absorbs a known share of each point's error."""
    errors = np.full(len(misses), np.inf)
    if not camera_model.is_determined(jacobian):
        return errors
    basis, _ = np.linalg.qr(jacobian)
    by_point = basis.reshape(len(misses), 2, -1)
    shown_shares = np.eye(2) - by_point @ by_point.transpose(0, 2, 1)
    is_checked = np.linalg.eigvalsh(shown_shares).min(axis=1) > _LEAST_CHECKED_SHARE
    unabsorbed = np.linalg.solve(shown_shares[is_checked], misses[is_checked, :, None])
    errors[is_checked] = np.linalg.norm(unabsorbed, axis=(1, 2))
    return errors
