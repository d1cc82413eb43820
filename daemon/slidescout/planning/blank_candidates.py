"""Where a blank field could go, and what speaks against each place."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.imaging.geometry import distances
from slidescout.imaging.masks import distance_inside, enclosed, positions
from slidescout.imaging.types import Array, Floats, Grey, Indices, Mask, Points
from slidescout.planning.context import PlanContext
from slidescout.planning.grid import Grid
from slidescout.planning.masks import SlideMasks
from slidescout.planning.stage_limits import allowed

PITCH_UM = 400
"""Between candidates."""

_BAY_UM = 1200  # a gap narrower than twice this does not make a hole in the tissue part of the open glass
_ARTIFACT_CLEARANCE_UM = 200
_IDEAL_DISTANCE_UM = 2000  # from the tissue: near enough to be under the coverslip, and clear of unseen fat
_SHORTLIST = 1500

# A field's cost is its unevenness, in the network's input codes, plus these.
_COST_PER_MM = 0.5  # off the ideal distance
_COST_PER_CODE = 0.1  # of darkness

# A field is out if it is more uneven than the cleaner fields by this factor, plus so many codes.
_UNEVEN_FACTOR = 1.5
_UNEVEN_CODES = 4


class BlankCandidates(NamedTuple):
    cells: Indices
    um: Points
    tissue_distance_um: Array
    cost: Floats
    """Infinite for one that must not be used."""
    tissue_cells: Indices
    """A coarse sample of the tissue."""


class _Sampler:
    """Looks at the planning grid only where the candidates are. Its results have one value for each of them."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._pitch = max(1, round(grid.cells(PITCH_UM)))
        self._first = self._pitch // 2

    def at(self, picture: Array) -> Array:
        return picture[self._first :: self._pitch, self._first :: self._pitch]

    def cells(self, chosen: Mask) -> Indices:
        return positions(chosen) * self._pitch + self._first

    def near(self, mask: Mask, reach_um: Floats | float, outside: bool = False) -> Mask:
        """Whether the mask comes so near along both axes. `outside` is its value beyond the grid."""
        dilated = cv2.dilate(mask.view(np.uint8), self._box(reach_um), borderValue=int(outside))
        return np.ascontiguousarray(self.at(dilated)).view(bool)

    def range_within(self, grey: Grey, reach_um: Floats) -> Grey:
        """The highest value less the lowest."""
        return self.at(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, self._box(reach_um)))

    def _box(self, reach_um: Floats | float) -> Grey:
        columns, rows = np.ceil(reach_um / self._grid.cell_um - 0.5).astype(int).tolist()
        return np.ones((2 * rows + 1, 2 * columns + 1), np.uint8)


def find_blank_candidates(masks: SlideMasks, scan: Mask, context: PlanContext) -> BlankCandidates | None:
    """The cheapest places, in no order; or None if there is no room for a field."""
    sampler = _Sampler(masks.grid)
    half_um = np.divide(context.scanner.field_um, 2) + context.error_um
    free = _open_glass(masks, scan, half_um, sampler, context)
    if not free.any():
        return None
    cells = sampler.cells(free)
    places_um = masks.grid.to_um(cells).round(1)

    tissue = sampler.near(masks.focusable, PITCH_UM / 2)
    if tissue.any():
        distance_um = distance_inside(~tissue)[free] * PITCH_UM
    else:  # the middle of the glass stands in for it
        distance_um = distances(places_um, places_um.mean(axis=0))

    # The network overlooks the faintest dust, so each field's own evenness is measured too.
    unevenness = sampler.range_within(masks.grey, half_um + masks.grid.cell_um)[free]
    cost = unevenness + _COST_PER_CODE * sampler.at(masks.grey)[free]
    cost += _COST_PER_MM * np.abs(distance_um - _IDEAL_DISTANCE_UM) / 1000
    cost[_too_uneven(unevenness) | ~allowed(places_um, context.scanner)] = np.inf

    best = np.argpartition(cost, min(len(cost) - 1, _SHORTLIST))[:_SHORTLIST]
    return BlankCandidates(
        cells=cells.take(best, axis=0),
        um=places_um.take(best, axis=0),
        tissue_distance_um=distance_um[best],
        cost=cost[best],
        tissue_cells=sampler.cells(tissue),
    )


def _open_glass(masks: SlideMasks, scan: Mask, half_um: Floats, sampler: _Sampler, context: PlanContext) -> Mask:
    """The candidates whose field is clear of artifacts and tissue, and not in a hole or bay of the tissue."""
    free = ~sampler.near(masks.avoid | ~masks.inner_glass, half_um + _ARTIFACT_CLEARANCE_UM, outside=True)
    occupied = masks.in_doubt | scan | masks.excluded
    free &= ~sampler.near(occupied, half_um + context.profile.blank_clearance_um)
    if free.any():
        tissue = sampler.near(masks.to_scan | scan, PITCH_UM / 2)
        free &= ~enclosed(tissue, _BAY_UM / PITCH_UM)
    return free


def _too_uneven(unevenness: Grey) -> Mask:
    rank = len(unevenness) // 4
    lower_quartile = np.partition(unevenness, rank)[rank]
    return np.asarray(unevenness > _UNEVEN_FACTOR * lower_quartile + _UNEVEN_CODES)
