"""The connected components of a mask."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.imaging.boxes import Spans, count_in_boxes
from slidescout.imaging.types import Array, Indices, Mask, Window


class Runs(NamedTuple):
    """The unbroken stretches of a mask along its rows, row after row."""

    x: Indices
    y: Indices
    length: Indices


class Pieces(NamedTuple):
    """The connected components of a mask. Piece `i` is `labels == i + 1`.

    Whatever can be is worked out on the runs, of which there are far fewer than pixels.
    """

    labels: Array
    boxes: Indices
    """x, y, width and height."""
    areas: Indices
    runs: Runs
    piece_of_run: Indices

    def window(self, index: int) -> Window:
        x, y, width, height = self.boxes[index].tolist()
        return slice(y, y + height), slice(x, x + width)

    def alone(self, index: int) -> Mask:
        """One piece's mask, within its window."""
        return np.asarray(self.labels[self.window(index)] == index + 1)

    def select(self, chosen: Mask) -> Mask:
        """The mask of the chosen pieces, given one flag for each piece."""
        selected = np.zeros(self.labels.shape, bool)
        if chosen.any():
            selected.ravel()[self._pixels_of(chosen[self.piece_of_run])] = True
        return selected

    def meeting(self, mask: Mask) -> Mask:
        """The mask of the pieces that have any pixel in another mask."""
        return self.select(self.count_in(mask) > 0)

    def within(self, mask: Mask) -> "Pieces":
        """With labels only where the mask is. All else stays that of the whole pieces."""
        return self._replace(labels=self.labels * mask)

    def count_in(self, mask: Mask) -> Indices:
        """How many pixels of each piece lie in another mask."""
        if not (len(self.areas) and mask.any()):
            return np.zeros_like(self.areas)
        x, y, length = self.runs
        integral = cv2.integral(np.ascontiguousarray(mask).view(np.uint8))
        in_runs = count_in_boxes(integral, Spans(x, x + length), Spans(y, y + 1))
        return np.bincount(self.piece_of_run, in_runs, len(self.areas)).astype(np.intp)

    def _pixels_of(self, is_chosen_run: Mask) -> Indices:
        """Their places in the flattened picture."""
        x, y, length = (values[is_chosen_run] for values in self.runs)
        starts = y * self.labels.shape[1] + x
        pixels_before = length.cumsum() - length
        return np.asarray(np.repeat(starts - pixels_before, length) + np.arange(length.sum()))


def runs_of(mask: Mask) -> Runs:
    # An empty pixel at each end of every row lets the whole mask be searched as one line.
    padded = cv2.copyMakeBorder(mask.view(np.uint8), 0, 0, 1, 1, cv2.BORDER_CONSTANT)
    line = padded.ravel()
    changes = np.flatnonzero(line[1:] != line[:-1])
    starts = changes[0::2]
    ends = changes[1::2]
    y, x = np.divmod(starts, padded.shape[1])
    return Runs(x, y, ends - starts)


def pieces_of(mask: Mask, connectivity: int = 8) -> Pieces:
    """Boxes and areas are summed over runs of pixels, in a third of the time of OpenCV's own statistics."""
    label_count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
    count = label_count - 1  # label 0 is the background
    runs = runs_of(mask)
    piece = labels[runs.y, runs.x].astype(np.intp) - 1
    areas = np.bincount(piece, runs.length, count).astype(np.intp)
    return Pieces(labels, boxes_round(runs, piece, count), areas, runs, piece)


def boxes_round(runs: Runs, piece: Indices, count: int) -> Indices:
    """The x, y, width and height of each piece, given the piece of each run. Every piece must have one."""
    left, width = _extents(piece, runs.x, runs.x + runs.length, count)
    top, height = _extents(piece, runs.y, runs.y + 1, count)
    return np.array([left, top, width, height]).T


def _extents(piece: Indices, first: Indices, after: Indices, count: int) -> tuple[Indices, Indices]:
    """Along one axis, where each piece starts and how long it is, given the same of its runs."""
    low = np.full(count, np.iinfo(np.intp).max)
    high = np.zeros(count, np.intp)
    np.minimum.at(low, piece, first)
    np.maximum.at(high, piece, after)
    return low, high - low
