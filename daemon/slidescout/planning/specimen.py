"""What kind of specimen is on the slide, from the shapes and the grain of its pieces."""

import cv2
import numpy as np

from slidescout.arrays import Array, Pieces, shrink
from slidescout.plan import Specimen
from slidescout.planning.survey import Survey

_CORE_MM2 = (0.12, 5.0)  # microarray cores are 0.6 to 2 mm across, and some are torn
_LEAST_CORES = 12
_BIOPSY_WIDTH_UM = 4000  # no forceps or needle sample is wider


def classify(survey: Survey, pieces: Pieces) -> Specimen:
    if not survey.tissue.any():
        return "none"
    areas_mm2 = pieces.areas * survey.grid.cell_mm2
    if _is_array(pieces, areas_mm2):
        return "tma"
    x, y, width, height = cv2.boundingRect(survey.tissue.view(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    tissue = np.pad(survey.tissue[window], 1)
    if _is_smear(tissue[1:-1, 1:-1] & ~survey.avoid[window], survey.darkness[window], areas_mm2):
        return "smear"
    return "section" if shrink(tissue, survey.grid.cells(_BIOPSY_WIDTH_UM / 2)).any() else "biopsy"


def _is_array(pieces: Pieces, areas_mm2: Array) -> bool:
    """Most of the tissue is in many round pieces of one size."""
    sides = pieces.boxes[:, 2:]
    is_round = (sides.max(axis=1) < 1.5 * sides.min(axis=1)) & (pieces.areas > 0.6 * sides.prod(axis=1))
    cores = areas_mm2[is_round & (areas_mm2 > _CORE_MM2[0]) & (areas_mm2 < _CORE_MM2[1])]
    if len(cores) < _LEAST_CORES:
        return False
    alike = cores[np.abs(np.log(cores / np.median(cores))) < np.log(1.6)]
    return len(alike) >= _LEAST_CORES and bool(alike.sum() > 0.4 * areas_mm2.sum())


def _is_smear(tissue: Array, darkness: Array, areas_mm2: Array) -> bool:
    return False
