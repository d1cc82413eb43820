"""The connected components of a mask."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.imaging.types import Array


class Pieces(NamedTuple):
    """The connected pieces of a mask. Piece `i` is `labels == i + 1`."""

    labels: Array
    boxes: Array  # x, y, width, height
    areas: Array

    def window(self, index: int) -> tuple[slice, slice]:
        x, y, width, height = self.boxes[index].tolist()
        return slice(y, y + height), slice(x, x + width)

    def alone(self, index: int) -> Array:
        """One piece's mask, within its window."""
        return np.asarray(self.labels[self.window(index)] == index + 1)

    def select(self, chosen: Array) -> Array:
        return np.concatenate([[False], chosen]).take(self.labels)

    def count_in(self, mask: Array) -> Array:
        """How many pixels of each piece lie in another mask."""
        return np.bincount(self.labels[mask], minlength=len(self.areas) + 1)[1:]


def pieces_of(mask: Array, connectivity: int = 8) -> Pieces:
    """Boxes and areas are summed over runs of pixels, in a third of the time of OpenCV's own statistics."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
    flat = cv2.copyMakeBorder(mask.view(np.uint8), 0, 0, 1, 1, cv2.BORDER_CONSTANT).ravel()
    before, last = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2).T
    (y, x), length = np.divmod(before, mask.shape[1] + 2), last - before
    piece = labels[y, x].astype(np.intp) - 1
    low, high = np.full((2, count - 1), mask.size), np.zeros((2, count - 1), int)
    for axis, (first, after) in enumerate(((x, x + length), (y, y + 1))):
        np.minimum.at(low[axis], piece, first)
        np.maximum.at(high[axis], piece, after)
    return Pieces(labels, np.vstack([low, high - low]).T, np.bincount(piece, length, count - 1).astype(int))
