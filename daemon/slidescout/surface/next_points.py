"""Choose where to measure next. No place is named twice, and the total is bounded, so a loop that asks again ends."""

from typing import NamedTuple

import numpy as np

from slidescout.data.plan import FocusPoint
from slidescout.imaging.geometry import distances, nearest
from slidescout.imaging.types import Floats, Indices, Points
from slidescout.limits import MAX_FOCUS_POINTS, MAX_SURFACE_PAIRS
from slidescout.surface.likely_tissue import is_clear_of_artifacts, likely_clean
from slidescout.surface.outliers import LEAST_TO_CHECK, Screened
from slidescout.surface.plan_layout import SAME_PLACE_UM, Measured, PlanLayout, places_of
from slidescout.surface.sites import UM_PER_MM
from slidescout.surface.terraces import find_links
from slidescout.surface.tile_heights import BLURRING_UM

_HEIGHTS_PER_FOCUS_POINT = 4  # in all: enough to trace a step across a section, tile by tile
_SAFE_POINT_PREFERENCE = 2.0  # an unrated place must be so many times less sure than a safe point to come before it
_SPARE_REACH_UM = 2000
_LEAST_APART_UM = 1500  # of the points of one round, since each may settle the tiles round it
_UNRATED = 0.0  # the quality of a place that the planner did not choose
_TRACED_FIELDS = 1.3  # a step between two heights that are this near is placed as well as a tile can follow it


class _Candidates(NamedTuple):
    um: Points
    piece: Indices
    quality: Floats
    need: Floats


def choose_next_points(
    layout: PlanLayout, measured: Measured, heights: Screened, need_um: Floats, sent: int
) -> list[FocusPoint]:
    """Most needed first. `sent` is how many heights the request held, repeated ones included."""
    room = _room(layout, measured, sent)
    if room <= 0:
        return []
    untried = [point for point in layout.safe_points if not _is_measured(point, measured.um)]
    points = _spares(layout, measured, heights, set(untried))

    lacking = LEAST_TO_CHECK - np.count_nonzero(heights.trusted) - len(points)
    if lacking > 0:
        points += [point for point in untried if point not in points][:lacking]
    points += _across_steps(layout, heights, np.vstack([measured.um, places_of(points)]))
    if heights.trusted.any():
        candidates = _candidates(layout, untried, need_um)
        points += _spread_out(candidates, measured.um, places_of(points), room - len(points))
    return points[:room]


def _room(layout: PlanLayout, measured: Measured, sent: int) -> int:
    """How many more may be asked for, within the scan's time and what the next request may hold."""
    most_in_request = min(MAX_FOCUS_POINTS, MAX_SURFACE_PAIRS // max(1, len(layout.tiles)))
    most_in_scan = _HEIGHTS_PER_FOCUS_POINT * len(layout.focus_points)
    return min(most_in_request - sent, most_in_scan - len(measured.um))


def _is_measured(point: FocusPoint, measured_um: Points) -> bool:
    apart_um = distances(measured_um, np.array([point.x_um, point.y_um]))
    return bool(apart_um.min(initial=np.inf) <= SAME_PLACE_UM)


def _spares(layout: PlanLayout, measured: Measured, heights: Screened, untried: set[FocusPoint]) -> list[FocusPoint]:
    """For each height that is not trusted, the nearest spare on its piece, unless that has been measured too."""
    spares_um = places_of(layout.spares)
    spare_pieces = np.array([spare.piece for spare in layout.spares], np.intp)
    chosen = []
    for index in np.flatnonzero(~heights.trusted):
        near = distances(spares_um, measured.um[index]) <= _SPARE_REACH_UM
        eligible = np.flatnonzero(near & (spare_pieces == measured.sites.piece[index]))
        if len(eligible):
            chosen.append(layout.spares[eligible[nearest(spares_um[eligible], measured.um[index])]])
    return [spare for spare in dict.fromkeys(chosen) if spare in untried]


def _across_steps(layout: PlanLayout, heights: Screened, taken_um: Points) -> list[FocusPoint]:
    """Bisect each link between heights that are at odds, the longest first. Round by round, that traces a step."""
    trusted = heights.sites.at(heights.trusted)
    if len(trusted) < LEAST_TO_CHECK:
        return []
    first, second = find_links(trusted, heights.z_um[heights.trusted]).at_odds
    starts_um = UM_PER_MM * trusted.mm[first]
    ends_um = UM_PER_MM * trusted.mm[second]
    lengths_um = np.linalg.norm(ends_um - starts_um, axis=1)
    middles_um = ((starts_um + ends_um) / 2).round(1)
    traced_um = _TRACED_FIELDS * min(layout.plan.field_um)
    is_open = (lengths_um > traced_um) & is_clear_of_artifacts(layout.plan, middles_um)

    points = []
    for link in sorted(np.flatnonzero(is_open), key=lambda link: -lengths_um[link]):
        middle_um = middles_um[link]
        piece = trusted.piece[first[link]]
        if layout.piece_at(middle_um) == piece and distances(taken_um, middle_um).min() > traced_um / 3:
            points.append(FocusPoint(x_um=middle_um[0], y_um=middle_um[1], piece=piece, quality=_UNRATED))
            taken_um = np.vstack([taken_um, middle_um])
    return points


def _candidates(layout: PlanLayout, untried: list[FocusPoint], need_um: Floats) -> _Candidates:
    """The safe points on unsure tiles, and the centres of unsure tiles that are likely to be clean tissue."""
    unsure = need_um > BLURRING_UM
    points = []
    needs = []
    for point in untried if unsure.any() else ():
        tile = layout.tile_at(np.array([point.x_um, point.y_um]))
        if tile is not None and unsure[tile]:
            points.append(point)
            needs.append(_SAFE_POINT_PREFERENCE * need_um[tile])
    tiles = likely_clean(layout, np.flatnonzero(unsure))
    return _Candidates(
        um=np.vstack([places_of(points), layout.tiles_um[tiles]]),
        piece=np.array([*(point.piece for point in points), *layout.tiles.piece[tiles]], np.intp),
        quality=np.array([*(point.quality for point in points), *np.full(len(tiles), _UNRATED)]),
        need=np.concatenate([needs, need_um[tiles]]),
    )


def _spread_out(candidates: _Candidates, measured_um: Points, chosen_um: Points, count: int) -> list[FocusPoint]:
    """The neediest first. Each rules out the others that are nearer to it than it is to any measured place."""
    need = candidates.need.copy()
    for place_um in measured_um:
        need[distances(candidates.um, place_um) <= SAME_PLACE_UM] = 0

    def rule_out_round(place_um: Points) -> None:
        reach_um = max(_LEAST_APART_UM, distances(measured_um, place_um).min())
        need[distances(candidates.um, place_um) < reach_um] = 0

    for place_um in chosen_um:
        rule_out_round(place_um)
    points: list[FocusPoint] = []
    while len(points) < count and need.any():
        best = int(need.argmax())
        x_um, y_um = candidates.um[best].tolist()
        points.append(FocusPoint(x_um=x_um, y_um=y_um, piece=candidates.piece[best], quality=candidates.quality[best]))
        rule_out_round(candidates.um[best])
    return points
