"""Describe each region: its outline, its stripes, and its share of the focus points."""

from itertools import pairwise, product

import cv2
import numpy as np

from slidescout.data.plan import FocusPoint, Region
from slidescout.imaging.geometry import nearest
from slidescout.imaging.pieces import Pieces
from slidescout.imaging.types import Floats, Points
from slidescout.planning.focus import Focus
from slidescout.planning.grid import Grid
from slidescout.planning.outline import outline_of
from slidescout.planning.tiles import Tiles
from slidescout.settings.scanner import Scanner

# A tile is probed for the piece that it shows at 5 x 5 places, from its centre outwards.
_PROBE_STEPS = np.arange(-2, 3)
_PROBE_STEPS_PER_FIELD = 4.4  # so the outermost probes lie just inside the field
_PROBE_ORDER = sorted(product(range(len(_PROBE_STEPS)), repeat=2), key=lambda at: np.hypot(*_PROBE_STEPS[list(at)]))
_PROBE_COLUMNS, _PROBE_ROWS = np.transpose(_PROBE_ORDER)

_STEP_SLACK_UM = 1  # rounding makes some steps longer than others


def describe_regions(tiles: Tiles, focus: Focus, pieces: Pieces, grid: Grid, scanner: Scanner) -> list[Region]:
    if not len(tiles.centres_um):
        return []
    points = _by_region(focus.points, tiles)
    spares = _by_region(focus.spares, tiles)
    lenders = _lenders(points, tiles)
    tile_pieces = _pieces_shown(tiles.centres_um, pieces, grid, scanner)
    regions = []
    for index, (first, after) in enumerate(pairwise(tiles.starts.tolist())):
        centres_um = tiles.centres_um[first:after]
        outline_um = outline_of(centres_um, scanner.field_um).tolist()
        x_um, y_um = zip(*outline_um, strict=True)
        region = Region(
            id=index,
            outline_um=outline_um,
            bounds_um=(min(x_um), min(y_um), max(x_um), max(y_um)),
            tiles_um=centres_um.tolist(),
            tile_indices=tiles.places[first:after].tolist(),
            tile_pieces=tile_pieces[first:after],
            stripes_um=_stripes(centres_um, scanner).tolist() if scanner.pattern == "stripes" else [],
            focus_points=points[index],
            spare_focus_points=spares[index],
            borrow_focus_from=lenders.get(index),
        )
        regions.append(region)
    return regions


def _by_region(points: list[FocusPoint], tiles: Tiles) -> list[list[FocusPoint]]:
    """Each point goes to the region of the tile that is nearest to it."""
    region_count = len(tiles.starts) - 1
    if region_count == 1:
        return [points]
    groups: list[list[FocusPoint]] = [[] for _ in range(region_count)]
    if not points:
        return groups
    places_um = np.array([(point.x_um, point.y_um) for point in points], np.float32)
    _, nearest_tiles = cv2.batchDistance(places_um, tiles.centres_um.astype(np.float32), cv2.CV_32F, K=1)
    regions = tiles.starts.searchsorted(nearest_tiles.ravel(), side="right") - 1
    for point, region in zip(points, regions.tolist(), strict=True):
        groups[region].append(point)
    return groups


def _lenders(points: list[list[FocusPoint]], tiles: Tiles) -> dict[int, int]:
    """For each region with no focus point, the region that has the nearest one."""
    borrowers = [region for region, own in enumerate(points) if not own]
    if not borrowers or len(borrowers) == len(points):
        return {}
    places_um = np.array([(point.x_um, point.y_um) for own in points for point in own])
    owners = [region for region, own in enumerate(points) for _ in own]
    lenders = {}
    for region in borrowers:
        centres_um = tiles.centres_um[tiles.starts[region] : tiles.starts[region + 1]]
        lenders[region] = owners[nearest(places_um, centres_um.mean(axis=0))]
    return lenders


def _pieces_shown(centres_um: Points, pieces: Pieces, grid: Grid, scanner: Scanner) -> list[int | None]:
    """For each tile, the piece that its innermost probe finds."""
    from_corner_cells = grid.to_cells(centres_um) + 0.5
    probes_cells = _PROBE_STEPS[:, None] / _PROBE_STEPS_PER_FIELD * scanner.field_um / grid.cell_um
    width, height = grid.size
    columns = (from_corner_cells[:, :1] + probes_cells[:, 0]).clip(0.0, width - 1.0).astype(np.intp)
    rows = (from_corner_cells[:, 1:] + probes_cells[:, 1]).clip(0.0, height - 1.0).astype(np.intp)
    labels = pieces.labels.take((rows * width)[:, _PROBE_ROWS] + columns[:, _PROBE_COLUMNS])
    innermost = (labels > 0).argmax(axis=1)
    found = labels[np.arange(len(labels)), innermost]
    return [label - 1 if label else None for label in found.tolist()]


def _stripes(centres_um: Points, scanner: Scanner) -> Floats:
    """Runs of fields that adjoin along the fast axis, each as its first centre and its last."""
    fast_axis = scanner.fast_axis_index
    moves_um = np.abs(np.diff(centres_um, axis=0))
    changes_row = moves_um[:, 1 - fast_axis] > 0
    skips_a_field = moves_um[:, fast_axis] > scanner.step_um[fast_axis] + _STEP_SLACK_UM
    breaks = np.flatnonzero(changes_row | skips_a_field)
    firsts = [0, *(breaks + 1)]
    lasts = [*breaks, -1]
    return np.hstack([centres_um[firsts], centres_um[lasts]])
