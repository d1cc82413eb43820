"""Map the tissue coarsely, with the best spot for autofocus in each part, for the focus surface to choose from."""

import math
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.plan import FocusSpot
from slidescout.data.record import Point
from slidescout.imaging.masks import window_round
from slidescout.imaging.pieces import Pieces
from slidescout.imaging.types import Grey, Mask, Scores, Window
from slidescout.planning.blocks import best_cells, block_sums
from slidescout.planning.context import PlanContext
from slidescout.planning.masks import SlideMasks
from slidescout.planning.stage_limits import allowed

_BLOCK_UM = 700  # about a field, which is as finely as a scan can follow the tissue's height
_AUTOFOCUS_WINDOW_CELLS = (3, 3)
_CLEARANCE_KERNEL = np.ones((5, 5), np.uint8)  # that window, with room for the masks' error
_LEAST_TISSUE_MM2 = 0.01
_LEAST_QUALITY = 0.02
_CERTAIN = 255


class Served(NamedTuple):
    """A flag for each piece."""

    has_point: Mask
    is_skipped: Mask
    """It could have had a focus point, but the profile leaves no time for one."""


def find_focus_spots(
    masks: SlideMasks, pieces: Pieces, scan: Mask, served: Served, context: PlanContext
) -> list[FocusSpot]:
    """One for each block that holds tissue. A spot that is not to be tried has a quality of 0."""
    grid = masks.grid
    scanned = masks.to_scan & scan
    if not scanned.any():
        return []
    window = window_round(scanned)
    top, left = (side.start for side in window)
    tissue = np.maximum(masks.scores["tissue"][window], masks.added[window] * np.uint8(_CERTAIN))
    tissue *= scanned[window]
    qualities = _qualities(tissue, masks, window)

    side = max(1, round(grid.cells(_BLOCK_UM)))
    blocks_mm2 = block_sums(tissue, side) * (grid.cell_mm2 / _CERTAIN)
    block_rows, block_columns = np.nonzero(blocks_mm2 >= _LEAST_TISSUE_MM2)
    tissue_mm2 = blocks_mm2[block_rows, block_columns].round(2)
    rows, columns = best_cells(qualities, block_rows, block_columns, side)
    places_um = grid.to_um(np.column_stack([columns + left, rows + top])).round(1)
    piece = pieces.labels[window][rows, columns] - 1

    quality = (qualities[rows, columns] / _CERTAIN).round(2)
    # What looks like pen is tried only on a piece with no safe point, which may be a needle core.
    near_pen = cv2.dilate(masks.artifact("pen")[window].view(np.uint8), _CLEARANCE_KERNEL).view(bool)
    quality[near_pen[rows, columns] & served.has_point[piece]] = 0
    quality[(quality < _LEAST_QUALITY) | served.is_skipped[piece] | ~allowed(places_um, context.scanner)] = 0
    return list(zip(*places_um.T.tolist(), piece.tolist(), tissue_mm2.tolist(), quality.tolist(), strict=True))


def not_to_be_tried(spots: list[FocusSpot], place_um: Point) -> list[FocusSpot]:
    """The same spots, with no quality for those beside a place that an operator found unfit."""
    marked = []
    for x_um, y_um, piece, tissue_mm2, quality in spots:
        is_beside = math.dist((x_um, y_um), place_um) <= _BLOCK_UM
        marked.append((x_um, y_um, piece, tissue_mm2, 0 if is_beside else quality))
    return marked


def _qualities(tissue: Scores, masks: SlideMasks, window: Window) -> Grey:
    """The chance that autofocus meets tissue, and nothing else. It is at least 1 on a piece, and 0 off it."""
    kinds = (masks.scores[kind][window] for kind in masks.artifacts)
    artifact = reduce(np.maximum, kinds, np.zeros_like(tissue))
    clear = _CERTAIN - cv2.dilate(artifact, _CLEARANCE_KERNEL)
    # The cell itself counts for half, so that a crumb's middle is still its best.
    filled = cv2.addWeighted(cv2.blur(tissue, _AUTOFOCUS_WINDOW_CELLS), 0.5, tissue, 0.5, 0)
    chance: Grey = cv2.multiply(filled, clear, scale=1 / _CERTAIN)
    return np.asarray((chance | 1) * (tissue > 0))
