"""Morphology and other operations on masks."""

import math
from functools import lru_cache

import cv2
import numpy as np

from slidescout.imaging.types import Array, Grey, Indices, Mask, Scores, Window

_LARGEST_KERNEL_RADIUS_PX = 12  # beyond it, the distance transform is the quicker
_DISC_SLACK_PX = 0.45  # without it, a drawn disc has a lone pixel at each of its four ends
_STEPS_IN_REACH = 3  # gaps are closed on a grid so coarse that the reach is only this many steps


@lru_cache
def _disc(radius_px: float) -> Grey:
    offsets = np.arange(-int(radius_px), int(radius_px) + 1)
    squared_distance = offsets[:, None] ** 2 + offsets**2
    return np.asarray(squared_distance <= (radius_px + _DISC_SLACK_PX) ** 2, np.uint8)


def square(reach_px: float) -> Grey:
    """A kernel that reaches so far along both axes."""
    return np.ones((2 * round(reach_px) + 1,) * 2, np.uint8)


def window_round(mask: Mask, border_px: int = 0) -> Window:
    """The box round all that is set, with a border."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.s_[max(0, y - border_px) : y + height + border_px, max(0, x - border_px) : x + width + border_px]


def dilate(mask: Mask, radius_px: float) -> Mask:
    """By a disc."""
    dilated = np.zeros_like(mask)
    if not mask.any():
        return dilated
    window = window_round(mask, math.ceil(radius_px))
    if radius_px > _LARGEST_KERNEL_RADIUS_PX:
        dilated[window] = distance_inside(~mask[window]) <= radius_px
    else:
        dilated[window] = cv2.dilate(mask[window].view(np.uint8), _disc(radius_px)).view(bool)
    return dilated


def erode(mask: Mask, radius_px: float) -> Mask:
    """By a disc. The picture's own edge erodes nothing."""
    return ~dilate(~mask, radius_px)


def distance_inside(mask: Mask) -> Array:
    """For each pixel of a mask, the distance in pixels to the nearest one outside it."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def outlines(mask: Mask) -> list[Array]:
    """The outer contour of each component, as x, y rows of whole pixels."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [contour[:, 0] for contour in contours]


def positions(mask: Array) -> Indices:
    """The x, y of each pixel that is set, row after row."""
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    return np.column_stack([columns, rows])


def fill_holes(mask: Mask) -> Mask:
    filled = np.zeros(mask.shape, np.uint8)
    cv2.drawContours(filled, outlines(mask), -1, 1, cv2.FILLED)
    return filled.view(bool)


def enclosed(mask: Mask, reach_px: float) -> Mask:
    """The mask and what it surrounds, even where the surround has gaps of up to twice `reach_px`."""
    step = max(1, int(reach_px / _STEPS_IN_REACH))
    thickened = dilate(mask, step // 2)  # so that no thin line falls between the steps
    coarse = np.ascontiguousarray(thickened[::step, ::step])
    closed = dilate(coarse, reach_px / step)
    holes = fill_holes(closed) & ~closed
    coarse_inside = dilate(holes, reach_px / step)  # gives back what closing the gaps took from the holes
    inside = coarse_inside.repeat(step, axis=0).repeat(step, axis=1)
    height, width = mask.shape
    # Closing the gaps also closed the small holes, so those are filled at full size.
    return np.asarray(fill_holes(mask) | inside[:height, :width])


def above(scores: Scores, probability: float) -> Mask:
    return np.asarray(scores > int(255 * probability))
