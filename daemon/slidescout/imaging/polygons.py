"""Fill polygons by the pixels' centres, which lie at whole coordinates."""

import numpy as np

from slidescout.imaging.types import Array, Points

_EDGES_AT_ONCE = 2000  # bounds the memory that their crossings take


def fill_polygon(canvas: Array, starts: Points, ends: Points, value: int) -> None:
    """From the edges of all its rings, by the even-odd rule.

    OpenCV's own fill also sets the pixels that an edge only touches, and is slow where many edges cross.
    """
    limits = canvas.shape[::-1]
    left, top = np.ceil(starts.min(axis=0)).clip(0, limits).astype(int)
    right, bottom = np.ceil(starts.max(axis=0)).clip(0, limits).astype(int)
    if left == right or top == bottom:
        return
    crossings = np.zeros((bottom - top, right - left + 1), np.uint8)
    for first in range(0, len(starts), _EDGES_AT_ONCE):
        edges = np.s_[first : first + _EDGES_AT_ONCE]
        _count_crossings(crossings, starts[edges] - (left, top), ends[edges] - (left, top))
    inside = np.bitwise_xor.accumulate(crossings[:, :-1] & 1, axis=1).view(bool)
    np.copyto(canvas[top:bottom, left:right], canvas.dtype.type(value), where=inside)


def _count_crossings(crossings: Array, starts: Points, ends: Points) -> None:
    """Count each edge in every row that it crosses, at the first pixel to its right."""
    height, width = crossings.shape
    first_rows = np.ceil(np.minimum(starts[:, 1], ends[:, 1])).clip(0, height).astype(int)
    counts = np.ceil(np.maximum(starts[:, 1], ends[:, 1])).clip(0, height).astype(int) - first_rows
    rows = np.arange(counts.sum()) + np.repeat(first_rows - counts.cumsum() + counts, counts)
    run, rise = (ends - starts).T
    slopes = run / np.where(counts > 0, rise, 1)
    x = np.repeat(starts[:, 0] - slopes * starts[:, 1], counts) + np.repeat(slopes, counts) * rows
    np.add.at(crossings.ravel(), rows * width + np.ceil(x).clip(0, width - 1).astype(int), np.uint8(1))
