"""Choose blank fields: whatever is in one is printed, in negative, on every tile of the scan."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.plan import BlankField
from slidescout.imaging.geometry import as_complex, box_corners, transform
from slidescout.imaging.masks import distance_inside, enclosed
from slidescout.imaging.types import Array
from slidescout.planning.context import PlanContext
from slidescout.planning.masks import SlideMasks
from slidescout.planning.stage_limits import allowed

_PITCH_UM = 400  # between candidates
_BAY_UM = 1200  # a gap narrower than twice this does not make a hole in the tissue part of the open glass
_ARTIFACT_CLEARANCE_UM = 200
_IDEAL_DISTANCE_UM = 2000  # near enough to be under the coverslip, and clear of unseen fat
_COST_PER_MM, _COST_PER_SHADE = 0.5, 0.1  # in input codes of unevenness
_UNEVEN = (1.5, 4)  # a field is out if its range exceeds the cleaner fields' by this factor, plus so many codes
_SHORTLIST, _MOST_LOOKS = 1500, 80
_RESERVES = 3  # so many more than are wanted get the close look
_SPECK = (1.3, 0.5)  # a field is demoted if its darkest spot exceeds the usual by this factor, plus so many grey levels


class _Candidates(NamedTuple):
    cells: Array
    um: Array
    distance_um: Array
    cost: Array
    tissue_cells: Array
    """A coarse sample of the tissue."""


def choose_blank(survey: SlideMasks, scan: Array, rgb: Array, px_to_um: Array, rules: PlanContext) -> list[BlankField]:
    """Best first. The network works at 50 um, so the finalists get a close look at the preview's own resolution."""
    wanted = rules.profile.blank_fields
    found = _candidates(survey, survey.added if rules.profile.scan_all else scan, rules)
    fields = list(islice(_separated(found, survey, rules), wanted + _RESERVES)) if found else []
    if not fields:
        return []
    corners_um = box_corners([(f.x_um, f.y_um) for f in fields], np.add(rules.scanner.field_um, 2 * rules.error_um))
    specks = np.array([_darkest_spot(rgb, px) for px in transform(cv2.invertAffineTransform(px_to_um), corners_um)])
    usual = np.sort(specks)[len(specks) // 3]
    order = np.argsort(specks * (specks > _SPECK[0] * usual + _SPECK[1]), kind="stable")
    return [fields[index] for index in order[:wanted]]


def _darkest_spot(rgb: Array, corners_px: Array) -> float:
    """In grey levels below the field's mean, once the sensor's noise is smoothed."""
    (x0, y0), (x1, y1) = corners_px.min(axis=0).clip(0).astype(int), corners_px.max(axis=0).astype(int) + 2
    patch = cv2.GaussianBlur(cv2.cvtColor(rgb[y0:y1, x0:x1], cv2.COLOR_RGB2GRAY).astype(np.float32), (3, 3), 0)
    return float(patch.mean() - patch.min())


def _candidates(survey: SlideMasks, scan: Array, rules: PlanContext) -> _Candidates | None:
    grid, pitch = survey.grid, max(1, round(survey.grid.cells(_PITCH_UM)))
    coarse, half = (
        np.s_[pitch // 2 :: pitch, pitch // 2 :: pitch],
        np.divide(rules.scanner.field_um, 2) + rules.error_um,
    )

    def box(reach_um: Array | float) -> Array:
        return np.ones(2 * np.ceil(reach_um / grid.cell_um - 0.5).astype(int)[::-1] + 1, np.uint8)

    def near(mask: Array, reach_um: Array | float, outside: bool = False) -> Array:
        """For each candidate, whether the mask comes so near along both axes."""
        return np.ascontiguousarray(
            cv2.dilate(mask.view(np.uint8), box(reach_um), borderValue=int(outside))[coarse]
        ).view(bool)

    def cells_of(mask: Array) -> Array:
        return np.asarray(np.column_stack(np.divmod(np.flatnonzero(mask), mask.shape[1])[::-1]) * pitch + pitch // 2)

    free = ~near(survey.avoid, half + _ARTIFACT_CLEARANCE_UM, outside=True)
    free &= ~near(survey.possible | scan | survey.excluded, half + rules.profile.blank_clearance_um)
    if free.any():
        free &= ~enclosed(near(survey.likely | scan, _PITCH_UM / 2), _BAY_UM / _PITCH_UM)
    if not free.any():
        return None
    cells, tissue = cells_of(free), near(survey.firm, _PITCH_UM / 2)
    um = grid.to_um(cells).round(1)
    distance_um = (
        distance_inside(~tissue)[free] * _PITCH_UM if tissue.any() else np.linalg.norm(um - um.mean(axis=0), axis=1)
    )
    # The network overlooks the faintest dust, so each field's own evenness is measured too.
    uneven = cv2.morphologyEx(survey.grey, cv2.MORPH_GRADIENT, box(half + grid.cell_um))[coarse][free]
    cost = (
        uneven
        + _COST_PER_SHADE * survey.grey[coarse][free]
        + _COST_PER_MM * np.abs(distance_um - _IDEAL_DISTANCE_UM) / 1000
    )
    cleaner = np.partition(uneven, len(uneven) // 4)[len(uneven) // 4]
    cost[(uneven > _UNEVEN[0] * cleaner + _UNEVEN[1]) | ~allowed(um, rules.scanner)] = np.inf
    best = np.argpartition(cost, min(len(cost) - 1, _SHORTLIST))[:_SHORTLIST]
    return _Candidates(
        as_complex(cells[best]), as_complex(um[best]), distance_um[best], cost[best], as_complex(cells_of(tissue))
    )


def _separated(found: _Candidates, survey: SlideMasks, rules: PlanContext) -> Iterator[BlankField]:
    """The cheapest candidates that lie apart, with no coverslip edge between them and the nearest tissue."""
    edges, cost, tissue = survey.artifact("edge") | ~survey.glass, found.cost.copy(), found.tissue_cells
    separation_um = max(rules.profile.blank_separation_um, float(np.hypot(*rules.scanner.field_um)))
    for _ in range(_MOST_LOOKS):
        best = int(cost.argmin())
        if np.isinf(cost[best]):
            return
        cell, um = found.cells[best], found.um[best]
        beyond_edge = len(tissue) and _crosses(edges, cell, tissue[np.abs(tissue - cell).argmin()])
        cost[np.abs(found.um - um) < (3 * _PITCH_UM if beyond_edge else separation_um)] = np.inf
        if not beyond_edge:
            distance_um = round(float(found.distance_um[best])) if len(tissue) else None
            yield BlankField(x_um=um.real, y_um=um.imag, tissue_distance_um=distance_um)


def _crosses(edges: Array, start: complex, end: complex) -> bool:
    steps = 2 * int(abs(end - start)) + 1
    way = start + (0.5 + 0.5j) + (end - start) / steps * np.arange(steps + 1)
    return bool(edges[way.imag.astype(int), way.real.astype(int)].any())
