"""Choose where to measure next. No place is named twice, and the total is bounded, so a loop that asks again ends."""

import numpy as np

from slidescout.data.plan import FocusPoint
from slidescout.imaging.geometry import distances, nearest
from slidescout.imaging.types import Mask, Points
from slidescout.limits import MAX_FOCUS_POINTS, MAX_SURFACE_PAIRS
from slidescout.surface.outliers import LEAST_TO_CHECK, Screened
from slidescout.surface.place_heights import PlaceHeights
from slidescout.surface.plan_layout import SAME_PLACE_UM, Measured, PlanLayout, places_of
from slidescout.surface.ventures import choose_ventures

_HEIGHTS_PER_FOCUS_POINT = 4  # in all: enough to trace a step across a section
_LEAST_ALLOWANCE = 40  # of heights, since a plan with few safe points needs the more others
_SPARE_REACH_UM = 2000


def choose_next_points(
    layout: PlanLayout, measured: Measured, heights: Screened, at_spots: PlaceHeights, to_review: Mask, sent: int
) -> list[FocusPoint]:
    """Most needed first.

    `to_review` flags the spots that a review would be about. `sent` is how many heights the request held, repeated
    ones included.
    """
    room = _room(layout, measured, sent)
    if room <= 0:
        return []
    untried = [point for point in layout.safe_points if not _is_measured(point, measured.um)]
    points = _spares(layout, measured, heights, set(untried))

    lacking = LEAST_TO_CHECK - np.count_nonzero(heights.trusted) - len(points)
    if lacking > 0:
        points += [point for point in untried if point not in points][:lacking]
    if heights.trusted.any() or not points:  # a venture is better judged against heights from safe points
        points += choose_ventures(layout.spots, at_spots, to_review, heights, places_of(points), room - len(points))
    return points[:room]


def _room(layout: PlanLayout, measured: Measured, sent: int) -> int:
    """How many more may be asked for, within the scan's time and what the next request may hold."""
    most_in_request = min(MAX_FOCUS_POINTS, MAX_SURFACE_PAIRS // max(1, layout.place_count))
    most_in_scan = max(_LEAST_ALLOWANCE, _HEIGHTS_PER_FOCUS_POINT * len(layout.focus_points))
    return min(most_in_request - sent, most_in_scan - len(measured.um))


def _is_measured(point: FocusPoint, measured_um: Points) -> bool:
    apart_um = distances(measured_um, np.array([point.x_um, point.y_um]))
    return bool(apart_um.min(initial=np.inf) <= SAME_PLACE_UM)


def _spares(layout: PlanLayout, measured: Measured, heights: Screened, untried: set[FocusPoint]) -> list[FocusPoint]:
    """For each safe point that is not trusted, the nearest spare on its piece, unless that has been measured too."""
    spares_um = places_of(layout.spares)
    spare_pieces = np.array([spare.piece for spare in layout.spares], np.intp)
    chosen = []
    for index in np.flatnonzero(~heights.trusted & ~measured.is_venture):
        near = distances(spares_um, measured.um[index]) <= _SPARE_REACH_UM
        eligible = np.flatnonzero(near & (spare_pieces == measured.sites.piece[index]))
        if len(eligible):
            chosen.append(layout.spares[eligible[nearest(spares_um[eligible], measured.um[index])]])
    return [spare for spare in dict.fromkeys(chosen) if spare in untried]
