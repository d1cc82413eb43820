"""How dark a place is, on a macro and in a scan alike."""

import cv2
import numpy as np

from slidescout.detection import CELL_UM, FLAT_GLASS, GLASS_CODE, Detection, flatten, to_network_input
from slidescout.imaging import Grey, Rgb, rescale, size_of
from slidescout.imaging.masks import square

OPAQUE_CODES = 170
"""It takes about three quarters of the light."""


def darkness_of(flat: Rgb) -> Grey:
    """In the codes of the network's input, in which pale tissue counts beside black ink. Here 0 is glass."""
    codes = cv2.cvtColor(to_network_input(flat, FLAT_GLASS), cv2.COLOR_RGB2GRAY)
    return np.asarray(np.maximum(codes, GLASS_CODE) - GLASS_CODE)


def macro_darkness(detection: Detection) -> Grey:
    """In cells, over the whole macro. The detection's own ends with the glass."""
    cells = rescale(detection.picture, size_of(detection.glass))
    return darkness_of(flatten(cells, CELL_UM, detection.slide.bare))


def most_within(picture: Grey, reach_px: int) -> Grey:
    """For each pixel, the highest value in the square round it."""
    return cv2.dilate(picture, square(reach_px))
