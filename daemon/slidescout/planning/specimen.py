"""What kind of specimen is on the slide, from the shapes and the grain of its pieces."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.plan import Specimen
from slidescout.detection.prepare import GLASS_CODE
from slidescout.imaging import Floats, Grey, Mask, distance_inside, erode, outlines
from slidescout.imaging.pieces import Pieces
from slidescout.planning.masks import SlideMasks

# Microarray cores are 0.6 to 2 mm across, and some are torn.
_SMALLEST_CORE_MM2 = 0.12
_LARGEST_CORE_MM2 = 5.0
_LONGEST_CORE = 1.5  # in its own widths
_LEAST_CORE_FILL = 0.6  # of its box; a disc fills 0.79
_CORE_SIZE_FACTOR = 1.6  # cores are alike within this factor of their median area
_LEAST_CORES = 12
_LEAST_CORE_SHARE = 0.4  # of the tissue

_WIDEST_BIOPSY_UM = 4400  # no forceps or needle sample is wider

_LEAST_SMEAR_MM2 = 25  # a cytospin spot is 6 mm across
_SMEAR_RIM_CELLS = 5
_LEAST_CONVEXITY = 0.85
_ROUND_CONVEXITY = 0.97
_GRAIN_RATIO = 1.28  # a round film has so much more grain than structure
_GRAIN_RATIO_PER_CONCAVITY = 6  # lung is grainy too, but seldom so round
_LEAST_GRAIN = 0.045  # of the film's own darkness; less is camera noise on even tissue


class Specimens(NamedTuple):
    kind: Specimen
    """Of the slide as a whole."""
    is_smear: Mask
    """For each piece, whatever else is on the slide."""


def classify(masks: SlideMasks, pieces: Pieces) -> Specimens:
    areas_mm2 = masks.grid.areas_mm2(pieces)
    is_smear = areas_mm2 >= _LEAST_SMEAR_MM2
    for index in np.flatnonzero(is_smear).tolist():
        window = pieces.window(index)
        is_smear[index] = _is_smear(pieces.alone(index), masks.avoid[window], masks.grey[window])
    if not masks.tissue.any():
        return Specimens("none", is_smear)
    if _is_microarray(pieces, areas_mm2):
        return Specimens("tma", is_smear)
    if is_smear[pieces.areas.argmax()]:
        return Specimens("smear", is_smear)
    return Specimens("section" if _widest_um(masks) > _WIDEST_BIOPSY_UM else "biopsy", is_smear)


def _widest_um(masks: SlideMasks) -> float:
    step = 2  # half the cells are enough to measure millimetres
    radius_cells = step * distance_inside(np.pad(masks.tissue[::step, ::step], 1)).max()
    return float(2 * radius_cells * masks.grid.cell_um.mean())


def _is_microarray(pieces: Pieces, areas_mm2: Floats) -> bool:
    """Most of the tissue is in many round pieces of one size."""
    sides = pieces.boxes[:, 2:]
    is_round = sides.max(axis=1) < _LONGEST_CORE * sides.min(axis=1)
    is_round &= pieces.areas > _LEAST_CORE_FILL * sides.prod(axis=1)
    cores_mm2 = areas_mm2[is_round & (areas_mm2 > _SMALLEST_CORE_MM2) & (areas_mm2 < _LARGEST_CORE_MM2)]
    if len(cores_mm2) < _LEAST_CORES:
        return False
    alike_mm2 = cores_mm2[np.abs(np.log(cores_mm2 / np.median(cores_mm2))) < np.log(_CORE_SIZE_FACTOR)]
    return len(alike_mm2) >= _LEAST_CORES and bool(alike_mm2.sum() > _LEAST_CORE_SHARE * areas_mm2.sum())


def _is_smear(piece: Mask, avoid: Mask, darkness: Grey) -> bool:
    """A film of loose cells has a convex outline, and more grain at 0.1 mm than structure at 0.5 mm."""
    hull_cells = cv2.contourArea(cv2.convexHull(np.concatenate(outlines(piece))))
    convexity = np.count_nonzero(piece) / max(hull_cells, 1)
    if convexity < _LEAST_CONVEXITY:
        return False
    inner = erode(np.pad(piece & ~avoid, 1), _SMEAR_RIM_CELLS)[1:-1, 1:-1].astype(np.uint8)
    grey = darkness.astype(np.float32)
    fine = cv2.blur(grey, (3, 3))
    coarse = cv2.blur(grey, (9, 9))
    grain = cv2.mean(cv2.absdiff(grey, fine), inner)[0]
    structure = cv2.mean(cv2.absdiff(fine, coarse), inner)[0]
    stain = cv2.mean(grey, inner)[0] - GLASS_CODE
    needed_ratio = _GRAIN_RATIO + _GRAIN_RATIO_PER_CONCAVITY * max(0.0, _ROUND_CONVEXITY - convexity)
    return bool(grain > needed_ratio * structure and grain > _LEAST_GRAIN * stain)
