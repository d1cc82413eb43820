"""Choose focus points among the candidates, spread out to the rim of every piece."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slidescout.data.plan import FocusPoint, FocusSpot, Specimen
from slidescout.imaging.geometry import distances
from slidescout.imaging.pieces import Pieces
from slidescout.imaging.types import Floats, Indices, Mask, Points
from slidescout.planning.context import PlanContext
from slidescout.planning.focus_candidates import FocusCandidates, find_focus_candidates
from slidescout.planning.focus_spots import Served, find_focus_spots
from slidescout.planning.masks import SlideMasks

_COVER_SPACINGS = 0.85  # no candidate is further than this from a point, which leaves points about one spacing apart
_POINTS_FOR_TILT = 3
_TILT_BASE_UM = 1300  # a piece gets the points that give its tilt if they can be this far apart

# A candidate's appeal is the gap that it closes, times this base plus this share of its quality.
_APPEAL_BASE = 0.55
_APPEAL_OF_QUALITY = 0.45

# A spare lies between these distances from its point: clear of whatever spoilt that, yet at much the same height.
_NEAREST_SPARE_UM = 300
_FURTHEST_SPARE_UM = 1800


class Focus(NamedTuple):
    points: list[FocusPoint]
    spares: list[FocusPoint]
    spots: list[FocusSpot]


class _Pick(NamedTuple):
    candidate: int
    worth_um: float
    """The gap that it closed."""


class _Spread(NamedTuple):
    picks: list[_Pick]
    nearest_pick: Indices
    """For each candidate, the nearest of those that were picked."""
    gap_um: Floats
    """How far off that is."""


def choose_focus(masks: SlideMasks, pieces: Pieces, scan: Mask, specimen: Specimen, context: PlanContext) -> Focus:
    candidates = find_focus_candidates(masks, pieces, scan, context)
    extents_um = np.hypot(*(pieces.boxes[:, 2:] * masks.grid.cell_um).T)
    cover_um = _COVER_SPACINGS * context.profile.focus_spacing_um
    least_count = 1 if specimen == "tma" else _POINTS_FOR_TILT  # a core is too small to tilt
    spread = _spread_over_pieces(candidates, extents_um, cover_um, least_count)

    ranked = sorted(spread.picks, key=lambda pick: -pick.worth_um)
    chosen = [pick.candidate for pick in ranked[: context.profile.max_focus_points]]
    has_point = np.bincount(candidates.piece[chosen], minlength=len(pieces.areas)) > 0
    has_candidate = np.bincount(candidates.piece, minlength=len(pieces.areas)) > 0
    served = Served(has_point, is_skipped=has_candidate & ~has_point)
    return Focus(
        points=_points(candidates, chosen),
        spares=_points(candidates, _spares(chosen, spread)),
        spots=find_focus_spots(masks, pieces, scan, served, context),
    )


def _spread_over_pieces(candidates: FocusCandidates, extents_um: Floats, cover_um: float, least_count: int) -> _Spread:
    count = len(candidates.um)
    whole = _Spread([], np.empty(count, np.intp), np.empty(count))
    starts = np.flatnonzero(np.diff(candidates.piece, prepend=-1)).tolist()
    for first, after in pairwise([*starts, count]):
        own = slice(first, after)
        spread = _spread(candidates.um[own], candidates.quality[own], cover_um, least_count)
        whole.nearest_pick[own] = spread.nearest_pick + first
        whole.gap_um[own] = spread.gap_um
        # A piece's first point is worth twice the piece's extent, which is more than any gap within it.
        # So when time is short, small crumbs and small gaps go first.
        most_um = 2 * float(extents_um[candidates.piece[first]])
        for pick in spread.picks:
            whole.picks.append(_Pick(first + pick.candidate, min(pick.worth_um, most_um)))
    return whole


def _spread(places_um: Points, quality: Floats, cover_um: float, least_count: int) -> _Spread:
    """Farthest-point sampling of one piece, leaning to quality.

    It reaches the rim first, and so leaves no piece with one line of points if its shape allows more.
    """
    picks = [_Pick(0, math.inf)]
    nearest_pick = np.zeros(len(places_um), np.intp)
    gap_um = distances(places_um, places_um[0])
    appeal = _APPEAL_BASE + _APPEAL_OF_QUALITY * quality
    while len(picks) < len(places_um):
        least_gap_um = cover_um if len(picks) >= least_count else min(cover_um, _TILT_BASE_UM)
        if gap_um.max() <= least_gap_um:
            break
        worth = gap_um * appeal * (gap_um > least_gap_um)
        if len(picks) == 2:  # the third point gives the tilt across the first two
            worth *= 1 + _off_line_um(places_um, places_um[0], places_um[picks[1].candidate]) / _TILT_BASE_UM
        best = int(worth.argmax())
        picks.append(_Pick(best, float(gap_um[best])))
        from_best_um = distances(places_um, places_um[best])
        nearest_pick[from_best_um < gap_um] = best
        np.minimum(gap_um, from_best_um, out=gap_um)
    return _Spread(picks, nearest_pick, gap_um)


def _off_line_um(places_um: Points, start_um: Points, end_um: Points) -> Floats:
    """How far each place is from the line through two points."""
    along_x, along_y = (end_um - start_um).tolist()
    normal = np.array([-along_y, along_x]) / math.hypot(along_x, along_y)
    return np.asarray(np.abs((places_um - start_um) @ normal))


def _spares(chosen: list[int], spread: _Spread) -> list[int]:
    """For each chosen candidate, the best of those round it at a spare's distance, if there is one."""
    at_a_distance = np.flatnonzero((spread.gap_um >= _NEAREST_SPARE_UM) & (spread.gap_um <= _FURTHEST_SPARE_UM))
    # A piece's candidates are in order of quality, so a pick's best spare is the first that is nearest to it.
    none = len(spread.gap_um)
    best_spare = np.full(none, none)
    np.minimum.at(best_spare, spread.nearest_pick[at_a_distance], at_a_distance)
    return [spare for spare in best_spare[chosen].tolist() if spare != none]


def _points(candidates: FocusCandidates, chosen: list[int]) -> list[FocusPoint]:
    some = candidates.at(np.array(chosen, np.intp))
    rows = zip(some.um.tolist(), some.piece.tolist(), some.quality.round(2).tolist(), strict=True)
    return [FocusPoint(x_um=x_um, y_um=y_um, piece=piece, quality=quality) for (x_um, y_um), piece, quality in rows]
