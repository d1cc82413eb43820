"""Morphology and other operations on masks."""

import cv2
import numpy as np

from slidescout.imaging.types import Array


def _disc(radius_px: float) -> Array:
    y, x = np.ogrid[-int(radius_px) : int(radius_px) + 1, -int(radius_px) : int(radius_px) + 1]
    return np.asarray(x * x + y * y <= (radius_px + 0.45) ** 2, np.uint8)


def dilate(mask: Array, radius_px: float) -> Array:
    """A boolean mask, dilated by a disc."""
    if radius_px > 12:  # from here on the distance transform is the quicker
        return np.asarray(distance_inside(~mask) <= radius_px)
    return cv2.dilate(mask.view(np.uint8), _disc(radius_px)).view(bool)


def erode(mask: Array, radius_px: float) -> Array:
    return ~dilate(~mask, radius_px)


def distance_inside(mask: Array) -> Array:
    """For each pixel of a boolean mask, the distance in pixels to the nearest one outside it."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)


def outlines(mask: Array) -> list[Array]:
    """The outer contour of each piece, as x, y rows."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [contour[:, 0] for contour in contours]


def fill_holes(mask: Array) -> Array:
    filled = np.zeros(mask.shape, np.uint8)
    cv2.drawContours(filled, outlines(mask), -1, 1, cv2.FILLED)
    return filled.view(bool)


def enclosed(mask: Array, reach_px: float) -> Array:
    """The mask and what it surrounds, even where the surround has gaps of up to twice `reach_px`."""
    step = max(1, int(reach_px / 3))  # gaps are closed on a coarser grid, where the thickening is cheap
    closed = dilate(np.ascontiguousarray(dilate(mask, step // 2)[::step, ::step]), reach_px / step)
    inside = dilate(fill_holes(closed) & ~closed, reach_px / step).repeat(step, 0).repeat(step, 1)
    return np.asarray(fill_holes(mask) | inside[: mask.shape[0], : mask.shape[1]])  # thickening fills small holes


def count_in_boxes(integral: Array, left: Array, right: Array, top: Array, bottom: Array) -> Array:
    return np.asarray(integral[bottom, right] - integral[top, right] - integral[bottom, left] + integral[top, left])


def cover_boxes(shape: tuple[int, ...], left: Array, right: Array, top: Array, bottom: Array) -> Array:
    """A mask of many boxes, in time that does not depend on their size. Right and bottom are exclusive."""
    width, cells = shape[1] + 1, (shape[0] + 1) * (shape[1] + 1)
    opened = np.bincount(np.concatenate([top * width + left, bottom * width + right]), minlength=cells)
    closed = np.bincount(np.concatenate([top * width + right, bottom * width + left]), minlength=cells)
    return np.asarray(cv2.integral((opened - closed).astype(np.float32).reshape(-1, width))[1:-1, 1:-1] > 0.5)
