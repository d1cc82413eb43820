"""Find the slide's plane among the heights, by RANSAC, and tell it from the top of the coverslip."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from slidescout.imaging.types import Floats, Indices, Mask, Points
from slidescout.surface.gaussian_process import TILT_UM_PER_MM

OFF_PLANE_UM = 40
"""More than a slide bows, and far less than a coverslip is thick."""
THINNEST_COVERSLIP_UM = 90
"""As a dry objective sees it: glass looks two thirds as thick as it is."""
_THICKEST_COVERSLIP_UM = 300  # with what lies on it
_STEEPEST_UM_PER_MM = 15  # for a slide in its holder

_FEW_HEIGHTS = 10  # every plane through so few is tried
_SAMPLED_TRIALS = 300
_FLAT_TRIALS = 30
_RISE_NOISE_UM = 1.0  # keeps three heights that are nearly in a row from making up a tilt across it
_SNUG_UM = 10  # a plane is judged by the heights this close, or a steep one could take in a far outlier
_COVERSLIP_SCORE = 0.5  # for a height a coverslip away from the plane; one that lies on the plane scores 1
_STEEPEST_PENALTY = 2.0

# When some heights lie a coverslip's thickness below the rest, their share decides what they are taken for.
_TISSUE_SHARE = 0.25  # with more, the tissue, since autofocus errs upwards
_STRAY_SHARE = 0.05  # with less, strays; and in between, there is no telling
# A venture may well be on dirt. In the upper layer it counts for this much, and not at all against a safe point.
_VENTURE_VOTE = 0.25


class Plane(NamedTuple):
    above_um: Floats
    """How far each height is from the plane, towards the coverslip."""
    undecided: bool
    """Whether the plane may as well be the top of the coverslip as the tissue."""


def find_plane(mm: Points, up_um: Floats, is_venture: Mask) -> Plane:
    """`up_um` are the heights, with the sign that makes the coverslip's side the higher."""
    above_um = _above_best_plane(mm, up_um)
    is_lower = _lower_layer(above_um)
    lower = np.count_nonzero(is_lower)
    venture_vote = _VENTURE_VOTE if is_venture[is_lower].all() else 0
    upper = np.where(is_venture, venture_vote, 1)[on_plane(above_um)].sum()
    share = lower / (lower + upper)
    if share > _TISSUE_SHARE:
        return Plane(above_um - np.median(above_um[is_lower]), undecided=False)
    return Plane(above_um, undecided=bool(share >= _STRAY_SHARE))


def on_plane(above_um: Floats) -> Mask:
    return np.asarray(np.abs(above_um) <= OFF_PLANE_UM)


def on_coverslip(above_um: Floats) -> Mask:
    return (above_um >= THINNEST_COVERSLIP_UM) & (above_um <= _THICKEST_COVERSLIP_UM)


def fit_tilts(runs_mm: Points, rises_um: Floats) -> Points:
    """The rise in um per mm, along x and y, that some moves show, by ridge regression. Sets of moves may be stacked."""
    transposed = runs_mm.swapaxes(-1, -2)
    ridge = (_RISE_NOISE_UM / TILT_UM_PER_MM) ** 2 * np.eye(2)
    tilts = np.linalg.solve(transposed @ runs_mm + ridge, transposed @ rises_um[..., None])
    return np.asarray(tilts[..., 0], np.float64)


def closeness(misses_um: Floats, snug_um: float) -> Floats:
    """1 for no miss, a half for a snug one, and towards 0 beyond, so that a far outlier has no pull."""
    return np.asarray(1 / (1 + (misses_um / snug_um) ** 2))


def _above_best_plane(mm: Points, up_um: Floats) -> Floats:
    triples = _trials(len(up_um))
    anchors = triples[:, 0]
    others = triples[:, 1:]
    tilts = fit_tilts(mm[others] - mm[anchors, None], up_um[others] - up_um[anchors, None])
    levels_um = up_um[anchors] - (tilts * mm[anchors]).sum(axis=1)
    misses_um = up_um - levels_um[:, None] - tilts @ mm.T  # by trial and height

    steepness = np.linalg.norm(tilts, axis=1) / _STEEPEST_UM_PER_MM
    scores = closeness(misses_um, _SNUG_UM).sum(axis=1)
    scores += _COVERSLIP_SCORE * on_coverslip(np.abs(misses_um)).sum(axis=1)
    scores -= _STEEPEST_PENALTY * steepness**2
    scores[steepness > 1] = -np.inf
    return np.asarray(misses_um[scores.argmax()])


def _trials(count: int) -> Indices:
    """Triples of heights to lay a plane through. One height three times gives a flat plane, which is always allowed."""
    if count <= _FEW_HEIGHTS:
        return np.array(list(combinations_with_replacement(range(count), 3)))
    rng = np.random.default_rng(0)
    flat = rng.integers(count, size=(_FLAT_TRIALS, 1)).repeat(3, axis=1)
    return np.vstack([flat, rng.integers(count, size=(_SAMPLED_TRIALS, 3))])


def _lower_layer(above_um: Floats) -> Mask:
    """The heights that lie a coverslip's thickness below the plane, and agree with each other."""
    is_below = on_coverslip(-above_um)
    if not is_below.any():
        return is_below
    below_um = np.sort(above_um[is_below])
    middle_um = below_um[len(below_um) // 2]
    return is_below & on_plane(above_um - middle_um)
