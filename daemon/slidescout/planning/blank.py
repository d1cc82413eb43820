"""Choose blank fields: whatever is in one is printed, in negative, on every tile of the scan."""

import math
from collections.abc import Iterator
from itertools import islice

import cv2
import numpy as np

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.plan import BlankField
from slidescout.imaging.geometry import box_corners, distances, nearest
from slidescout.imaging.types import Mask, Points, Rgb
from slidescout.planning.blank_candidates import PITCH_UM, BlankCandidates, find_blank_candidates
from slidescout.planning.context import PlanContext
from slidescout.planning.masks import SlideMasks

_MOST_TRIED = 80
_RESERVES = 3  # so many more than are wanted get the close look
_BEYOND_EDGE_UM = 3 * PITCH_UM  # candidates this near to one that is beyond the coverslip's edge are not tried

# A field goes to the back if its darkest spot exceeds the usual by this factor, plus so many grey levels.
_SPECK_FACTOR = 1.3
_SPECK_LEVELS = 0.5


def choose_blank(
    masks: SlideMasks, scan: Mask, rgb: Rgb, pixel_map: PixelMap, context: PlanContext
) -> list[BlankField]:
    """Best first. The network works at 50 um, so the finalists get a close look at the preview's own resolution."""
    profile = context.profile
    # If all the glass is scanned, the scan area says nothing of where the tissue is.
    candidates = find_blank_candidates(masks, masks.added if profile.scan_all else scan, context)
    if candidates is None:
        return []
    finalists = list(islice(_separated(candidates, masks, context), profile.blank_fields + _RESERVES))
    if not finalists:
        return []
    return _specks_last(finalists, rgb, pixel_map, context)[: profile.blank_fields]


def _separated(candidates: BlankCandidates, masks: SlideMasks, context: PlanContext) -> Iterator[BlankField]:
    """The cheapest candidates that lie apart, with no coverslip edge between them and the nearest tissue."""
    edges = masks.artifact("edge") | ~masks.glass
    tissue_cells = candidates.tissue_cells.astype(float)
    has_tissue = len(tissue_cells) > 0
    separation_um = max(context.profile.blank_separation_um, math.hypot(*context.scanner.field_um))
    cost = candidates.cost.copy()
    for _ in range(_MOST_TRIED):
        best = int(cost.argmin())
        if math.isinf(cost[best]):
            return
        cell = candidates.cells[best].astype(float)
        apart_um = distances(candidates.um, candidates.um[best])
        if has_tissue and _crosses(edges, cell, tissue_cells[nearest(tissue_cells, cell)]):
            cost[apart_um < _BEYOND_EDGE_UM] = np.inf
            continue
        cost[apart_um < separation_um] = np.inf
        x_um, y_um = candidates.um[best].tolist()
        distance_um = round(float(candidates.tissue_distance_um[best])) if has_tissue else None
        yield BlankField(x_um=x_um, y_um=y_um, tissue_distance_um=distance_um)


def _crosses(edges: Mask, start_cell: Points, end_cell: Points) -> bool:
    """Whether the straight line between two cells meets an edge. It is followed in steps of half a cell."""
    x, y = start_cell.tolist()
    along_x, along_y = (end_cell - start_cell).tolist()
    step_count = 2 * int(math.hypot(along_x, along_y)) + 1
    steps = np.arange(step_count + 1)
    columns = (x + 0.5 + along_x / step_count * steps).astype(int)
    rows = (y + 0.5 + along_y / step_count * steps).astype(int)
    return bool(edges[rows, columns].any())


def _specks_last(fields: list[BlankField], rgb: Rgb, pixel_map: PixelMap, context: PlanContext) -> list[BlankField]:
    """The fields with no speck keep their order. Those with one follow, the faintest first."""
    centres_um = [(field.x_um, field.y_um) for field in fields]
    size_um = np.add(context.scanner.field_um, 2 * context.error_um)
    corners_px = pixel_map.to_px(box_corners(centres_um, size_um))
    firsts_px = corners_px.min(axis=1).clip(min=0).astype(int)
    afters_px = corners_px.max(axis=1).astype(int) + 2  # takes in the pixel that the far edge cuts through
    spots = []
    for x0, y0, x1, y1 in np.hstack([firsts_px, afters_px]).tolist():
        spots.append(_darkest_spot(rgb[y0:y1, x0:x1]))

    usual = sorted(spots)[len(spots) // 3]
    specks = [spot if spot > _SPECK_FACTOR * usual + _SPECK_LEVELS else 0.0 for spot in spots]
    return [fields[index] for index in np.argsort(specks, kind="stable")]


def _darkest_spot(field: Rgb) -> float:
    """In grey levels below the field's mean, once the sensor's noise is smoothed."""
    grey = cv2.cvtColor(field, cv2.COLOR_RGB2GRAY).astype(np.float32)
    smooth = cv2.GaussianBlur(grey, (3, 3), 0)
    return float(smooth.mean() - smooth.min())
