"""What kind of specimen is on the slide, from the shapes and the grain of its pieces."""

import cv2
import numpy as np

from slidescout.data.plan import Specimen
from slidescout.detection.prepare import GLASS_CODE
from slidescout.imaging.masks import distance_inside, erode, outlines
from slidescout.imaging.pieces import Pieces
from slidescout.imaging.types import Array
from slidescout.planning.masks import SlideMasks

_CORE_MM2 = (0.12, 5.0)  # microarray cores are 0.6 to 2 mm across, and some are torn
_LEAST_CORES = 12
_BIOPSY_WIDTH_UM = 4400  # no forceps or needle sample is wider
_LEAST_SMEAR_MM2 = 25  # a cytospin spot is 6 mm across
_LEAST_CONVEXITY = 0.85
_GRAIN_RATIO = 1.28
_LEAST_GRAIN = 0.045  # of the film's own darkness; less is camera noise on even tissue


def classify(survey: SlideMasks, pieces: Pieces) -> Specimen:
    if not survey.tissue.any():
        return "none"
    areas_mm2 = pieces.areas * survey.grid.cell_mm2
    if _is_array(pieces, areas_mm2):
        return "tma"
    largest = int(pieces.areas.argmax())
    window = pieces.window(largest)
    if areas_mm2[largest] >= _LEAST_SMEAR_MM2 and _is_smear(
        pieces.alone(largest), survey.avoid[window], survey.grey[window]
    ):
        return "smear"
    # Half the cells are enough to measure a width in millimetres.
    widest_um = 4 * distance_inside(np.pad(survey.tissue[::2, ::2], 1)).max() * survey.grid.cell_um.mean()
    return "section" if widest_um > _BIOPSY_WIDTH_UM else "biopsy"


def _is_array(pieces: Pieces, areas_mm2: Array) -> bool:
    """Most of the tissue is in many round pieces of one size."""
    sides = pieces.boxes[:, 2:]
    is_round = (sides.max(axis=1) < 1.5 * sides.min(axis=1)) & (pieces.areas > 0.6 * sides.prod(axis=1))
    cores = areas_mm2[is_round & (areas_mm2 > _CORE_MM2[0]) & (areas_mm2 < _CORE_MM2[1])]
    if len(cores) < _LEAST_CORES:
        return False
    alike = cores[np.abs(np.log(cores / np.median(cores))) < np.log(1.6)]
    return len(alike) >= _LEAST_CORES and bool(alike.sum() > 0.4 * areas_mm2.sum())


def _is_smear(piece: Array, avoid: Array, darkness: Array) -> bool:
    """A film of loose cells has a convex outline, and more grain at 0.1 mm than structure at 0.5 mm."""
    convexity = np.count_nonzero(piece) / max(cv2.contourArea(cv2.convexHull(np.concatenate(outlines(piece)))), 1)
    if convexity < _LEAST_CONVEXITY:
        return False
    inner = erode(np.pad(piece & ~avoid, 1), 5)[1:-1, 1:-1].astype(np.uint8)
    grey = darkness.astype(np.float32)
    fine, coarse = cv2.blur(grey, (3, 3)), cv2.blur(grey, (9, 9))
    grain, structure, level = (
        cv2.mean(values, inner)[0] for values in (cv2.absdiff(grey, fine), cv2.absdiff(fine, coarse), grey)
    )
    needed = _GRAIN_RATIO + 6 * max(0.0, 0.97 - convexity)  # lung is grainy too, but seldom so round
    return bool(grain > needed * structure and grain > _LEAST_GRAIN * (level - GLASS_CODE))
