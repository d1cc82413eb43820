"""Where the glass ends: the finder's coarse outline, made exact and checked by the finer network."""

from functools import cached_property

import cv2
import numpy as np

from slidescout.detection.found import CELL_UM
from slidescout.detection.info import Thresholds
from slidescout.detection.light import FLAT_GLASS
from slidescout.detection.look import Look
from slidescout.detection.slide import FoundSlide
from slidescout.imaging import Mask, above, dilate, pieces_of, rescale_mask
from slidescout.imaging.pieces import Pieces

_CLIP_LEVEL = FLAT_GLASS // 2
_CLIP_RIM_CELLS = 3
_LEAST_CUT_MM2 = 0.5


class GlassEdge:
    """Weighs one finding of the slide against one look by the network. Its masks span the picture's cells."""

    def __init__(self, slide: FoundSlide, look: Look, thresholds: Thresholds) -> None:
        self.slide = slide
        self.look = look
        self._thresholds = thresholds
        self._knows_labels = "not_glass" in look.scores  # a model that does not sees tissue on any label
        self._surely_glass = self._on_cells(slide.surely_glass)
        self._tissue = look.placed(above(look.scores["tissue"], thresholds.firm))

    def exact_glass(self) -> Mask:
        """The outline moves in where the network sees a label or a holder, and out where tissue crosses it."""
        slide = self.slide
        if not self._knows_labels:
            return self._on_cells(slide.glass if slide.is_sure else slide.whole)
        plausible = self.look.placed(~above(self.look.scores["not_glass"], self._thresholds.artifact))
        if not slide.is_sure:
            whole = self._on_cells(slide.whole)
            return plausible & (whole | self._tissue_from(whole))
        found = self._on_cells(slide.glass) & ~self._clips()
        if (self._tissue & ~found).any():
            found |= self._tissue_from(self._surely_glass) & self._on_cells(slide.may_be_glass)
        return self._surely_glass | plausible & found

    def for_the_mask(self, glass: Mask) -> Mask:
        """An unsure finding is scanned generously, but its mask must not trace a label or a holder."""
        if self.slide.is_sure:
            return glass
        return glass & (self._surely_glass | self._tissue_from(self._surely_glass))

    def cuts_through_tissue(self) -> bool:
        """Whether a piece runs from the glass out past the outline: the finder took part of it for something else."""
        if not self._knows_labels:
            return False
        beyond = self._tissue & ~self._on_cells(dilate(self.slide.glass, 1))
        least_cells = _LEAST_CUT_MM2 / (CELL_UM / 1000) ** 2
        if np.count_nonzero(beyond) < least_cells:
            return False
        cells_beyond = self._pieces.count_in(beyond)
        cells_inside = self._pieces.count_in(self._surely_glass)
        return bool(((cells_beyond >= least_cells) & (cells_inside > cells_beyond)).any())

    @cached_property
    def _pieces(self) -> Pieces:
        return pieces_of(self._tissue)

    def _on_cells(self, coarse: Mask) -> Mask:
        return rescale_mask(coarse, self.look.cells)

    def _clips(self) -> Mask:
        """In a bay of the outline, what the finder took for a clip is one if it is dark."""
        is_dark = self.look.placed(cv2.cvtColor(self.look.flat_cells, cv2.COLOR_RGB2GRAY) < _CLIP_LEVEL)
        return dilate(is_dark & self._on_cells(self.slide.bays), _CLIP_RIM_CELLS)

    def _tissue_from(self, glass: Mask) -> Mask:
        """The pieces that lie on that glass, wholly or in part, with their fringe."""
        return dilate(self._pieces.select(self._pieces.count_in(glass) > 0), 1)
