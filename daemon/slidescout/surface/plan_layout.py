"""A plan's tiles and focus points as arrays, and the measured heights placed among them."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from slidescout.data.plan import FocusPoint, Plan
from slidescout.data.surface import Height
from slidescout.errors import BadRequest
from slidescout.imaging.geometry import distances, nearest
from slidescout.imaging.types import Floats, Indices, Mask, Points
from slidescout.limits import MAX_COORDINATE, MAX_TILES
from slidescout.surface.sites import NO_PIECE, UM_PER_MM, Sites

SAME_PLACE_UM = 50
"""A stage reports where it came to rest, not where it was sent."""
_LARGEST_SPOT_MM2 = 100  # far more than a planner gives one


class Measured(NamedTuple):
    """One height for each place at which autofocus ran."""

    um: Points
    sites: Sites
    z_um: Floats
    """NaN where it failed."""
    is_venture: Mask
    """Whether it was taken at one of the plan's spots, which may well be dirt, and not at a safe point."""

    @property
    def failed(self) -> Mask:
        return np.isnan(self.z_um)


class Spots(NamedTuple):
    """The tissue in small parts, each with its best place for autofocus."""

    um: Points
    sites: Sites
    tissue_mm2: Floats
    quality: Floats
    """About the chance that autofocus finds the tissue there. With 0, the spot is not to be tried."""

    def at(self, chosen: Indices) -> Self:
        return type(self)(self.um[chosen], self.sites.at(chosen), self.tissue_mm2[chosen], self.quality[chosen])


class _Location(NamedTuple):
    um: Points
    piece: int
    is_venture: bool


class PlanLayout:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.focus_points = [point for region in plan.regions for point in region.focus_points]
        self.spares = [point for region in plan.regions for point in region.spare_focus_points]
        self.safe_points = self.focus_points + self.spares
        """Where the planner found it safe to focus."""
        self.safe_um = places_of(self.safe_points)
        self.tiles_um = np.array([tile for region in plan.regions for tile in region.tiles_um]).reshape(-1, 2)
        pieces = [piece for region in plan.regions for piece in region.tile_pieces]
        self._check(pieces)
        tile_pieces = np.array([NO_PIECE if piece is None else piece for piece in pieces], np.intp)
        self.tiles = Sites.smooth(self.tiles_um / UM_PER_MM, tile_pieces)
        self.spots = _spots_of(plan) if plan.focus_spots else self._tiles_as_spots()
        self._tiles_by_x = np.argsort(self.tiles_um[:, 0])
        self._sorted_x_um = self.tiles_um[self._tiles_by_x, 0]

    @property
    def place_count(self) -> int:
        """What the limit on a request's size counts."""
        return max(len(self.tiles), len(self.spots.um))

    def pieces(self, trusted: Sites) -> list[int]:
        """Every piece that has a tile, a focus point or a height."""
        numbers = {*self.tiles.piece.tolist(), *trusted.piece.tolist(), *(point.piece for point in self.safe_points)}
        return sorted(numbers - {NO_PIECE})

    def place(self, heights: Sequence[Height]) -> Measured:
        """Find each height's piece. A place that was measured again keeps only its last height."""
        places_um = np.empty((len(heights), 2))
        pieces = np.empty(len(heights), np.intp)
        is_venture = np.empty(len(heights), bool)
        is_last = np.ones(len(heights), bool)
        for index, height in enumerate(heights):
            places_um[index], pieces[index], is_venture[index] = self._locate(np.array([height.x_um, height.y_um]))
            is_last[:index] &= distances(places_um[:index], places_um[index]) > SAME_PLACE_UM
        z_um = np.array([height.z_um for height in heights], float)
        sites = Sites.smooth(places_um / UM_PER_MM, pieces)
        return Measured(places_um[is_last], sites.at(is_last), z_um[is_last], is_venture[is_last])

    def _tile_at(self, place_um: Points) -> int | None:
        """The nearest tile whose field holds the place. One that shows a piece comes before one that does not."""
        reach_um = np.divide(self.plan.field_um, 2) + SAME_PLACE_UM
        first, after = self._sorted_x_um.searchsorted([place_um[0] - reach_um[0], place_um[0] + reach_um[0]])
        in_column = self._tiles_by_x[first:after]
        holding = in_column[np.abs(self.tiles_um[in_column, 1] - place_um[1]) <= reach_um[1]]
        showing = holding[self.tiles.piece[holding] != NO_PIECE]
        tiles = showing if len(showing) else holding
        if not len(tiles):
            return None
        return int(tiles[nearest(self.tiles_um[tiles], place_um)])

    def _locate(self, place_um: Points) -> _Location:
        """The place, or the plan's point or spot that it stands for."""
        if (point := _same_place(self.safe_um, place_um)) is not None:
            return _Location(self.safe_um[point], self.safe_points[point].piece, is_venture=False)
        if (spot := _same_place(self.spots.um, place_um)) is not None and self.spots.quality[spot]:
            return _Location(self.spots.um[spot], int(self.spots.sites.piece[spot]), is_venture=True)
        tile = self._tile_at(place_um)
        if tile is None:
            where = f"x {place_um[0]:g}, y {place_um[1]:g} um"
            raise BadRequest(f"heights: the plan has no focus point or tile at {where}; is it this slide's plan?")
        return _Location(place_um, int(self.tiles.piece[tile]), is_venture=False)

    def _tiles_as_spots(self) -> Spots:
        """A plan with no spots tells only which tiles show tissue, and not where in them it is safe to focus."""
        shows_tissue = self.tiles.piece != NO_PIECE
        sites = self.tiles.at(shows_tissue)
        tile_mm2 = math.prod(self.plan.field_um) / UM_PER_MM**2
        return Spots(self.tiles_um[shows_tissue], sites, np.full(len(sites), tile_mm2), quality=np.zeros(len(sites)))

    def _check(self, tile_pieces: list[int | None]) -> None:
        if any(len(region.tile_pieces) != len(region.tiles_um) for region in self.plan.regions):
            raise BadRequest("plan: tile_pieces does not match tiles_um; send the plan as it came")
        pieces = {*tile_pieces, *(point.piece for point in self.safe_points)}
        pieces |= {piece for _, _, piece, _, _ in self.plan.focus_spots}
        if not all(piece is None or 0 <= piece <= MAX_TILES for piece in pieces):
            raise BadRequest(f"plan: pieces are numbered from 0 to {MAX_TILES:,}; send the plan as it came")
        lengths_um = np.vstack([self.tiles_um, self.safe_um, self.plan.field_um])
        if np.abs(lengths_um).max() > MAX_COORDINATE:
            raise BadRequest(f"plan: a position or size exceeds {MAX_COORDINATE:,.0f} um; send the plan as it came")


def _spots_of(plan: Plan) -> Spots:
    x_um, y_um, piece, tissue_mm2, quality = np.transpose(plan.focus_spots)
    places_um = np.column_stack([x_um, y_um])
    is_in_range = (tissue_mm2 >= 0) & (tissue_mm2 <= _LARGEST_SPOT_MM2) & (quality >= 0) & (quality <= 1)
    if not is_in_range.all() or np.abs(places_um).max() > MAX_COORDINATE:
        raise BadRequest("plan: focus_spots holds a number that is out of range; send the plan as it came")
    return Spots(places_um, Sites.smooth(places_um / UM_PER_MM, piece.astype(np.intp)), tissue_mm2, quality)


def _same_place(known_um: Points, place_um: Points) -> int | None:
    apart_um = distances(known_um, place_um)
    return int(apart_um.argmin()) if apart_um.min(initial=np.inf) <= SAME_PLACE_UM else None


def places_of(points: Sequence[FocusPoint]) -> Points:
    return np.array([(point.x_um, point.y_um) for point in points]).reshape(-1, 2)
