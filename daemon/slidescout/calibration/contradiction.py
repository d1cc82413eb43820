"""Name the points that no camera model can reconcile with the rest."""

from collections.abc import Iterable
from itertools import combinations, islice

import numpy as np

from slidescout.calibration.camera_model import AFFINE, K1, MODELS, TILT_X, TILT_Y, Planes, fit_terms, jacobian, predict
from slidescout.calibration.choice import TOLERANCE_PX, choose_model, left_out_errors
from slidescout.imaging.geometry import affine_scale, fit_affine, spread_across, transform
from slidescout.imaging.types import Indices, Mask, Points

POINTS_OF_AN_AFFINE = 3
"""Any so many agree with each other."""
LEAST_SPREAD_PX = 10
"""Across the best line through the points. Below it one pixel's error turns the map by degrees."""

_MOST_TRIPLES = 5000  # all of them, for up to 32 points
_POINTS_FOR_A_LENS = 9
_MOST_WRONG_SHARE = 0.25
_MOST_WRONG = 12


def describe_contradiction(lines: Indices, planes: Planes, points_px: Points, points_um: Points) -> str:
    """Name the points outside the largest group that agrees with itself."""
    groups = _largest_affine_groups(points_px, points_um)
    through_lens = _group_through_a_lens(planes, points_px, points_um)
    if through_lens is not None and all(through_lens.sum() >= group.sum() for group in groups):
        groups = [through_lens]
    trusted = np.all(groups, axis=0) if groups else np.zeros(len(lines), bool)
    suspects = named(lines[~trusted])
    advice = ""
    if len(lines) < _POINTS_FOR_A_LENS:
        advice = f"; if the camera is tilted or distorts, that takes {_POINTS_FOR_A_LENS} points or more, in three rows"

    fit = choose_model(planes, points_px[trusted], points_um[trusted]) if len(groups) == 1 else None
    if fit is None:
        return f"{suspects}: they contradict each other; check them, or add more to show which is wrong{advice}"
    misses = predict(fit.values, planes.from_px(points_px[~trusted])) - planes.from_um(points_um[~trusted])
    worst_um = np.linalg.norm(misses, axis=1).max() * planes.unit_um
    return f"{suspects}: contradicted by the other points, by up to {worst_um:.0f} um; measure again{advice}"


def named(lines: Iterable[int]) -> str:
    numbers = [str(line) for line in lines]
    return f"the points on lines {', '.join(numbers)}" if len(numbers) > 1 else f"the point on line {numbers[0]}"


def _largest_affine_groups(points_px: Points, points_um: Points) -> list[Mask]:
    """RANSAC, with every triple in turn. Gives no group if the largest tells nothing: three points, or all of them."""
    count = len(points_px)
    groups = set()
    for triple in islice(combinations(range(count), POINTS_OF_AN_AFFINE), _MOST_TRIPLES):
        chosen = list(triple)
        if spread_across(points_px[chosen]) < LEAST_SPREAD_PX:
            continue
        px_to_um = fit_affine(points_px[chosen], points_um[chosen])
        residuals_um = np.linalg.norm(transform(px_to_um, points_px) - points_um, axis=1)
        groups.add(tuple(residuals_um <= TOLERANCE_PX * affine_scale(px_to_um)))
    most_inliers = max((sum(group) for group in groups), default=0)
    if not POINTS_OF_AN_AFFINE < most_inliers < count:
        return []
    return [np.array(group) for group in groups if sum(group) == most_inliers]


def _group_through_a_lens(planes: Planes, points_px: Points, points_um: Points) -> Mask | None:
    """Drop the worst point until the rest agree. None if there are too few points, or too many must go."""
    if len(points_px) < _POINTS_FOR_A_LENS:
        return None
    kept = np.ones(len(points_px), bool)
    for _ in range(min(_MOST_WRONG, int(_MOST_WRONG_SHARE * len(kept)))):
        worst = _worst_point(planes.from_px(points_px[kept]), planes.from_um(points_um[kept]))
        kept[np.flatnonzero(kept)[worst]] = False
        if choose_model(planes, points_px[kept], points_um[kept]):
            return kept
    return None


def _worst_point(points: Points, targets: Points) -> int:
    """The one without which the rest fit best. The lens is linearised, so that no gross error derails the fit."""
    values = fit_terms(MODELS[0], points, targets)
    columns = jacobian(values, points, (*AFFINE, TILT_X, TILT_Y, K1))
    fitted, *_ = np.linalg.lstsq(columns, targets.ravel())
    misses = targets - (columns @ fitted).reshape(-1, 2)
    left_out = np.nan_to_num(left_out_errors(columns, misses), posinf=0)
    return int((np.linalg.norm(misses, axis=1) * left_out).argmax())
