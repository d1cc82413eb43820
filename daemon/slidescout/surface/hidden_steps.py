"""Look for a fold or a step that the smooth surface has swallowed, or that a rejected height is the only sign of.

Among few heights, one that lies on a fold passes for a tilt. So each fold and each straight step that a piece might
have is weighed by how well it explains the heights, and by how far it would move the surface.
"""

from typing import NamedTuple, Self

import numpy as np

from slidescout.imaging.geometry import distances
from slidescout.imaging.types import Floats, Mask, Points
from slidescout.surface.blur import blur_chance
from slidescout.surface.gaussian_process import influence_of, precision_of
from slidescout.surface.lines import beyond_lines
from slidescout.surface.neighbourhoods import neighbourhoods
from slidescout.surface.outliers import Screened
from slidescout.surface.sites import Sites

# Before anything is measured.
_FOLD_ODDS = 0.02  # that a height is on one
_STEP_ODDS = 0.1  # that a piece has one
_RISE_UM = 8.0  # the standard deviation of either: a section is 4 to 8 um thick

_LEAST_SPOTS = 8  # a smaller piece has no room for heights that could tell
_HEADINGS = 16
_OFFSETS = 12
_OUTLIER_REACH_MM = 6.0
_MOST_OUTLIERS = 8  # the latest, since the others have had their turn
_NEGLIGIBLE_CHANCE = 1e-4


class _SmoothFit(NamedTuple):
    spots: Sites
    heights: Sites
    precision: Floats
    pulls: Floats
    """The precision times the heights: how hard each bends the surface."""
    influence: Floats
    """Of each height on each spot."""
    off_um: Floats
    """How far this surface is from the height that each spot was given."""

    def of_piece(self, piece: int) -> Self:
        spots = self.spots.piece == piece
        heights = self.heights.piece == piece
        return type(self)(
            spots=self.spots.at(spots),
            heights=self.heights.at(heights),
            precision=self.precision[np.ix_(heights, heights)],
            pulls=self.pulls[heights],
            influence=self.influence[np.ix_(spots, heights)],
            off_um=self.off_um[spots],
        )


class _Shapes(NamedTuple):
    """What may be raised. Each shape is a column, with 1 for the heights and the spots that it covers."""

    heights: Floats
    spots: Floats
    odds: Floats


def hidden_blur_chance(spots: Sites, z_um: Floats, heights: Screened) -> Floats:
    """For each spot, the chance that such a thing puts it out of focus at `z_um`."""
    chance = np.zeros(len(spots))
    pieces, counts = np.unique(spots.piece, return_counts=True)
    measured = np.intersect1d(pieces[counts >= _LEAST_SPOTS], heights.sites.piece[heights.trusted])
    in_question = np.isin(spots.piece, measured)
    chance[in_question] = _weighed(spots.at(in_question), z_um[in_question], heights, heights.trusted)

    for outlier in np.flatnonzero(heights.outliers["off_surface"])[-_MOST_OUTLIERS:]:
        near = in_question & (spots.piece == heights.sites.piece[outlier])
        near &= distances(spots.mm, heights.sites.mm[outlier]) < _OUTLIER_REACH_MM
        with_outlier = heights.trusted.copy()
        with_outlier[outlier] = True
        chance[near] = np.maximum(chance[near], _weighed(spots.at(near), z_um[near], heights, with_outlier))
    return chance


def _weighed(spots: Sites, given_um: Floats, heights: Screened, used: Mask) -> Floats:
    """By the heights that are `used`."""
    sites = heights.sites.at(used)
    z_um = heights.z_um[used]
    chance = np.zeros(len(spots))
    for near in neighbourhoods(spots.mm, sites.mm):
        fit = _smooth_fit(spots.at(near.targets), given_um[near.targets], sites.at(near.heights), z_um[near.heights])
        for piece in np.intersect1d(fit.spots.piece, fit.heights.piece):
            chance[near.targets[fit.spots.piece == piece]] = _blur_chance_on(fit.of_piece(piece))
    return chance


def _smooth_fit(spots: Sites, given_um: Floats, heights: Sites, z_um: Floats) -> _SmoothFit:
    precision = precision_of(heights)
    influence = influence_of(heights, precision, spots)
    above_mean_um = z_um - z_um.mean()
    smooth_um = z_um.mean() + influence @ above_mean_um
    return _SmoothFit(spots, heights, precision, precision @ above_mean_um, influence, smooth_um - given_um)


def _blur_chance_on(piece: _SmoothFit) -> Floats:
    """Each shape's rise is one more unknown of the Gaussian process, so its evidence has a closed form."""
    shapes = _shapes(piece.heights.mm, piece.spots.mm)
    how_well_known = (shapes.heights * (piece.precision @ shapes.heights)).sum(axis=0)
    variance_um2 = 1 / (how_well_known + 1 / _RISE_UM**2)
    rise_um = variance_um2 * (piece.pulls @ shapes.heights)
    log_evidence = (rise_um**2 / variance_um2 + np.log(variance_um2)) / 2
    chances = shapes.odds * np.exp(log_evidence - log_evidence.max())
    chances /= chances.sum()

    likely = chances > _NEGLIGIBLE_CHANCE
    # A spot rises if the shape covers it, and sinks by what the raised heights had added to the smooth surface.
    share_of_rise = shapes.spots[:, likely] - piece.influence @ shapes.heights[:, likely]
    expected_off_um = piece.off_um[:, None] + share_of_rise * rise_um[likely]
    error_um = np.sqrt(expected_off_um**2 + share_of_rise**2 * variance_um2[likely])
    return np.asarray(blur_chance(error_um) @ chances[likely])


def _shapes(heights_mm: Points, spots_mm: Points) -> _Shapes:
    places_mm = np.vstack([heights_mm, spots_mm])
    nothing = np.zeros((len(places_mm), 1))
    folds = np.eye(len(places_mm), len(heights_mm))  # too narrow to hold more than its one height
    steps = beyond_lines(places_mm, _HEADINGS, _OFFSETS)
    step_count = steps.shape[1]
    odds = np.repeat([1, _FOLD_ODDS, _STEP_ODDS / step_count], [1, len(heights_mm), step_count])
    heights, spots = np.split(np.hstack([nothing, folds, steps]), [len(heights_mm)])
    return _Shapes(heights, spots, odds)
