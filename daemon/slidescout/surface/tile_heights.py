"""A height for every tile, held within what the measured heights support, with how sure it is."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slidescout.imaging.types import Floats, Indices, Mask, Points
from slidescout.settings.scanner import Scanner
from slidescout.surface.gaussian_process import Prediction, predict
from slidescout.surface.neighbourhoods import neighbourhoods
from slidescout.surface.outliers import LEAST_TO_CHECK, Screened
from slidescout.surface.sites import MAIN_TERRACE, NO_PIECE, Sites, nearest_among

# How far a tile may lie below the lowest trusted height, or above the highest. It grows with each height that
# confirms the plane of the first three, and stays short of a 40x objective's working distance, about 200 um.
_LEAST_EXTRAPOLATION_UM = 20
_EXTRAPOLATION_PER_HEIGHT_UM = 10
_MOST_EXTRAPOLATION_UM = 150

FAR_BEYOND_UM = 40
"""A tile that is further than this outside the range of the trusted heights calls for a review."""
BLURRING_UM = 2.0
"""A tile that is less sure than this is more likely than not to be out of a depth of field of 1 um."""

# A tile that is this near to a height is not worth one of its own, and a step in so narrow a gap has been traced.
_NEAR_HEIGHT_MM = 0.9
_TRACED_GAP_MM = 2.0

_DECIMALS = 3
_ROUNDING_UM = 10.0**-_DECIMALS
_NO_RIVAL = -1


class TileHeights(NamedTuple):
    z_um: Floats
    """NaN, if no height is trusted."""
    uncertainty_um: Floats
    """Infinite, if no height is trusted."""
    conflict_um: Floats
    """How far the heights round each tile are at odds with each other, where more of them could settle it."""
    need_um: Floats
    """How much each tile would gain by a height of its own."""
    beyond_travel: Mask
    """The tiles that the z travel holds back from the surface."""


class _Placed(NamedTuple):
    tiles: Sites
    """Each with the terrace and roughness of the nearest trusted height on its piece."""
    from_height_mm: Floats
    """How far off that is."""


class _Step(NamedTuple):
    """For each tile, the step beside it. All is 0 where there is none."""

    size_um: Floats
    chance: Floats
    """That the tile is on its other side."""
    gap_mm: Floats
    """From the height on one side, by way of the tile, to that on the other."""


def find_tile_heights(tiles: Sites, heights: Screened, scanner: Scanner) -> TileHeights:
    if not heights.trusted.any():
        count = len(tiles)
        unknown_um = np.full(count, np.inf)
        return TileHeights(np.full(count, np.nan), unknown_um, np.zeros(count), unknown_um, np.zeros(count, bool))
    trusted = heights.sites.at(heights.trusted)
    trusted_um = heights.z_um[heights.trusted]
    placed = _place(tiles, trusted)
    surface = predict(trusted, trusted_um, placed.tiles)

    supported_um = _supported_um(surface, trusted_um, is_guess=tiles.piece == NO_PIECE)
    z_um = supported_um.clip(*scanner.z_limits_um)

    step = _step_beside(placed, heights)
    held_back_um = z_um - surface.z_um
    wrong_side_um = step.size_um * step.chance
    uncertainty_um = np.sqrt(surface.deviation_um**2 + held_back_um**2 + wrong_side_um**2)
    conflict_um = np.maximum(wrong_side_um * (step.gap_mm > _TRACED_GAP_MM), placed.tiles.roughness_um)
    # On the wrong side, a tile is off by the whole step. So even a low step at long odds is worth a height.
    at_risk_um = step.size_um * np.sqrt(step.chance) * (placed.from_height_mm > _NEAR_HEIGHT_MM)
    need_um = np.maximum(uncertainty_um, at_risk_um)
    return TileHeights(z_um, uncertainty_um, conflict_um, need_um, beyond_travel=z_um != supported_um)


def _supported_um(surface: Prediction, trusted_um: Floats, is_guess: Mask) -> Floats:
    """The surface, held within reach of the heights."""
    lowest_um = trusted_um.min()
    highest_um = trusted_um.max()
    # A far crumb's height is a guess, and one that is nearer to the heights by less than its deviation is as good.
    # Nor is a tile that shows no plain tissue worth going further for.
    near_um = surface.z_um.clip(lowest_um - FAR_BEYOND_UM + _ROUNDING_UM, highest_um + FAR_BEYOND_UM - _ROUNDING_UM)
    z_um = np.where(is_guess | (np.abs(near_um - surface.z_um) <= surface.deviation_um), near_um, surface.z_um)

    confirming = max(0, len(trusted_um) + 1 - LEAST_TO_CHECK)
    reach_um = min(_LEAST_EXTRAPOLATION_UM + confirming * _EXTRAPOLATION_PER_HEIGHT_UM, _MOST_EXTRAPOLATION_UM)
    return np.asarray(z_um.clip(lowest_um - reach_um, highest_um + reach_um).round(_DECIMALS))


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


def _step_beside(placed: _Placed, heights: Screened) -> _Step:
    rivals = _rivals(placed.tiles, heights)
    has_rival = rivals != _NO_RIVAL
    tiles = placed.tiles.at(has_rival)
    rivals_mm = heights.sites.mm[rivals[has_rival]]

    # The step's size is how far the tile's own terrace, carried on to the rival's place, would miss the rival.
    carried_on = predict(heights.sites.at(heights.trusted), heights.z_um[heights.trusted], replace(tiles, mm=rivals_mm))
    step = _Step(*np.zeros((3, len(rivals))))
    step.size_um[has_rival] = np.abs(heights.z_um[rivals[has_rival]] - carried_on.z_um)
    # The step may lie anywhere between the tile's own height and the rival.
    own_mm = placed.from_height_mm[has_rival]
    step.gap_mm[has_rival] = own_mm + np.linalg.norm(rivals_mm - tiles.mm, axis=1)
    step.chance[has_rival] = own_mm / step.gap_mm[has_rival]
    return step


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
