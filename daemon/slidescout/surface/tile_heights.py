"""A height for every tile, held within what the measured heights support, with how sure it is."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slidescout.imaging.types import Floats, Indices, Mask, Points
from slidescout.settings.scanner import Scanner
from slidescout.surface.gaussian_process import predict
from slidescout.surface.neighbourhoods import neighbourhoods
from slidescout.surface.outliers import LEAST_TO_CHECK, Screened
from slidescout.surface.sites import MAIN_TERRACE, NO_PIECE, Sites, nearest_among

# How far a tile may lie below the lowest trusted height, or above the highest. It grows with each height that
# confirms the plane of the first three, and stays short of a 40x objective's working distance, about 200 um.
_LEAST_EXTRAPOLATION_UM = 20
_EXTRAPOLATION_PER_HEIGHT_UM = 10
_MOST_EXTRAPOLATION_UM = 150

BLURRING_UM = 2.0
"""A tile that is less sure than this is more likely than not to be out of a depth of field of 1 um."""

_DECIMALS = 3
_NO_RIVAL = -1


class TileHeights(NamedTuple):
    z_um: Floats
    """NaN, if no height is trusted."""
    uncertainty_um: Floats
    """Infinite, if no height is trusted."""
    conflict_um: Floats
    """How far the heights round each tile are at odds with each other."""
    beyond_travel: Mask
    """The tiles that the z travel holds back from the surface."""


class _Placed(NamedTuple):
    tiles: Sites
    """Each with the terrace and roughness of the nearest trusted height on its piece."""
    from_height_mm: Floats
    """How far off that is."""


def find_tile_heights(tiles: Sites, heights: Screened, scanner: Scanner) -> TileHeights:
    if not heights.trusted.any():
        count = len(tiles)
        return TileHeights(np.full(count, np.nan), np.full(count, np.inf), np.zeros(count), np.zeros(count, bool))
    trusted = heights.sites.at(heights.trusted)
    trusted_um = heights.z_um[heights.trusted]
    placed = _place(tiles, trusted)
    surface = predict(trusted, trusted_um, placed.tiles)

    confirming = max(0, len(trusted) + 1 - LEAST_TO_CHECK)
    reach_um = min(_LEAST_EXTRAPOLATION_UM + confirming * _EXTRAPOLATION_PER_HEIGHT_UM, _MOST_EXTRAPOLATION_UM)
    supported_um = surface.z_um.clip(trusted_um.min() - reach_um, trusted_um.max() + reach_um).round(_DECIMALS)
    z_um = supported_um.clip(*scanner.z_limits_um)

    held_back_um = z_um - surface.z_um
    wrong_side_um = _wrong_side_um(placed, heights)
    uncertainty_um = np.sqrt(surface.deviation_um**2 + held_back_um**2 + wrong_side_um**2)
    conflict_um = np.maximum(wrong_side_um, placed.tiles.roughness_um)
    return TileHeights(z_um, uncertainty_um, conflict_um, beyond_travel=z_um != supported_um)


def _place(tiles: Sites, trusted: Sites) -> _Placed:
    """A tile of the margin, which shows no piece, goes with the nearest height on any."""
    nearest = np.empty(len(tiles), np.intp)
    for near in neighbourhoods(tiles.mm, trusted.mm):
        some_tiles = tiles.at(near.targets)
        some_heights = trusted.at(near.heights)
        eligible = some_tiles.on_same_piece(some_heights) | (some_tiles.piece == NO_PIECE)[:, None]
        columns = nearest_among(some_tiles.squared_separations_mm2(some_heights), eligible)
        nearest[near.targets] = near.heights[columns]

    guides = trusted.at(nearest)
    piece = np.where(tiles.piece == NO_PIECE, guides.piece, tiles.piece)
    has_own = piece == guides.piece
    terrace = np.where(has_own, guides.terrace, MAIN_TERRACE)
    roughness_um = np.where(has_own, guides.roughness_um, 0)
    return _Placed(Sites(tiles.mm, piece, terrace, roughness_um), np.linalg.norm(guides.mm - tiles.mm, axis=1))


def _wrong_side_um(placed: _Placed, heights: Screened) -> Floats:
    """For each tile, the size of the step beside it, times the chance that the tile is on the step's other side."""
    rivals = _rivals(placed.tiles, heights)
    has_rival = rivals != _NO_RIVAL
    tiles = placed.tiles.at(has_rival)
    rivals_mm = heights.sites.mm[rivals[has_rival]]

    # The step's size is how far the tile's own terrace, carried on to the rival's place, would miss the rival.
    carried_on = predict(heights.sites.at(heights.trusted), heights.z_um[heights.trusted], replace(tiles, mm=rivals_mm))
    step_um = np.abs(heights.z_um[rivals[has_rival]] - carried_on.z_um)
    # The step may lie anywhere between the tile's own height and the rival.
    own_mm = placed.from_height_mm[has_rival]
    chance = own_mm / (own_mm + np.linalg.norm(rivals_mm - tiles.mm, axis=1))

    wrong_side_um = np.zeros(len(rivals))
    wrong_side_um[has_rival] = step_um * chance
    return wrong_side_um


def _rivals(tiles: Sites, heights: Screened) -> Indices:
    """For each tile, the nearest height on its piece that is on another terrace, or is an unrefuted outlier; unless
    a trusted height of the tile's own terrace lies between them."""
    unrefuted = heights.unrefuted()
    witnesses = np.flatnonzero(heights.trusted | unrefuted)
    on_terrace = heights.trusted & (heights.sites.terrace != MAIN_TERRACE)
    in_question = np.flatnonzero(np.isin(tiles.piece, heights.sites.piece[unrefuted | on_terrace]))

    rivals = np.full(len(tiles), _NO_RIVAL)
    for near in neighbourhoods(tiles.mm[in_question], heights.sites.mm[witnesses]):
        rows = in_question[near.targets]
        columns = witnesses[near.heights]
        some_tiles = tiles.at(rows)
        some_heights = heights.sites.at(columns)
        is_ally = some_tiles.on_same_terrace(some_heights) & heights.trusted[columns]
        is_rival = some_tiles.on_same_piece(some_heights) & ~is_ally
        nearest = nearest_among(some_tiles.squared_separations_mm2(some_heights), is_rival)
        shields = is_ally & _lies_between(some_heights.mm, some_tiles.mm, some_heights.mm[nearest])
        is_exposed = is_rival.any(axis=1) & ~shields.any(axis=1)
        rivals[rows[is_exposed]] = columns[nearest[is_exposed]]
    return rivals


def _lies_between(places_mm: Points, starts_mm: Points, ends_mm: Points) -> Mask:
    """A row for each start and end: whether each place is inside the circle that has them as its diameter."""
    middles_mm = (starts_mm + ends_mm) / 2
    radii_mm = np.linalg.norm(ends_mm - starts_mm, axis=1) / 2
    along_x_mm = places_mm[:, 0] - middles_mm[:, :1]
    along_y_mm = places_mm[:, 1] - middles_mm[:, 1:]
    return np.asarray(along_x_mm**2 + along_y_mm**2 < radii_mm[:, None] ** 2)
