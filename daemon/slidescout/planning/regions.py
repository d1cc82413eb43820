"""Describe each region: its outline, its stripes, and its share of the focus points."""

from itertools import pairwise

import cv2
import numpy as np

from slidescout.data.plan import Estimate, FocusPoint, Region
from slidescout.imaging.masks import cover_boxes, outlines
from slidescout.imaging.pieces import Pieces
from slidescout.imaging.resize import rescale_labels
from slidescout.imaging.types import Array
from slidescout.planning.focus import Focus
from slidescout.planning.grid import Grid
from slidescout.planning.tiles import Tiles
from slidescout.settings.scanner import Scanner

# Where a tile is probed for the piece that it shows, as shares of the field, from its centre outwards.
_PROBES = np.array(sorted(((x, y) for x in range(-2, 3) for y in range(-2, 3)), key=lambda p: np.hypot(*p))) / 4.4


def describe_regions(tiles: Tiles, focus: Focus, pieces: Pieces, grid: Grid, scanner: Scanner) -> list[Region]:
    if not len(tiles.centres_um):
        return []
    half, count = np.divide(scanner.field_um, 2), len(tiles.starts) - 1
    region_of_tile = np.repeat(np.arange(count), np.diff(tiles.starts))
    points, spares = (_by_region(some, tiles.centres_um, region_of_tile, count) for some in focus)
    lenders = np.array([complex(p.x_um, p.y_um) for own in points for p in own])
    lender_regions = [index for index, own in enumerate(points) for _ in own]
    shown = [piece if piece >= 0 else None for piece in _pieces_shown(tiles.centres_um, pieces, grid, scanner).tolist()]
    regions = []
    for index, (first, after) in enumerate(pairwise(tiles.starts.tolist())):
        centres = tiles.centres_um[first:after]
        outline = _outline(centres, half)
        borrows = len(lenders) and not points[index]
        regions.append(
            Region(
                id=index,
                outline_um=outline.tolist(),
                bounds_um=(*outline.min(axis=0), *outline.max(axis=0)),
                tiles_um=centres.tolist(),
                tile_pieces=shown[first:after],
                stripes_um=_stripes(centres, scanner).tolist() if scanner.pattern == "stripes" else [],
                focus_points=points[index],
                spare_focus_points=spares[index],
                borrow_focus_from=lender_regions[np.abs(lenders - complex(*centres.mean(axis=0))).argmin()]
                if borrows
                else None,
            )
        )
    return regions


def _by_region(
    points: list[FocusPoint], centres_um: Array, region_of_tile: Array, count: int
) -> list[list[FocusPoint]]:
    groups: list[list[FocusPoint]] = [[] for _ in range(count)]
    if points and count > 1:
        places = np.array([(point.x_um, point.y_um) for point in points], np.float32)
        _, nearest = cv2.batchDistance(places, centres_um.astype(np.float32), cv2.CV_32F, K=1)
        for point, region in zip(points, region_of_tile[nearest.ravel().astype(int)].tolist(), strict=True):
            groups[region].append(point)
        return groups
    return [points, *groups[1:]]


def _pieces_shown(centres_um: Array, pieces: Pieces, grid: Grid, scanner: Scanner) -> Array:
    cells, offsets = grid.to_cells(centres_um) + 0.5, _PROBES * scanner.field_um / grid.cell_um
    x, y = ((cells[:, axis, None] + offsets[:, axis]).astype(int).clip(0, grid.size[axis] - 1) for axis in (0, 1))
    labels = pieces.labels[y, x]
    return np.asarray(labels[np.arange(len(labels)), (labels > 0).argmax(axis=1)] - 1)


def _outline(centres_um: Array, half: Array) -> Array:
    """Round the fields exactly, traced on a grid made of their own edges; or their hull, if they do not touch."""
    low, high = (centres_um - half).round(2), (centres_um + half).round(2)
    (x0, y0), (x1, y1) = low.min(axis=0).tolist(), high.max(axis=0).tolist()
    if len(low) == 1 or (len(low) == 2 and (low[0] == low[1]).any()):  # most regions are one crumb
        return np.array([(x0, y0), (x0, y1), (x1, y1), (x1, y0)])
    xs, ys = (np.array(sorted({*low[:, axis].tolist(), *high[:, axis].tolist()})) for axis in (0, 1))
    left, right, top, bottom = (
        xs.searchsorted(low[:, 0]),
        xs.searchsorted(high[:, 0]),
        ys.searchsorted(low[:, 1]),
        ys.searchsorted(high[:, 1]),
    )
    # Each cell is drawn 2 x 2, so that a contour's even pixels stand for its near edge and odd ones for its far edge.
    drawn = rescale_labels(
        cover_boxes((len(ys) - 1, len(xs) - 1), left, right, top, bottom).view(np.uint8),
        (2 * len(xs) - 2, 2 * len(ys) - 2),
    )
    parts = outlines(drawn.view(bool))
    corners = (np.concatenate(parts) + 1) // 2
    points = np.column_stack([xs[corners[:, 0]], ys[corners[:, 1]]])
    if len(parts) > 1:
        return np.asarray(points[cv2.convexHull(points.astype(np.float32), returnPoints=False).ravel().astype(int)])
    return np.asarray(points[(corners != corners[np.arange(-1, len(corners) - 1)]).any(axis=1)])


def _stripes(centres_um: Array, scanner: Scanner) -> Array:
    """Runs of fields that adjoin along the fast axis."""
    fast, moves = "xy".index(scanner.fast_axis), np.abs(np.diff(centres_um, axis=0))
    step = scanner.field_um[fast] * (1 - scanner.overlap[fast])
    breaks = np.flatnonzero((moves[:, 1 - fast] > 0) | (moves[:, fast] > step + 1))
    return np.hstack([centres_um[[0, *(breaks + 1)]], centres_um[[*breaks, -1]]])


def estimate(tiles: Tiles, focus: Focus, scanner: Scanner) -> Estimate:
    """Focus at every point, take one blank field, then take every tile. A step to a neighbour is in `tile_seconds`."""
    moves = np.linalg.norm(np.diff(tiles.centres_um, axis=0), axis=1)
    travel_um = moves[moves > np.hypot(*scanner.field_um)].sum()
    count = len(tiles.centres_um)
    seconds = (count + (count > 0)) * scanner.tile_seconds + len(focus.points) * scanner.focus_seconds
    return Estimate(
        tiles=count, focus_points=len(focus.points), scan_seconds=round(seconds + travel_um / scanner.speed_um_per_s, 1)
    )
