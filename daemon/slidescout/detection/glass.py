"""Where the glass ends: the finder's coarse outline, made exact and checked by the finer network."""

import cv2
import numpy as np

from slidescout.detection.found import CELL_UM
from slidescout.detection.info import Thresholds
from slidescout.detection.light import FLAT_GLASS
from slidescout.detection.look import Look
from slidescout.detection.slide import FoundSlide
from slidescout.imaging import Mask, above, dilate, pieces_of, rescale_mask

_CLIP_LEVEL = FLAT_GLASS // 2
_CLIP_RIM_CELLS = 3
_LEAST_CUT_MM2 = 0.5


def exact_glass(slide: FoundSlide, look: Look, thresholds: Thresholds) -> Mask:
    """The outline moves in where the network sees a label or a holder, and out where tissue crosses it."""
    found = rescale_mask(slide.glass, look.cells)
    if "not_glass" not in look.scores:
        return found if slide.is_sure else rescale_mask(slide.whole, look.cells)
    plausible = look.placed(~above(look.scores["not_glass"], thresholds.artifact))
    if not slide.is_sure:
        whole = rescale_mask(slide.whole, look.cells)
        return plausible & (whole | _tissue_from(whole, look, thresholds))
    surely = rescale_mask(slide.surely_glass, look.cells)
    # In a bay of the outline, what the finder took for a clip is one if it is dark.
    dark = look.placed(cv2.cvtColor(look.flat_cells, cv2.COLOR_RGB2GRAY) < _CLIP_LEVEL)
    found &= ~dilate(dark & rescale_mask(slide.bays, look.cells), _CLIP_RIM_CELLS)
    if above(look.scores["tissue"], thresholds.firm)[~found[look.window]].any():
        found |= _tissue_from(surely, look, thresholds) & rescale_mask(slide.may_be_glass, look.cells)
    return np.asarray(surely | plausible & found)


def glass_for_the_mask(glass: Mask, slide: FoundSlide, look: Look, thresholds: Thresholds) -> Mask:
    """An unsure finding is scanned generously, but its mask must not trace a label or a holder."""
    if slide.is_sure:
        return glass
    surely = rescale_mask(slide.surely_glass, look.cells)
    return glass & (surely | _tissue_from(surely, look, thresholds))


def _tissue_from(glass: Mask, look: Look, thresholds: Thresholds) -> Mask:
    """The pieces that lie on that glass, wholly or in part, with their fringe."""
    pieces = pieces_of(look.placed(above(look.scores["tissue"], thresholds.firm)))
    return dilate(pieces.select(pieces.count_in(glass) > 0), 1)


def cuts_through_tissue(slide: FoundSlide, look: Look, thresholds: Thresholds) -> bool:
    """Whether a piece runs from the glass out past the outline: the finder took part of it for something else."""
    if "not_glass" not in look.scores:  # such a model sees tissue on any label
        return False
    tissue = above(look.scores["tissue"], thresholds.firm)
    beyond = tissue & ~rescale_mask(dilate(slide.glass, 1), look.cells)[look.window]
    least_cells = _LEAST_CUT_MM2 / (CELL_UM / 1000) ** 2
    if np.count_nonzero(beyond) < least_cells:
        return False
    pieces = pieces_of(tissue)
    cells_beyond = pieces.count_in(beyond)
    cells_inside = pieces.count_in(rescale_mask(slide.surely_glass, look.cells)[look.window])
    return bool(((cells_beyond >= least_cells) & (cells_inside > cells_beyond)).any())
