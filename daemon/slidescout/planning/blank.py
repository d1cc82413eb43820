"""Choose blank fields: whatever is in one is printed, in negative, on every tile of the scan."""

import cv2
import numpy as np

from slidescout.arrays import Array, as_complex, depth, enclosed
from slidescout.config import Scanner
from slidescout.plan import BlankField
from slidescout.planning.reach import allowed
from slidescout.planning.survey import Survey
from slidescout.profiles import Profile

_PITCH_UM = 400  # between candidates
_BAY_UM = 1200  # a gap narrower than twice this does not make a hole in the tissue part of the open glass
_ARTIFACT_CLEARANCE_UM = 200
_IDEAL_DISTANCE_UM = 2000  # near enough to be under the coverslip, and clear of unseen fat
_COST_PER_MM = 0.5  # in input codes of unevenness
_UNEVEN = (1.5, 4)  # a field is out if its range exceeds the cleaner fields' by this factor, plus so many codes
_MOST_LOOKS = 60


def choose_blank(survey: Survey, scan: Array, profile: Profile, scanner: Scanner, error_um: float) -> list[BlankField]:
    """`scan` is all that may be tissue."""
    grid, pitch = survey.grid, max(1, round(survey.grid.cells(_PITCH_UM)))
    tissue = survey.possible | scan | survey.excluded
    coarse = np.s_[pitch // 2 :: pitch, pitch // 2 :: pitch]

    def any_within(mask: Array, reach_um: Array | float, outside: bool = False) -> Array:
        """For each candidate, whether the mask comes so near along both axes."""
        columns, rows = 2 * np.ceil(reach_um / grid.cell_um - 0.5).astype(int) + 1
        near = cv2.dilate(mask.view(np.uint8), np.ones((rows, columns), np.uint8), borderValue=int(outside))
        return np.ascontiguousarray(near[coarse]).view(bool)

    half = np.divide(scanner.field_um, 2) + error_um
    free = ~any_within(survey.avoid, half + _ARTIFACT_CLEARANCE_UM, outside=True) & ~any_within(
        tissue, half + profile.blank_clearance_um
    )
    if not free.any():
        return []
    body = any_within(survey.likely | scan, _PITCH_UM / 2)
    free &= ~enclosed(body, _BAY_UM / _PITCH_UM)

    # The network overlooks the faintest dust, so each field's own evenness is measured too.
    darkness = survey.grey
    field = np.ones(2 * np.ceil(half / grid.cell_um)[::-1].astype(int) + 1, np.uint8)
    uneven = cv2.morphologyEx(darkness, cv2.MORPH_GRADIENT, field)[coarse][free]
    cells = np.argwhere(free)[:, ::-1] * pitch + pitch // 2
    um = grid.to_um(cells).round(1)
    if not len(cells):
        return []
    anchor = any_within(survey.tissue, _PITCH_UM / 2)
    has_tissue = bool(anchor.any())
    distance_um = depth(~anchor)[free] * _PITCH_UM if has_tissue else np.linalg.norm(um - um.mean(axis=0), axis=1)
    shade = darkness[coarse][free].astype(np.float32)
    cost = uneven + 0.1 * shade + _COST_PER_MM * np.abs(distance_um - _IDEAL_DISTANCE_UM) / 1000
    cleaner = np.partition(uneven, len(uneven) // 4)[len(uneven) // 4]
    cost[(uneven > _UNEVEN[0] * cleaner + _UNEVEN[1]) | ~allowed(um, scanner)] = np.inf

    anchors = as_complex(np.argwhere(anchor)[:, ::-1] * pitch + pitch // 2)
    places, spots, edges = as_complex(um), as_complex(cells), survey.artifact("edge") | ~survey.glass
    separation_um = max(profile.blank_separation_um, float(np.hypot(*scanner.field_um)))
    fields: list[BlankField] = []
    for _ in range(_MOST_LOOKS + profile.blank_fields):
        best = int(cost.argmin())
        if len(fields) == profile.blank_fields or np.isinf(cost[best]):
            break
        beyond_edge = has_tissue and _crosses(edges, spots[best], anchors[np.abs(anchors - spots[best]).argmin()])
        cost[np.abs(places - places[best]) < (_PITCH_UM * 3 if beyond_edge else separation_um)] = np.inf
        if not beyond_edge:
            distance = round(float(distance_um[best])) if has_tissue else None
            fields.append(BlankField(x_um=um[best, 0], y_um=um[best, 1], tissue_distance_um=distance))
    return fields


def _crosses(edges: Array, start: complex, end: complex) -> bool:
    """Whether the straight way between two cells meets the coverslip's edge."""
    way = np.linspace(start, end, 2 * int(abs(end - start)) + 2)
    return bool(edges[way.imag.round().astype(int), way.real.round().astype(int)].any())
