"""Where autofocus could safely run: on firm, textured tissue, clear of artifacts."""

from functools import reduce
from typing import NamedTuple, Self

import cv2
import numpy as np

from slidescout.detection.prepare import GLASS_CODE
from slidescout.imaging.masks import dilate, erode, window_round
from slidescout.imaging.pieces import Pieces
from slidescout.imaging.types import Floats, Grey, Indices, Mask, Points
from slidescout.planning.blocks import best_cells, block_sums
from slidescout.planning.context import PlanContext
from slidescout.planning.folds import find_folds
from slidescout.planning.grid import UM2_PER_MM2
from slidescout.planning.masks import SlideMasks
from slidescout.planning.stage_limits import allowed

_BLOCK_UM = 500  # one candidate in each such square
_BLOCK_MM2 = _BLOCK_UM**2 / UM2_PER_MM2
_FOLD_CLEARANCE_UM = 300
_FILTER_REACH_CELLS = 3  # the window keeps this much round the tissue, for the filters to look at

# A piece of this size, with sure candidates on less than this share of it, also gets those that are fairly sure.
_SIZEABLE_MM2 = 1.0
_LEAST_SURE_SHARE = 0.2
_NEXT_BEST_QUALITY = 0.5  # as a share of what a sure one would have
_SMALLEST_MM2 = 0.06  # a piece 0.3 mm across fills an autofocus window

# A cell earns marks out of 255: for its stain, for its texture, and for lying well inside the safe area.
_STAIN_MARKS = 110
_TEXTURE_MARKS = 55
_INSIDE_MARKS = 90
_ALL_MARKS = _STAIN_MARKS + _TEXTURE_MARKS + _INSIDE_MARKS
# In the network's input codes. Stain is darkness over the glass, and texture is its local variation.
_FULL_STAIN_CODES = 60
_FULL_TEXTURE_CODES = 6
_LEAST_STAIN_CODES = 6


class FocusCandidates(NamedTuple):
    um: Points
    quality: Floats
    piece: Indices

    def at(self, chosen: Mask | Indices | slice) -> Self:
        return type(self)(self.um[chosen], self.quality[chosen], self.piece[chosen])

    def joined(self, other: Self) -> Self:
        return type(self)(
            um=np.concatenate([self.um, other.um]),
            quality=np.concatenate([self.quality, other.quality]),
            piece=np.concatenate([self.piece, other.piece]),
        )


_NO_CANDIDATES = FocusCandidates(np.empty((0, 2)), np.empty(0), np.empty(0, np.intp))


class _Search(NamedTuple):
    tissue: Mask
    avoid: Mask
    inset_cells: float
    clearance_cells: float
    least_stain_codes: int = _LEAST_STAIN_CODES
    avoids_folds: bool = True


def find_focus_candidates(masks: SlideMasks, pieces: Pieces, scan: Mask, context: PlanContext) -> FocusCandidates:
    """Sorted by piece, and within a piece from the best down.

    They lie where the network is sure. A piece with few such places takes the next best, since a guessed height
    would blur all of it, whereas the surface fit rejects a hit on the coverslip.
    """
    areas_mm2 = masks.grid.areas_mm2(pieces)
    inset_cells = 1 + masks.grid.cells(context.error_um)
    clearance_cells = masks.grid.cells(context.profile.focus_clearance_um + context.error_um)
    sure = _Search(masks.focusable & scan, masks.avoid, inset_cells, clearance_cells)
    candidates = _best_in_blocks(sure, masks, pieces, context)

    def lacking() -> Mask:
        found_mm2 = np.bincount(candidates.piece, minlength=len(areas_mm2)) * _BLOCK_MM2
        return np.asarray(found_mm2 < _LEAST_SURE_SHARE * areas_mm2)

    def next_best(chosen: Mask, search: _Search) -> FocusCandidates:
        tissue = search.tissue & scan & pieces.select(chosen)
        found = _best_in_blocks(search._replace(tissue=tissue), masks, pieces, context)
        return found._replace(quality=found.quality * _NEXT_BEST_QUALITY)

    artifacts = reduce(np.logical_or, masks.artifacts.values(), ~masks.glass)
    is_sizeable = areas_mm2 >= _SIZEABLE_MM2
    if (chosen := lacking() & is_sizeable).any():
        candidates = candidates.joined(next_best(chosen, sure._replace(tissue=masks.tissue, avoid=artifacts)))
    # A crumb has no inside to speak of, so its middle must do. That is denser than its rim, and no fold for it.
    if (chosen := lacking() & ~is_sizeable & (areas_mm2 >= _SMALLEST_MM2)).any():
        candidates = candidates.joined(next_best(chosen, sure._replace(inset_cells=0, avoids_folds=False)))
    if not len(candidates.um):
        anywhere = _Search(masks.tissue, artifacts, 0, clearance_cells, avoids_folds=False)
        candidates = next_best(areas_mm2 >= _SMALLEST_MM2, anywhere)
    # The operator knows better than the network what is dirt, and what is too pale to see. Pen is still pen.
    if masks.added.any() and (chosen := lacking()).any():
        pen = masks.artifact("pen")
        is_all_pen = not (masks.added & ~dilate(pen, clearance_cells)).any()
        avoid = pen & ~masks.added if is_all_pen else pen
        added = _Search(masks.added, avoid, 0, clearance_cells, least_stain_codes=0, avoids_folds=False)
        candidates = candidates.joined(next_best(chosen, added))
    return candidates.at(np.lexsort((-candidates.quality, candidates.piece)))


def _best_in_blocks(search: _Search, masks: SlideMasks, pieces: Pieces, context: PlanContext) -> FocusCandidates:
    """The best cell of each block, unsorted."""
    grid = masks.grid
    if not search.tissue.any():
        return _NO_CANDIDATES
    window = window_round(search.tissue, int(search.clearance_cells) + _FILTER_REACH_CELLS)
    top, left = (side.start for side in window)

    well_inside = erode(search.tissue[window], search.inset_cells)
    near_artifact = dilate(search.avoid[window], search.clearance_cells)
    if search.avoids_folds:
        folds = find_folds(masks.grey[window], masks.tissue[window])
        near_artifact |= dilate(folds, min(search.clearance_cells, grid.cells(_FOLD_CLEARANCE_UM)))
    marks = _marks(masks.grey[window], well_inside & ~near_artifact, search.least_stain_codes)
    side = max(1, round(grid.cells(_BLOCK_UM)))
    block_rows, block_columns = np.nonzero(block_sums(marks, side))
    rows, columns = best_cells(marks, block_rows, block_columns, side)
    quality = marks[rows, columns] / _ALL_MARKS

    cells = np.column_stack([columns + left, rows + top])
    places_um = grid.to_um(cells).round(1)
    piece = pieces.labels[cells[:, 1], cells[:, 0]] - 1
    usable = allowed(places_um, context.scanner) & (piece >= 0)
    return FocusCandidates(places_um, quality, piece).at(usable)


def _marks(darkness: Grey, safe: Mask, least_stain_codes: int) -> Grey:
    """How well each cell would serve autofocus. 0 is for those that must not be used."""
    stain = cv2.subtract(cv2.blur(darkness, (3, 3)), np.full_like(darkness, GLASS_CODE))
    detail = cv2.absdiff(darkness, cv2.medianBlur(darkness, 3))
    texture = cv2.blur(detail, (3, 3))
    usable = safe & (stain >= least_stain_codes)
    for_looks = cv2.addWeighted(
        cv2.min(stain, _FULL_STAIN_CODES),
        _STAIN_MARKS / _FULL_STAIN_CODES,
        cv2.min(texture, _FULL_TEXTURE_CODES),
        _TEXTURE_MARKS / _FULL_TEXTURE_CODES,
        0,
    )
    for_lying_inside = cv2.blur(usable * np.uint8(_INSIDE_MARKS), (5, 5))
    return np.asarray(cv2.add(for_looks, for_lying_inside) * usable)
