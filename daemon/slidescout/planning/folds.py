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
    density = optical_density(darkness)
    density *= tissue
    window = (_SURROUNDINGS_CELLS, _SURROUNDINGS_CELLS)
    total = cv2.boxFilter(density, cv2.CV_32F, window, normalize=False)
    count = cv2.boxFilter(tissue.view(np.uint8), cv2.CV_32F, window, normalize=False)
    # The comparison with the mean, multiplied through by the count, which may be 0.
    dense = tissue & ((density - _LEAST_EXTRA_DENSITY) * count > _LEAST_DENSITY_RATIO * total)
    return np.asarray(cv2.medianBlur(dense.view(np.uint8), 3).view(bool))
