"""What a layout of points cannot show. An affine fits four corners and the centre perfectly, whatever the lens."""

import math
from typing import NamedTuple

import numpy as np

from slidescout.calibration.camera_model import K1, TILT_X, TILT_Y, jacobian
from slidescout.calibration.choice import Candidate, left_out_errors
from slidescout.imaging.types import Points

_DISTANCE_IN_HALF_DIAGONALS = 3  # from a usual preview camera to the slide
_TILT = math.tan(math.radians(3)) / _DISTANCE_IN_HALF_DIAGONALS
_USUAL_FAULTS = {
    K1: ("up to 2% of radial distortion", 0.02),
    TILT_X: ("up to 3 degrees of tilt", _TILT),
    TILT_Y: ("up to 3 degrees of tilt", _TILT),
}
_FINEST_PX = 0.25  # no mark is found more exactly, so a smaller error shows nothing
_STANDARD_ERRORS = 2
_NEGLIGIBLE_PX = 2  # the scan's own margin takes care of so much


class BlindSpot(NamedTuple):
    fault: str
    error_um: float
    """How much further off than the left-out points it could put a position in the frame."""


def find_blind_spot(fit: Candidate, points_px: Points) -> BlindSpot | None:
    """The worst error that the points would not give away, if that matters."""
    spots = [
        BlindSpot(fault, _hidden_error_um(fit, points_px, term, amount))
        for term, (fault, amount) in _USUAL_FAULTS.items()
        if term not in fit.model.terms
    ]
    spots.append(BlindSpot("their own scatter, magnified beyond them,", _extrapolated_error_um(fit, points_px)))
    worst = max(spots, key=lambda spot: spot.error_um)
    return worst if worst.error_um > _NEGLIGIBLE_PX * fit.um_per_px else None


def _hidden_error_um(fit: Candidate, points_px: Points, term: int, amount: float) -> float:
    """Give the camera that fault, fit the model to it, and compare what the points show with what is so."""
    points = fit.planes.from_px(points_px)
    frame = fit.planes.from_px(fit.planes.whole_frame_px)
    at_points = jacobian(fit.values, points, (*fit.model.terms, term))
    over_frame = jacobian(fit.values, frame, (*fit.model.terms, term))
    absorbed, *_ = np.linalg.lstsq(at_points[:, :-1], at_points[:, -1])
    unabsorbed_um = np.append(-absorbed, 1) * amount * fit.planes.unit_um

    true_um = np.linalg.norm((over_frame @ unabsorbed_um).reshape(-1, 2), axis=1).max()
    left_out_um = left_out_errors(at_points[:, :-1], (at_points @ unabsorbed_um).reshape(-1, 2))
    shown_um = left_out_um[np.isfinite(left_out_um)].max(initial=0)
    measured_um = fit.errors_um.max()
    # More of the fault than this share would have shown as a larger error than was measured.
    noticeable_um = max(measured_um, _FINEST_PX * fit.um_per_px)
    possible_share = noticeable_um / max(shown_um, noticeable_um)
    return float(possible_share * true_um - measured_um)


def _extrapolated_error_um(fit: Candidate, points_px: Points) -> float:
    """From the standard error of the fit, where in the frame that is largest."""
    at_points = jacobian(fit.values, fit.planes.from_px(points_px), fit.model.terms)
    over_frame = jacobian(fit.values, fit.planes.from_px(fit.planes.whole_frame_px), fit.model.terms)
    spare_measurements = max(1, 2 * len(points_px) - len(fit.model.terms))
    scatter_um = math.sqrt(np.square(fit.residuals_um).sum() / spare_measurements)
    covariance = np.linalg.pinv(at_points.T @ at_points)
    variances = ((over_frame @ covariance) * over_frame).sum(axis=1).reshape(-1, 2).sum(axis=1)
    return float(_STANDARD_ERRORS * scatter_um * math.sqrt(variances.max()) - fit.errors_um.max())
