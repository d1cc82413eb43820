"""Decide on which side of a step each place lies, from the heights on either side."""

from typing import NamedTuple

import numpy as np

from slidescout.imaging.types import Floats, Indices, Mask, Points
from slidescout.surface.lines import beyond_lines
from slidescout.surface.neighbourhoods import neighbourhoods
from slidescout.surface.sites import MAIN_TERRACE, Sites, squared_separations_mm2

_HEADINGS = 48
_OFFSETS = 48
# A line loses this much, as a logarithm of its weight, for a height on its wrong side; and half of it at this distance.
_WRONG_SIDE_PENALTY = 30.0
_PENALTY_REACH_MM = 0.9
_CONTESTED_RATIO = 3.0  # a place that is this many times nearer to one side's heights than to the other's is on it
_MOST_HEIGHTS = 64


class Sides(NamedTuple):
    terrace: Indices
    """The likeliest for each place."""
    rival: Indices
    """The next likeliest."""
    rival_chance: Floats


def find_sides(places: Sites, trusted: Sites) -> Sides:
    main = np.full(len(places), MAIN_TERRACE)
    sides = Sides(main, main.copy(), np.zeros(len(places)))
    for piece in np.unique(trusted.piece[trusted.terrace != MAIN_TERRACE]):
        own = np.flatnonzero(places.piece == piece)
        witnesses = trusted.at(trusted.piece == piece)
        for near in neighbourhoods(places.mm[own], witnesses.mm):
            rows = own[near.targets]
            part = _sides_among(places.mm[rows], witnesses.at(near.heights))
            sides.terrace[rows] = part.terrace
            sides.rival[rows] = part.rival
            sides.rival_chance[rows] = part.rival_chance
    return sides


def _sides_among(places_mm: Points, witnesses: Sites) -> Sides:
    """Each place lies between the two terraces that have the nearest heights."""
    squared_mm2 = squared_separations_mm2(places_mm, witnesses.mm)
    terrace = witnesses.terrace[squared_mm2.argmin(axis=1)]
    to_others_mm2 = np.where(witnesses.terrace == terrace[:, None], np.inf, squared_mm2)
    rival = witnesses.terrace[to_others_mm2.argmin(axis=1)]
    is_contested = to_others_mm2.min(axis=1) < _CONTESTED_RATIO**2 * squared_mm2.min(axis=1)

    chance = np.zeros(len(places_mm))
    in_question = np.maximum(terrace, rival)  # never the main terrace, which is what the others leave
    for number in np.unique(in_question[is_contested]):
        rows = is_contested & (in_question == number)
        nearest = np.argsort(squared_mm2[rows].min(axis=0))[:_MOST_HEIGHTS]
        on_it = _chance_on_terrace(places_mm[rows], witnesses.mm[nearest], witnesses.terrace[nearest] == number)
        chance[rows] = np.where(rival[rows] == number, on_it, 1 - on_it)

    swaps = chance > 0.5
    return Sides(np.where(swaps, rival, terrace), np.where(swaps, terrace, rival), np.minimum(chance, 1 - chance))


def _chance_on_terrace(places_mm: Points, heights_mm: Points, is_on_terrace: Mask) -> Floats:
    """Lines vote, each by how well it parts the heights near the place. So a step may bend, if heights show it."""
    beyond = beyond_lines(np.vstack([heights_mm, places_mm]), _HEADINGS, _OFFSETS)
    heights_beyond, places_beyond = np.split(beyond, [len(heights_mm)])
    is_wrong = heights_beyond != is_on_terrace[:, None]
    penalties = _WRONG_SIDE_PENALTY / (1 + squared_separations_mm2(places_mm, heights_mm) / _PENALTY_REACH_MM**2)
    costs = penalties.astype(np.float32) @ is_wrong.astype(np.float32)
    weights = np.exp(costs.min(axis=1, keepdims=True) - costs)
    return np.asarray((weights * places_beyond).sum(axis=1) / weights.sum(axis=1), np.float64)
