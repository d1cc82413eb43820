"""The boxes that a scanner draws on its macro. They lie just where a piece is cut, and hide what is beyond."""

import cv2
import numpy as np

from slidescout.imaging import Mask, Rgb, dilate
from slidescout.imaging.colour import colourfulness

_PURE_COLOUR_LEVELS = 100  # between the channels; software draws in pure colours
_SHORTEST_PX = 21
_WIDEST_PX = 5  # a felt pen is wider
_FRINGE_PX = 1
_FILL_REACH_PX = 2


def find_drawn_lines(macro: Rgb) -> Mask:
    """Thin, long and of a pure colour, along the picture's rows or columns."""
    pure = (colourfulness(macro) > _PURE_COLOUR_LEVELS).view(np.uint8)
    thin = cv2.morphologyEx(pure, cv2.MORPH_TOPHAT, np.ones((_WIDEST_PX + 2,) * 2, np.uint8))
    across = cv2.morphologyEx(thin, cv2.MORPH_OPEN, np.ones((1, _SHORTEST_PX), np.uint8))
    down = cv2.morphologyEx(thin, cv2.MORPH_OPEN, np.ones((_SHORTEST_PX, 1), np.uint8))
    return dilate(np.logical_or(across, down), _FRINGE_PX)


def erase(macro: Rgb, lines: Mask) -> Rgb:
    """With the lines filled in from their two sides."""
    if not lines.any():
        return macro
    return cv2.inpaint(macro, lines.view(np.uint8), _FILL_REACH_PX, cv2.INPAINT_NS)
