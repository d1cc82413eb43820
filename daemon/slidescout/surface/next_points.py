"""Choose where to measure next. No place is named twice, and the total is bounded, so a loop that asks again ends."""

from typing import NamedTuple

import numpy as np

from slidescout.data.plan import FocusPoint
from slidescout.imaging.geometry import distances, nearest
from slidescout.imaging.types import Floats, Indices, Mask, Points
from slidescout.limits import MAX_FOCUS_POINTS, MAX_SURFACE_PAIRS
from slidescout.surface.outliers import LEAST_TO_CHECK, Screened
from slidescout.surface.plan_layout import SAME_PLACE_UM, Measured, PlanLayout, places_of
from slidescout.surface.tile_heights import BLURRING_UM

_HEIGHTS_PER_FOCUS_POINT = 4  # in all: enough to trace a step across a section, tile by tile
_SAFE_POINT_PREFERENCE = 2.0  # a tile's centre must be so many times less sure than a safe point to come before it
_SPARE_REACH_UM = 2000
_LEAST_APART_UM = 1500  # of the points of one round, since each may settle the tiles round it
_ARTIFACT_CLEARANCE_UM = 300
_NOT_OVER_TISSUE = ("edge", "not_glass")  # these go round the tissue, so their bounds hold all of it
_UNRATED = 0.0  # the quality of a tile's centre, which the planner did not look at


class _Candidates(NamedTuple):
    um: Points
    piece: Indices
    quality: Floats
    need: Floats


def choose_next_points(
    layout: PlanLayout, measured: Measured, heights: Screened, uncertainty_um: Floats, sent: int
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
    if heights.trusted.any():
        candidates = _candidates(layout, untried, uncertainty_um)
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


def _candidates(layout: PlanLayout, untried: list[FocusPoint], uncertainty_um: Floats) -> _Candidates:
    """The safe points on unsure tiles, and the centres of unsure tiles that are likely to be clean tissue."""
    unsure = uncertainty_um > BLURRING_UM
    points = []
    needs = []
    for point in untried if unsure.any() else ():
        tile = layout.tile_at(np.array([point.x_um, point.y_um]))
        if tile is not None and unsure[tile]:
            points.append(point)
            needs.append(_SAFE_POINT_PREFERENCE * uncertainty_um[tile])
    tiles = _likely_clean(layout, np.flatnonzero(unsure))
    return _Candidates(
        um=np.vstack([places_of(points), layout.tiles_um[tiles]]),
        piece=np.array([*(point.piece for point in points), *layout.tiles.piece[tiles]], np.intp),
        quality=np.array([*(point.quality for point in points), *np.full(len(tiles), _UNRATED)]),
        need=np.concatenate([needs, uncertainty_um[tiles]]),
    )


def _likely_clean(layout: PlanLayout, tiles: Indices) -> Indices:
    """Those well inside a piece that the planner would focus on, and clear of every listed artifact's bounds."""
    focusable = [point.piece for point in layout.focus_points]
    tiles = tiles[np.isin(layout.tiles.piece[tiles], focusable)]
    if len(tiles):
        tiles = tiles[_is_inner(layout)[tiles]]
    for artifact in layout.plan.artifacts or ():
        if len(tiles) and artifact.kind not in _NOT_OVER_TISSUE:
            x0, y0, x1, y1 = artifact.bounds_um
            centres_um = layout.tiles_um[tiles]
            beyond_um = np.abs(centres_um - centres_um.clip((x0, y0), (x1, y1)))
            tiles = tiles[beyond_um.max(axis=1) > _ARTIFACT_CLEARANCE_UM]
    return tiles


def _is_inner(layout: PlanLayout) -> Mask:
    """For each tile, whether the four beside it show the same piece."""
    columns = _lattice_indices(layout.tiles_um[:, 0])
    rows = _lattice_indices(layout.tiles_um[:, 1])
    width = columns.max() + 2  # the spare column and row keep a neighbour from wrapping round
    height = rows.max() + 2
    keys = (layout.tiles.piece * height + rows) * width + columns
    beside = keys[:, None] + np.array([-1, 1, -width, width])
    return np.asarray(np.isin(beside, keys).all(axis=1))


def _lattice_indices(along_um: Floats) -> Indices:
    """Each tile's column or row. A plan does not state its step, so that is taken to be the usual gap."""
    gaps_um = np.diff(np.unique(along_um.round()))
    step_um = np.median(gaps_um) if len(gaps_um) else 1
    return np.asarray(np.round((along_um - along_um.min()) / step_um), np.intp)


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
