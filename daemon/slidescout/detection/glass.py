"""Where the glass ends: the finder's coarse outline, made exact and checked by the finer network."""

from functools import cached_property

import cv2
import numpy as np

from slidescout.detection.found import CELL_UM
from slidescout.detection.info import Thresholds
from slidescout.detection.light import FLAT_GLASS
from slidescout.detection.look import Look
from slidescout.detection.slide import FoundSlide
from slidescout.imaging import Mask, above, dilate, erode, pieces_of, rescale_mask
from slidescout.imaging.colour import colourfulness
from slidescout.imaging.masks import square
from slidescout.imaging.pieces import Pieces

_DARK_LEVEL = FLAT_GLASS // 2
_BLACK_LEVEL = FLAT_GLASS // 6
_STAIN_LEVELS = 25  # between colour channels
_HUE_WINDOW_CELLS = (5, 5)
_ONE_HUE_SHARE = 0.8
_CLIP_RIM_CELLS = 3
_FRINGE_CELLS = 2
_CRUMB_REACH_CELLS = 7
_SIGN_OF_TISSUE = 0.15
_TISSUE_SHARE_OF_A_CRUMB = 0.5
_LABEL_SLACK_UM = 3000  # the finder can take a corner of a label for glass
_LEAST_CUT_MM2 = 0.5


class GlassEdge:
    """Weighs one finding of the slide against one look by the network. Its masks span the picture's cells."""

    def __init__(self, slide: FoundSlide, look: Look, thresholds: Thresholds) -> None:
        self.slide = slide
        self.look = look
        self._thresholds = thresholds
        self._knows_labels = "not_glass" in look.scores  # a model that does not sees tissue on any label
        self._surely_glass = self._on_cells(slide.surely_glass)
        self._tissue = self._tissue_above(thresholds.firm)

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
        likely = self._tissue_above(self._thresholds.mask)
        if (likely & ~found).any():
            # A piece that lies only in the outline's border must be stained, or it may be the holder's shadow.
            crossing = self._tissue_from(self._surely_glass) | self._stained(likely, meeting=found)
            found |= crossing & self._on_cells(slide.may_be_glass)
        beside_the_label = self._on_cells(dilate(slide.label, _LABEL_SLACK_UM / slide.cell_um))
        return self._surely_glass & ~beside_the_label | plausible & (found | self._surely_glass)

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

    def _tissue_above(self, probability: float) -> Mask:
        return self.look.placed(above(self.look.scores["tissue"], probability))

    def _on_cells(self, coarse: Mask) -> Mask:
        return rescale_mask(coarse, self.look.cells)

    def _clips(self) -> Mask:
        """Whatever is dark in a bay of the outline is a clip, unless it is a dark crumb of tissue."""
        look = self.look
        light = look.placed(cv2.cvtColor(look.flat_cells, cv2.COLOR_RGB2GRAY), outside=255)
        is_dark = light < _DARK_LEVEL
        in_bays = is_dark & self._on_cells(self.slide.bays)
        if not in_bays.any():
            return in_bays
        may_be_tissue = self._tissue_above(_SIGN_OF_TISSUE)
        near_the_bays = cv2.dilate(in_bays.view(np.uint8), square(_CRUMB_REACH_CELLS)).view(bool)
        if not (may_be_tissue & near_the_bays).any():
            return dilate(in_bays, _CLIP_RIM_CELLS)
        things = pieces_of(is_dark)
        is_tissue = things.count_in(may_be_tissue) > _TISSUE_SHARE_OF_A_CRUMB * things.areas
        # The network can take a clip's tip for tissue too. But that is black, or runs on out of the picture.
        is_solid = things.count_in((light < _BLACK_LEVEL) | _border_of(is_dark)) > 0
        stained = self._stained(may_be_tissue, meeting=self._tissue | self._surely_glass)
        crumbs = things.select(is_tissue & ~is_solid) | dilate(stained, 1)
        return dilate(in_bays & ~crumbs, _CLIP_RIM_CELLS) & ~crumbs

    def _stained(self, tissue: Mask, meeting: Mask) -> Mask:
        """The stained pieces that meet a mask, with their fringe. A clip has no colour."""
        cores = erode(tissue & self._is_stained, 1)
        if not cores.any():
            return cores
        return dilate(pieces_of(cores).meeting(meeting), _FRINGE_CELLS)

    @cached_property
    def _is_stained(self) -> Mask:
        """Where no light falls, noise has every colour, and averages out. A stain has one, and does not."""
        colours = colourfulness(self.look.flat_cells)
        of_the_mean = colourfulness(cv2.blur(self.look.flat_cells, _HUE_WINDOW_CELLS))
        is_one_hue = of_the_mean > cv2.convertScaleAbs(cv2.blur(colours, _HUE_WINDOW_CELLS), alpha=_ONE_HUE_SHARE)
        return self.look.placed((colours > _STAIN_LEVELS) & is_one_hue)

    def _tissue_from(self, glass: Mask) -> Mask:
        """The pieces that lie on that glass, wholly or in part, with their fringe."""
        return dilate(self._pieces.meeting(glass), 1)


def _border_of(cells: Mask) -> Mask:
    border = np.ones_like(cells)
    border[1:-1, 1:-1] = False
    return border
