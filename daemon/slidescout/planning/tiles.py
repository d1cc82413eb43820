"""Group the needed fields into regions, within the scanner's limits, and put them in visiting order."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.imaging.geometry import as_complex
from slidescout.imaging.masks import count_in_boxes, fill_holes
from slidescout.imaging.pieces import pieces_of
from slidescout.imaging.types import Array
from slidescout.planning.context import PlanContext
from slidescout.planning.grid import Grid
from slidescout.planning.lattice import Lattice, fit_lattice
from slidescout.planning.masks import SlideMasks
from slidescout.planning.stage_limits import ROUNDING_UM, allowed, forbidden_centres
from slidescout.settings.scanner import Scanner


class Tiles(NamedTuple):
    """All the tiles of a plan, region after region, in visiting order."""

    centres_um: Array
    starts: Array
    """Where each region begins, and lastly the number of tiles."""


NO_TILES = Tiles(np.empty((0, 2)), np.zeros(1, int))


def lay_tiles(scan: Array, margin_um: float, survey: SlideMasks, rules: PlanContext) -> Tiles:
    grid, profile, scanner = survey.grid, rules.profile, rules.scanner
    if not scan.any():
        return NO_TILES
    lattice = fit_lattice(scan, grid, margin_um + rules.error_um, scanner)
    needed = lattice.needed | _cheap_holes(lattice, survey.excluded, grid, profile.fill_hole_mm2)
    labels = _regions(needed, lattice.step_um, profile.merge_um)
    if scanner.pattern == "boxes":
        labels = _boxes(labels, lattice, scanner)
    places = np.argwhere(labels)[:, ::-1]
    centres = _centres(lattice, places)
    if not (free := allowed(centres, scanner)).all():
        moved, origins = _beside_keep_outs(centres[~free], scan, grid, scanner)
        centres, places = np.vstack([centres[free], moved]), np.vstack([places[free], places[~free][origins]])
        _, distinct = np.unique(centres.round(2), axis=0, return_index=True)
        centres, places = centres[distinct], places[distinct]
    return (
        _in_order(centres.round(2), places, labels[places[:, 1], places[:, 0]], scanner) if len(centres) else NO_TILES
    )


def _centres(lattice: Lattice, places: Array) -> Array:
    return np.column_stack([lattice.x_um[places[:, 0]], lattice.y_um[places[:, 1]]])


def _cheap_holes(lattice: Lattice, excluded: Array, grid: Grid, largest_mm2: float) -> Array:
    holes = fill_holes(lattice.needed) & ~lattice.needed
    if not holes.any():
        return holes
    places, pieces = np.argwhere(holes)[:, ::-1], pieces_of(holes, connectivity=4)
    x, y = grid.to_cells(_centres(lattice, places)).round().astype(int).clip(0, np.subtract(grid.size, 1)).T
    holes[holes] = ~excluded[y, x]
    return np.asarray(holes & pieces.select(pieces.areas * lattice.step_um.prod() / 1e6 <= largest_mm2))


def _regions(needed: Array, step_um: Array, merge_um: float) -> Array:
    """Fields that touch share a region, as do those with less than the merging distance of empty fields between."""
    columns, rows = np.maximum(np.round(merge_um / step_um), 1).astype(int)
    reach = cv2.dilate(needed.view(np.uint8), np.ones((rows, columns), np.uint8))
    return np.asarray(pieces_of(reach.view(bool)).labels * needed)


def _boxes(labels: Array, lattice: Lattice, scanner: Scanner) -> Array:
    """Grow regions to their bounding boxes until none overlap; then cut them into boxes that clear the keep-outs."""
    filled, pieces = labels > 0, None
    while True:
        before = np.count_nonzero(filled)
        for x, y, width, height in (pieces := pieces_of(filled)).boxes:
            filled[y : y + height, x : x + width] = True
        if np.count_nonzero(filled) == before:
            break
    filled[filled] = allowed(_centres(lattice, np.argwhere(filled)[:, ::-1]), scanner)
    boxes, above, count = np.zeros_like(pieces.labels), dict[tuple[int, int], int](), 0
    for row, cells in enumerate(filled):
        runs = {}
        for first, after in np.flatnonzero(np.diff(cells, prepend=False, append=False)).reshape(-1, 2).tolist():
            count += (first, after) not in above
            runs[first, after] = boxes[row, first:after] = above.get((first, after), count)
        above = runs
    return boxes


def _beside_keep_outs(blocked: Array, scan: Array, grid: Grid, scanner: Scanner) -> tuple[Array, Array]:
    """Slide blocked fields off the lattice to the keep-outs' sides, wherever they then still show their tissue."""
    field, boxes = np.array(scanner.field_um), forbidden_centres(scanner)
    sides = [np.concatenate([boxes[:, axis] - ROUNDING_UM, boxes[:, axis + 2] + ROUNDING_UM]) for axis in (0, 1)]
    integral, moved, origins = cv2.integral(scan.view(np.uint8)), [np.empty((0, 2))], []
    for index, centre in enumerate(blocked):
        xs, ys = ([centre[axis], *sides[axis][np.abs(sides[axis] - centre[axis]) < field[axis]]] for axis in (0, 1))
        places = np.array([(x, y) for x in xs for y in ys])
        places = places[allowed(places, scanner)]
        low, high = np.maximum(places, centre) - field / 2, np.minimum(places, centre) + field / 2
        useful = (
            count_in_boxes(integral, *grid.spans(low[:, 0], high[:, 0], 0), *grid.spans(low[:, 1], high[:, 1], 1)) > 0
        )
        holds = ((low[:, None] <= low) & (high[:, None] >= high)).all(axis=2)  # whether one's share holds another's
        moved.append(places[useful & ~(holds & ~holds.T).any(axis=0)])
        origins += [index] * len(moved[-1])
    return np.vstack(moved), np.array(origins, int)


def _in_order(centres: Array, places: Array, regions: Array, scanner: Scanner) -> Tiles:
    fast = "xy".index(scanner.fast_axis)
    _, regions = np.unique(regions, return_inverse=True)
    # Rows are counted among those that a region has, so that the direction turns even across an empty row.
    _, rows = np.unique(regions * (places.max() + 1) + places[:, 1 - fast], return_inverse=True)
    first_rows = np.full(regions.max() + 1, rows.max())
    np.minimum.at(first_rows, regions, rows)
    direction = 1 - 2 * ((rows - first_rows[regions]) % 2) if scanner.order == "serpentine" else 1
    order = np.lexsort((centres[:, fast] * direction, rows))
    groups = np.split(order, np.cumsum(np.bincount(regions))[:-1])
    groups = [groups[i] for i in short_tour(centres[[g[0] for g in groups]], centres[[g[-1] for g in groups]])]
    order = np.concatenate(groups)
    return Tiles(centres[order], np.cumsum([0, *map(len, groups)]))


def short_tour(entries: Array, exits: Array) -> list[int]:
    """From one end of the slide, always on to the nearest stop that is left."""
    left, exit_points = as_complex(entries), as_complex(exits)
    tour = [int(entries[:, np.ptp(entries, axis=0).argmax()].argmin())]
    for _ in range(len(entries) - 1):
        left[tour[-1]] = np.inf
        tour.append(int(np.abs(left - exit_points[tour[-1]]).argmin()))
    return tour
