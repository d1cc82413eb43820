"""Lay the tiles: the fields of one lattice that the scan needs, by region, within the scanner's limits."""

from typing import NamedTuple

import numpy as np

from slidescout.imaging.masks import fill_holes, positions
from slidescout.imaging.pieces import pieces_of
from slidescout.imaging.types import Indices, Mask, Points
from slidescout.planning.context import PlanContext
from slidescout.planning.grid import UM2_PER_MM2
from slidescout.planning.grouping import group_fields, group_into_boxes
from slidescout.planning.keep_outs import clear_keep_outs
from slidescout.planning.lattice import Lattice, Wanted, fit_lattice
from slidescout.planning.masks import SlideMasks
from slidescout.planning.stage_limits import DECIMALS
from slidescout.planning.visiting_order import visiting_order

_FAINT_FRINGE_UM = 70  # what is scanned on a hint is cut at so low a threshold that it has this much margin already


class Tiles(NamedTuple):
    """All the tiles of a plan, region after region, in visiting order."""

    centres_um: Points
    places: Indices
    """Their columns and rows, counted from the first that has a tile."""
    starts: Indices
    """Where each region begins, and lastly the number of tiles."""


NO_TILES = Tiles(np.empty((0, 2)), np.empty((0, 2), np.intp), np.zeros(1, np.intp))


def lay_tiles(scan: Mask, margin_um: float, masks: SlideMasks, context: PlanContext) -> Tiles:
    if not scan.any():
        return NO_TILES
    scanner = context.scanner
    plain = Wanted(scan & masks.tissue, margin_um + context.error_um)
    faint = Wanted(scan, max(0, margin_um - _FAINT_FRINGE_UM) + context.error_um)
    lattice = fit_lattice([plain, faint], masks.grid, scanner)
    needed = lattice.needed | _small_holes(lattice, masks, context)
    labels = group_fields(needed, context.profile.merge_um, scanner)
    if scanner.pattern == "boxes":
        labels = group_into_boxes(labels, lattice, scanner)

    places = positions(labels)
    centres_um, origins = clear_keep_outs(lattice.centres_um(places), scan, masks.grid, scanner)
    if not len(centres_um):
        return NO_TILES
    centres_um = centres_um.round(DECIMALS)
    places = places[origins]

    regions = visiting_order(centres_um, places, labels[places[:, 1], places[:, 0]], scanner)
    sizes = [len(region) for region in regions]
    order = np.concatenate(regions)
    return Tiles(centres_um[order], places[order] - places.min(axis=0), np.cumsum([0, *sizes]))


def _small_holes(lattice: Lattice, masks: SlideMasks, context: PlanContext) -> Mask:
    """The fields of the holes that are cheap enough to scan, unless the operator excluded them."""
    holes = fill_holes(lattice.needed) & ~lattice.needed
    if not holes.any():
        return holes
    pieces = pieces_of(holes, connectivity=4)
    step_x_um, step_y_um = context.scanner.step_um
    areas_mm2 = pieces.areas * (step_x_um * step_y_um) / UM2_PER_MM2
    small = pieces.select(areas_mm2 <= context.profile.fill_hole_mm2)

    centres_um = lattice.centres_um(positions(small))
    cells = masks.grid.to_cells(centres_um).round().astype(int)
    x, y = cells.clip(0, np.subtract(masks.grid.size, 1)).T
    small[small] = ~masks.excluded[y, x]
    return small
