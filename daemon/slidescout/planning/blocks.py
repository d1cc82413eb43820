"""A picture on the planning grid, cut into square blocks."""

from functools import cache

import cv2
import numpy as np

from slidescout.imaging.types import Grey, Indices


def block_sums(values: Grey, side: int) -> Indices:
    """By row and column of blocks."""
    height, width = values.shape
    row_edges = np.minimum(np.arange(0, height + side, side), height)
    column_edges = np.minimum(np.arange(0, width + side, side), width)
    corners = cv2.integral(values)[row_edges][:, column_edges]
    bands = corners[1:] - corners[:-1]
    return np.asarray(bands[:, 1:] - bands[:, :-1])


def best_cells(values: Grey, block_rows: Indices, block_columns: Indices, side: int) -> tuple[Indices, Indices]:
    """The row and column of the highest cell in each of those blocks; of equals, the one nearest to its middle."""
    padded = cv2.copyMakeBorder(values, 0, side, 0, side, cv2.BORDER_CONSTANT)
    width = padded.shape[1]
    down, along = _outwards(side)
    corners = side * (block_rows * width + block_columns)
    best = padded.take(corners[:, None] + (down * width + along)).argmax(axis=1)
    return side * block_rows + down[best], side * block_columns + along[best]


@cache
def _outwards(side: int) -> tuple[Indices, Indices]:
    """The rows and columns of a block's cells, from its middle outwards."""
    down, along = np.divmod(np.arange(side * side), side)
    middle = (side - 1) / 2
    order = np.argsort(np.hypot(down - middle, along - middle), kind="stable")
    return down[order], along[order]
