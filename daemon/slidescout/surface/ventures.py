"""Choose among the plan's spots those whose heights would bring the most tissue into focus.

Such a height is a venture: the spot may prove to be dirt, or bare glass, and then its height is rejected.
"""

from typing import NamedTuple

import numpy as np

from slidescout.data.plan import FocusPoint
from slidescout.imaging.geometry import distances
from slidescout.imaging.types import Floats, Mask, Points
from slidescout.surface.hidden_steps import hidden_blur_chance
from slidescout.surface.outliers import Screened
from slidescout.surface.place_heights import PlaceHeights
from slidescout.surface.plan_layout import Spots
from slidescout.surface.sites import UM_PER_MM, Sites, squared_separations_mm2

# What things are worth, as an area of tissue in focus.
_HEIGHT_WORTH_MM2 = 0.15  # the second or so that it takes
_PIECE_WORTH_MM2 = 0.2  # on top of its area: a crumb may hold the diagnosis
_REVIEW_WORTH_MM2 = 3.0  # of sparing someone a review

_MM_PER_HEIGHT = 20.0  # a stage goes there and back in as long as a height takes

_LEAST_BLUR_CHANCE = 0.02
_MOST_CANDIDATES = 1000

# A new height settles the tissue round it, out to this share of the way to the nearest height that there is.
_REACH_SHARE = 0.85
_LEAST_REACH_MM = 0.5
_MOST_REACH_MM = 4.0
_OTHER_PIECES_SHARE = 0.3  # it tells them only of the slide's tilt and bow
_SLIDE_REACH_MM = 20.0

_NOTHING_NEW_MM = 0.3  # so near to a height, autofocus would see the same
_LEAST_APART_MM = 1.0  # of one round's points on a piece
# What spoilt one height is this likely to spoil the next beside it. It reaches at least so far.
_SPOILT_AGAIN_CHANCE = 0.75
_LEAST_SPOILT_MM = 1.0

_UNRATED = 0.0  # as a focus point's quality: the planner does not vouch for it


class _Prospects(NamedTuple):
    """A row for each candidate, and a column for each spot that would gain by its height."""

    settled: Floats
    """The share of the spot's doubt."""
    gain: Floats
    """By how much the spot's chance of being in focus is expected to rise."""
    crowds: Mask
    """Whether the spot is too near to be measured in the same round."""


def choose_ventures(
    spots: Spots, at_spots: PlaceHeights, to_review: Mask, heights: Screened, chosen_um: Points, count: int
) -> list[FocusPoint]:
    """The best first, while each is worth its time. `chosen_um` are to be measured in any case."""
    if not spots.quality.any():
        return []
    chance = np.maximum(at_spots.blur_chance, hidden_blur_chance(at_spots.sites, at_spots.z_um, heights))
    worth_mm2 = _worth_mm2(spots, to_review)
    doubtful = np.flatnonzero(chance > _LEAST_BLUR_CHANCE)
    neediest = doubtful[np.argsort(-(chance * worth_mm2)[doubtful])[:_MOST_CANDIDATES]]
    if not len(neediest):
        return []
    candidates = spots.at(neediest)
    prospects = _prospects(candidates, chance[neediest], heights)
    unsettled_mm2 = worth_mm2[neediest]
    is_open = np.ones(len(neediest), bool)
    stops_mm = np.vstack([heights.sites.mm[-1:], chosen_um / UM_PER_MM])  # the stage is at the last height
    detour_mm = np.sqrt(squared_separations_mm2(candidates.sites.mm, stops_mm).min(axis=1, initial=_SLIDE_REACH_MM**2))

    def count_on(candidate: int) -> None:
        unsettled_mm2[:] *= (1 - prospects.settled[candidate]) ** 2  # two heights near each other tell much the same
        is_open[prospects.crowds[candidate]] = False
        np.minimum(detour_mm, distances(candidates.sites.mm, candidates.sites.mm[candidate]), out=detour_mm)

    for place_um in chosen_um:
        apart_mm = distances(candidates.sites.mm, place_um / UM_PER_MM)
        is_open[apart_mm < _NOTHING_NEW_MM] = False
        if apart_mm.min() < _LEAST_APART_MM:
            count_on(int(apart_mm.argmin()))

    points: list[FocusPoint] = []
    while len(points) < count:
        gains_mm2 = is_open * (prospects.gain @ unsettled_mm2)
        profits_mm2 = gains_mm2 - _HEIGHT_WORTH_MM2 * (1 + detour_mm / _MM_PER_HEIGHT)
        best = int(profits_mm2.argmax())
        if profits_mm2[best] <= 0:
            break
        x_um, y_um = candidates.um[best].tolist()
        points.append(FocusPoint(x_um=x_um, y_um=y_um, piece=candidates.sites.piece[best], quality=_UNRATED))
        count_on(best)
    return points


def _worth_mm2(spots: Spots, to_review: Mask) -> Floats:
    _, pieces, spots_on_piece = np.unique(spots.sites.piece, return_inverse=True, return_counts=True)
    worth_mm2 = spots.tissue_mm2 + _PIECE_WORTH_MM2 * spots.quality / spots_on_piece[pieces]
    if to_review.any():
        worth_mm2[to_review] += _REVIEW_WORTH_MM2 / np.count_nonzero(to_review)
    return np.asarray(worth_mm2)


def _prospects(candidates: Spots, chance: Floats, heights: Screened) -> _Prospects:
    sites = candidates.sites
    trusted = heights.sites.at(heights.trusted)
    own_reach_mm = (_REACH_SHARE * _to_own_height_mm(sites, trusted)).clip(_LEAST_REACH_MM, _MOST_REACH_MM)
    to_any_height_mm = sites.separations_mm(trusted).min(axis=1, initial=np.inf)
    wider_reach_mm = (_REACH_SHARE * to_any_height_mm).clip(_LEAST_REACH_MM, _SLIDE_REACH_MM)

    squared_mm2 = sites.squared_separations_mm2(sites)
    is_same_piece = sites.on_same_piece(sites)
    reach_mm = np.where(is_same_piece, own_reach_mm[:, None], wider_reach_mm[:, None])
    settled = np.where(is_same_piece, 1, _OTHER_PIECES_SHARE) * _fading(squared_mm2, reach_mm)
    # A height can settle no more doubt than there is about that height itself.
    gain = settled * np.minimum(chance, chance[:, None]) * _success_chance(candidates, heights)[:, None]
    apart_mm = np.where(is_same_piece, own_reach_mm.clip(min=_LEAST_APART_MM)[:, None], _NOTHING_NEW_MM)
    return _Prospects(settled, gain, crowds=squared_mm2 < apart_mm**2)


def _success_chance(candidates: Spots, heights: Screened) -> Floats:
    """That autofocus finds the tissue. What spoilt a height may reach as far as the nearest good one."""
    sites = candidates.sites
    spoilt = heights.sites.at(~heights.trusted & ~heights.outliers["off_surface"])
    spoilt_mm = _to_own_height_mm(spoilt, heights.sites.at(heights.trusted)).clip(min=_LEAST_SPOILT_MM)
    nearness = sites.on_same_piece(spoilt) * _fading(sites.squared_separations_mm2(spoilt), spoilt_mm)
    unspoilt = (1 - _SPOILT_AGAIN_CHANCE * nearness).prod(axis=1)
    is_new = sites.separations_mm(heights.sites).min(axis=1, initial=np.inf) > _NOTHING_NEW_MM
    # The root gives a poor spot the benefit of the doubt: the network takes some tissue for pen.
    return np.asarray(np.sqrt(candidates.quality) * unspoilt * is_new)


def _to_own_height_mm(sites: Sites, trusted: Sites) -> Floats:
    """How far each site is from the nearest trusted height on its piece; infinite if there is none."""
    apart_mm = np.where(sites.on_same_piece(trusted), sites.separations_mm(trusted), np.inf)
    return np.asarray(apart_mm.min(axis=1, initial=np.inf))


def _fading(squared_mm2: Floats, reach_mm: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * squared_mm2 / reach_mm**2))
