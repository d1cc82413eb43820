"""A plan's tiles and focus points as arrays, and the measured heights placed among them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slidescout.data.plan import FocusPoint, Plan
from slidescout.data.surface import Height
from slidescout.errors import BadRequest
from slidescout.imaging.geometry import distances, nearest
from slidescout.imaging.types import Floats, Mask, Points
from slidescout.limits import MAX_COORDINATE, MAX_TILES
from slidescout.surface.sites import NO_PIECE, UM_PER_MM, Sites

SAME_PLACE_UM = 50
"""A stage reports where it came to rest, not where it was sent."""


class Measured(NamedTuple):
    """One height for each place at which autofocus ran."""

    um: Points
    sites: Sites
    z_um: Floats
    """NaN where it failed."""

    @property
    def failed(self) -> Mask:
        return np.isnan(self.z_um)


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
        self._tiles_by_x = np.argsort(self.tiles_um[:, 0])
        self._sorted_x_um = self.tiles_um[self._tiles_by_x, 0]

    @property
    def tile_mm2(self) -> float:
        width_um, height_um = self.plan.field_um
        return width_um * height_um / UM_PER_MM**2

    def pieces(self) -> list[int]:
        """Every piece that has a tile or a focus point."""
        numbers = set(self.tiles.piece.tolist()) | {point.piece for point in self.safe_points}
        return sorted(numbers - {NO_PIECE})

    def place(self, heights: Sequence[Height]) -> Measured:
        """Find each height's piece. A place that was measured again keeps only its last height."""
        places_um = np.empty((len(heights), 2))
        pieces = np.empty(len(heights), np.intp)
        is_last = np.ones(len(heights), bool)
        for index, height in enumerate(heights):
            places_um[index], pieces[index] = self._locate(np.array([height.x_um, height.y_um]))
            is_last[:index] &= distances(places_um[:index], places_um[index]) > SAME_PLACE_UM
        z_um = np.array([height.z_um for height in heights], float)
        sites = Sites.smooth(places_um / UM_PER_MM, pieces)
        return Measured(places_um[is_last], sites.at(is_last), z_um[is_last])

    def tile_at(self, place_um: Points) -> int | None:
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

    def piece_at(self, place_um: Points) -> int:
        tile = self.tile_at(place_um)
        return NO_PIECE if tile is None else int(self.tiles.piece[tile])

    def _locate(self, place_um: Points) -> tuple[Points, int]:
        """The place, or the plan's point that it stands for; and its piece."""
        apart_um = distances(self.safe_um, place_um)
        if apart_um.min(initial=np.inf) <= SAME_PLACE_UM:
            index = int(apart_um.argmin())
            return self.safe_um[index], self.safe_points[index].piece
        tile = self.tile_at(place_um)
        if tile is None:
            where = f"x {place_um[0]:g}, y {place_um[1]:g} um"
            raise BadRequest(f"heights: the plan has no focus point or tile at {where}; is it this slide's plan?")
        return place_um, int(self.tiles.piece[tile])

    def _check(self, tile_pieces: list[int | None]) -> None:
        if any(len(region.tile_pieces) != len(region.tiles_um) for region in self.plan.regions):
            raise BadRequest("plan: tile_pieces does not match tiles_um; send the plan as it came")
        pieces = {*tile_pieces, *(point.piece for point in self.safe_points)}
        if not all(piece is None or 0 <= piece <= MAX_TILES for piece in pieces):
            raise BadRequest(f"plan: pieces are numbered from 0 to {MAX_TILES:,}; send the plan as it came")
        lengths_um = np.vstack([self.tiles_um, self.safe_um, self.plan.field_um])
        if np.abs(lengths_um).max() > MAX_COORDINATE:
            raise BadRequest(f"plan: a position or size exceeds {MAX_COORDINATE:,.0f} um; send the plan as it came")


def places_of(points: Sequence[FocusPoint]) -> Points:
    return np.array([(point.x_um, point.y_um) for point in points]).reshape(-1, 2)
