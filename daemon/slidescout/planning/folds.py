"""A fold lies two or three layers deep. It is scanned, but autofocus there would give the wrong layer's height."""

import cv2
import numpy as np

from slidescout.detection.prepare import optical_density
from slidescout.imaging import Grey, Mask

_SURROUNDINGS_CELLS = 19
_LEAST_DENSITY_RATIO = 1.55  # to the tissue round it, which includes the fold
_LEAST_EXTRA_DENSITY = 0.05


def find_folds(darkness: Grey, tissue: Mask) -> Mask:
    """Tissue that is far denser than the tissue round it. Some is no fold, but a focus point loses nothing by that."""
    if not tissue.size:
        return tissue
    weight = tissue.astype(np.float32)
    density = optical_density(darkness) * weight
    window = (_SURROUNDINGS_CELLS, _SURROUNDINGS_CELLS)
    usual = cv2.blur(density, window) / (cv2.blur(weight, window) + 1e-6)
    dense = density > _LEAST_DENSITY_RATIO * usual + _LEAST_EXTRA_DENSITY
    return np.asarray(cv2.medianBlur(dense.view(np.uint8), 3).view(bool))
