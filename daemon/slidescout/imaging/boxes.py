"""Many upright boxes at once, in time that does not depend on their size."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.imaging.types import Array, Indices, Mask


class Spans(NamedTuple):
    """Ranges of pixels along one axis."""

    first: Indices
    after: Indices
    """One beyond the last."""


def count_in_boxes(integral: Array, columns: Spans, rows: Spans) -> Indices:
    """How many pixels of a mask lie in each box, from the mask's integral image."""
    down_to_bottom = integral[rows.after, columns.after] - integral[rows.after, columns.first]
    down_to_top = integral[rows.first, columns.after] - integral[rows.first, columns.first]
    return np.asarray(down_to_bottom - down_to_top)


def cover_boxes(shape: tuple[int, ...], columns: Spans, rows: Spans) -> Mask:
    """The mask of all the boxes. Each marks only its corners, and the integral image fills it in."""
    height, width = shape
    corners = np.zeros((height + 1, width + 1), np.float32)
    flat = corners.ravel()
    top = rows.first * (width + 1)
    bottom = rows.after * (width + 1)
    one = np.float32(1)
    np.add.at(flat, top + columns.first, one)
    np.add.at(flat, top + columns.after, -one)
    np.add.at(flat, bottom + columns.first, -one)
    np.add.at(flat, bottom + columns.after, one)
    boxes_over = cv2.integral(corners, sdepth=cv2.CV_32F)[1:-1, 1:-1]
    return np.asarray(boxes_over > 0)
