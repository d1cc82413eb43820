"""Find the steps within pieces, as where a section is torn or lies doubled. A step parts two terraces."""

from typing import NamedTuple

import numpy as np

from slidescout.imaging.types import Floats, Indices, Mask, Points
from slidescout.surface.plane import closeness, fit_tilts
from slidescout.surface.sites import MAIN_TERRACE, Sites, nearest_among

# A height is compared with those on its piece that are this near, and in any case with its nearest few.
_REACH_MM = 5.0
_LEAST_NEIGHBOURS = 3
_MOST_NEIGHBOURS = 24

# Once the tilt is allowed for, two heights agree if they differ by at most this, plus a slope over their distance.
_AGREEMENT_UM = 1.0
_LEAST_SLOPE_UM_PER_MM = 0.5
_SLOPE_IN_QUARTILES = 6  # on a wavy slide, it is this many times the pairs' lower quartile, which no step reaches
_SHORTEST_SLOPE_MM = 2.0  # over less, a slope is mostly the autofocus's noise

_TILT_TRIALS = 200
_MOST_JUDGES = 1000  # of the pairs, by which each trial is scored


class Pairs(NamedTuple):
    """Each comes both ways round."""

    first: Indices
    second: Indices

    def at(self, chosen: Mask) -> "Pairs":
        return Pairs(self.first[chosen], self.second[chosen])


class Links(NamedTuple):
    """The heights on one piece that have no other between them."""

    agreeing: Pairs
    at_odds: Pairs


def find_links(sites: Sites, z_um: Floats) -> Links:
    """A long link may pass a step for a slope. So once there is a height between its ends, it is no longer one."""
    apart_mm = np.where(sites.on_same_piece(sites), sites.separations_mm(sites), np.inf)
    np.fill_diagonal(apart_mm, np.inf)
    pairs = _neighbours(apart_mm)
    if not len(pairs.first):
        return Links(pairs, pairs)
    agree = _agree(sites.mm, z_um, pairs)
    is_link = _have_none_between(apart_mm, pairs)
    return Links(pairs.at(is_link & agree), pairs.at(is_link & ~agree))


def find_terraces(sites: Sites, z_um: Floats) -> Indices:
    """Each height's terrace. It takes two heights that agree to make one: a lone height goes with its neighbour."""
    links = find_links(sites, z_um)
    if not len(links.at_odds.first):
        return sites.terrace
    groups = _components(len(sites), links.agreeing)
    sizes = np.bincount(groups)[groups]
    is_lone = sizes == 1

    # Groups may be apart only for want of heights between them. One is a terrace if it meets a larger at a step.
    rank = sizes * len(sites) + groups
    first, second = links.at_odds
    meets_larger = ~is_lone[first] & (rank[first] < rank[second])
    is_terrace = np.isin(groups, groups[first[meets_larger]])
    terraces = np.where(is_terrace, groups + 1, MAIN_TERRACE)

    lone = sites.at(is_lone)
    company = lone.on_same_piece(sites) & ~is_lone
    terraces[is_lone] = terraces[nearest_among(lone.separations_mm(sites), company)]
    return terraces


def _neighbours(apart_mm: Floats) -> Pairs:
    ranks = np.minimum([_LEAST_NEIGHBOURS, _MOST_NEIGHBOURS], len(apart_mm)) - 1
    least_mm, most_mm = np.sort(apart_mm, axis=1)[:, ranks].T
    reach_mm = np.clip(_REACH_MM, least_mm, most_mm)
    near = np.isfinite(apart_mm) & (apart_mm <= reach_mm[:, None])
    return Pairs(*np.nonzero(near | near.T))


def _have_none_between(apart_mm: Floats, pairs: Pairs) -> Mask:
    """The Gabriel graph's test: no height lies in the circle that has the pair as its diameter."""
    others = np.argsort(apart_mm, axis=1)[pairs.first, :_MOST_NEIGHBOURS]
    from_first_mm = apart_mm[pairs.first[:, None], others]
    from_second_mm = apart_mm[pairs.second[:, None], others]
    length_mm = apart_mm[pairs.first, pairs.second]
    is_between = from_first_mm**2 + from_second_mm**2 < length_mm[:, None] ** 2
    return np.asarray(~is_between.any(axis=1))


def _agree(mm: Points, z_um: Floats, pairs: Pairs) -> Mask:
    runs_mm = mm[pairs.second] - mm[pairs.first]
    rises_um = z_um[pairs.second] - z_um[pairs.first]
    misses_um = np.abs(rises_um - runs_mm @ _local_tilt(runs_mm, rises_um))
    lengths_mm = np.linalg.norm(runs_mm, axis=1)
    gentle_slope = float(np.quantile(misses_um / lengths_mm.clip(min=_SHORTEST_SLOPE_MM), 0.25))
    slope_um_per_mm = max(_LEAST_SLOPE_UM_PER_MM, _SLOPE_IN_QUARTILES * gentle_slope)
    return np.asarray(misses_um <= _AGREEMENT_UM + slope_um_per_mm * lengths_mm)


def _local_tilt(runs_mm: Points, rises_um: Floats) -> Floats:
    """The tilt that most pairs show, by RANSAC. A plane through the heights themselves would lean on a step."""
    rng = np.random.default_rng(0)
    trials = rng.integers(len(rises_um), size=(_TILT_TRIALS, 2))
    tilts = fit_tilts(runs_mm[trials], rises_um[trials])
    judges = rng.permutation(len(rises_um))[:_MOST_JUDGES]
    misses_um = rises_um[judges] - tilts @ runs_mm[judges].T
    best = closeness(misses_um, _AGREEMENT_UM).sum(axis=1).argmax()

    weights = closeness(rises_um - runs_mm @ tilts[best], _AGREEMENT_UM)
    return fit_tilts(runs_mm * weights[:, None], rises_um * weights)


def _components(count: int, links: Pairs) -> Indices:
    """For each height, the lowest index that a chain of links leads to."""
    lowest = np.arange(count)
    while True:
        lowered = lowest.copy()
        np.minimum.at(lowered, links.first, lowest[links.second])
        if np.array_equal(lowered, lowest):
            return lowest
        lowest = lowered[lowered]
