"""Upright boxes of pixels: one, or many at once in time that does not depend on their size."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from slidescout.imaging.types import Affine, Array, Indices, Mask, Size, Window


class PixelBox(NamedTuple):
    """A part of a picture. The column x1 and the row y1 are the first outside it."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def whole(cls, size: Size) -> Self:
        return cls(0, 0, *size)

    @property
    def size(self) -> Size:
        return self.x1 - self.x0, self.y1 - self.y0

    @property
    def window(self) -> Window:
        return slice(self.y0, self.y1), slice(self.x0, self.x1)

    @property
    def to_picture(self) -> Affine:
        """From the part's own pixels to the picture's."""
        return np.array([(1, 0, self.x0), (0, 1, self.y0)], float)

    def overlaps(self, other: "PixelBox") -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1 and self.y0 < other.y1 and other.y0 < self.y1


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
