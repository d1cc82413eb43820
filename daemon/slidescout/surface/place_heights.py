"""A height for each tile or spot, held within what the measured heights support, with how sure it is."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slidescout.imaging.types import Floats, Indices, Mask
from slidescout.settings.scanner import Scanner
from slidescout.surface.blur import DEPTH_OF_FIELD_UM, blur_chance
from slidescout.surface.gaussian_process import Prediction, predict
from slidescout.surface.neighbourhoods import neighbourhoods
from slidescout.surface.outliers import LEAST_TO_CHECK, Screened
from slidescout.surface.plan_layout import Spots
from slidescout.surface.sites import NO_PIECE, Sites, nearest_among
from slidescout.surface.steps import Sides, find_sides

# How far a tile may lie below the lowest trusted height, or above the highest. It grows with each height that
# confirms the plane of the first three, and stays short of a 40x objective's working distance, about 200 um.
_LEAST_EXTRAPOLATION_UM = 20
_EXTRAPOLATION_PER_HEIGHT_UM = 10
_MOST_EXTRAPOLATION_UM = 150

FAR_BEYOND_UM = 40
"""A tile that is further than this outside the range of the trusted heights calls for a review."""

_CRUMB_MM2 = 0.5
_TRACED_MM = 1.0  # this near to a height, a step is placed as well as a tile can follow it
_OUTLIER_IS_RIGHT_CHANCE = 0.5

_DECIMALS = 3
_ROUNDING_UM = 10.0**-_DECIMALS


class PlaceHeights(NamedTuple):
    sites: Sites
    """With the piece, terrace and roughness that each is taken to have."""
    z_um: Floats
    """NaN, if no height is trusted."""
    uncertainty_um: Floats
    """Infinite, if no height is trusted."""
    conflict_um: Floats
    """How far the heights round each place are at odds with each other, where more of them could settle it."""
    blur_chance: Floats
    beyond_travel: Mask
    """The places that the z travel holds back from the surface."""


class _OtherLevel(NamedTuple):
    """For each place, another level that it may lie at. All is 0 where there is none."""

    off_um: Floats
    chance: Floats


def find_place_heights(places: Sites, heights: Screened, crumbs: Indices, scanner: Scanner) -> PlaceHeights:
    """`crumbs` are the pieces that are too small to be worth going far from the heights for."""
    if not heights.trusted.any():
        return _unknown(places)
    trusted = heights.sites.at(heights.trusted)
    trusted_um = heights.z_um[heights.trusted]
    guides = trusted.at(_nearest_on_piece(places, trusted))
    from_height_mm = np.linalg.norm(guides.mm - places.mm, axis=1)
    guided = _guided(places, guides)
    sides = find_sides(guided, trusted)
    sites = replace(guided, terrace=sides.terrace)

    surface = predict(trusted, trusted_um, sites)
    supported_um = _supported_um(surface, trusted_um, is_guess=np.isin(places.piece, [NO_PIECE, *crumbs]))
    z_um = supported_um.clip(*scanner.z_limits_um)
    smooth_error_um = np.hypot(surface.deviation_um, z_um - surface.z_um)

    across = _across_step(sites, sides, surface, heights)
    outlying = _at_outlier(sites, from_height_mm, heights)
    wrong_level_um = np.maximum(across.off_um * across.chance, outlying.off_um * outlying.chance)
    wrong_level_chance = np.maximum(across.chance * (across.off_um > DEPTH_OF_FIELD_UM), outlying.chance)
    return PlaceHeights(
        sites=sites,
        z_um=z_um,
        uncertainty_um=np.hypot(smooth_error_um, wrong_level_um),
        conflict_um=np.maximum(wrong_level_um * (from_height_mm > _TRACED_MM), sites.roughness_um),
        blur_chance=np.maximum(blur_chance(smooth_error_um), wrong_level_chance),
        beyond_travel=z_um != supported_um,
    )


def unmeasurable_crumbs(spots: Spots, heights: Screened) -> Indices:
    """The tiny pieces on which autofocus has found no tissue, or has nowhere to try."""
    pieces, indices = np.unique(spots.sites.piece, return_inverse=True)
    is_tiny = np.bincount(indices, spots.tissue_mm2) < _CRUMB_MM2
    is_untried = ~np.isin(pieces, heights.sites.piece) & (np.bincount(indices, spots.quality) > 0)
    is_measured = np.isin(pieces, heights.sites.piece[heights.trusted])
    return np.asarray(pieces[is_tiny & ~is_untried & ~is_measured])


def _unknown(places: Sites) -> PlaceHeights:
    count = len(places)
    return PlaceHeights(
        sites=places,
        z_um=np.full(count, np.nan),
        uncertainty_um=np.full(count, np.inf),
        conflict_um=np.zeros(count),
        blur_chance=np.ones(count),
        beyond_travel=np.zeros(count, bool),
    )


def _nearest_on_piece(places: Sites, measured: Sites) -> Indices:
    """For each place, the nearest height on its piece; or on any, if it shows no piece or its own has none."""
    nearest = np.empty(len(places), np.intp)
    for near in neighbourhoods(places.mm, measured.mm):
        some_places = places.at(near.targets)
        some_heights = measured.at(near.heights)
        eligible = some_places.on_same_piece(some_heights) | (some_places.piece == NO_PIECE)[:, None]
        columns = nearest_among(some_places.squared_separations_mm2(some_heights), eligible)
        nearest[near.targets] = near.heights[columns]
    return nearest


def _guided(places: Sites, guides: Sites) -> Sites:
    """A tile of the margin, which shows no piece, goes with its nearest height."""
    piece = np.where(places.piece == NO_PIECE, guides.piece, places.piece)
    return replace(places, piece=piece, roughness_um=np.where(piece == guides.piece, guides.roughness_um, 0))


def _supported_um(surface: Prediction, trusted_um: Floats, is_guess: Mask) -> Floats:
    """The surface, held within reach of the heights."""
    lowest_um = trusted_um.min()
    highest_um = trusted_um.max()
    # A far height is uncertain, and one that is nearer to the others by less than its deviation is as good.
    near_um = surface.z_um.clip(lowest_um - FAR_BEYOND_UM + _ROUNDING_UM, highest_um + FAR_BEYOND_UM - _ROUNDING_UM)
    z_um = np.where(is_guess | (np.abs(near_um - surface.z_um) <= surface.deviation_um), near_um, surface.z_um)

    confirming = max(0, len(trusted_um) + 1 - LEAST_TO_CHECK)
    reach_um = min(_LEAST_EXTRAPOLATION_UM + confirming * _EXTRAPOLATION_PER_HEIGHT_UM, _MOST_EXTRAPOLATION_UM)
    return np.asarray(z_um.clip(lowest_um - reach_um, highest_um + reach_um).round(_DECIMALS))


def _across_step(sites: Sites, sides: Sides, surface: Prediction, heights: Screened) -> _OtherLevel:
    is_contested = sides.rival_chance > 0
    if_across = replace(sites, terrace=sides.rival).at(is_contested)
    off_um = np.zeros(len(sites))
    off_um[is_contested] = np.abs(_surface_at_um(if_across, heights) - surface.z_um[is_contested])
    return _OtherLevel(off_um, sides.rival_chance)


def _at_outlier(sites: Sites, from_height_mm: Floats, heights: Screened) -> _OtherLevel:
    """An outlier that nothing speaks against may be right, for the places that have no nearer height."""
    unrefuted = heights.unrefuted()
    if not unrefuted.any():
        return _OtherLevel(np.zeros(len(sites)), np.zeros(len(sites)))
    outliers = heights.sites.at(unrefuted)
    misses_um = np.abs(heights.z_um[unrefuted] - _surface_at_um(outliers, heights))
    nearest = _nearest_on_piece(sites, outliers)
    is_nearer = np.linalg.norm(outliers.mm[nearest] - sites.mm, axis=1) < from_height_mm
    is_exposed = is_nearer & (outliers.piece[nearest] == sites.piece)
    return _OtherLevel(misses_um[nearest] * is_exposed, _OUTLIER_IS_RIGHT_CHANCE * is_exposed)


def _surface_at_um(sites: Sites, heights: Screened) -> Floats:
    return predict(heights.sites.at(heights.trusted), heights.z_um[heights.trusted], sites).z_um
