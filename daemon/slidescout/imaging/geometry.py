"""Points, boxes and affine maps. Points are x, y rows."""

import numpy as np
from numpy.typing import ArrayLike

from slidescout.imaging.types import Array


def box_corners(centres: ArrayLike, sizes: ArrayLike) -> Array:
    """Four corners for each centre, of one size or of one each."""
    offsets = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
    return np.asarray(np.reshape(centres, (-1, 1, 2)) + np.reshape(sizes, (-1, 1, 2)) * offsets)


def transform(affine: Array, points: Array) -> Array:
    """Apply a 2 x 3 affine to x, y rows."""
    return np.asarray(points @ affine[:, :2].T + affine[:, 2])


def as_complex(points: Array) -> Array:
    """x, y rows as x + iy, so that a distance is one `abs`."""
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def stretch(cells: tuple[int, int], image_size: tuple[int, int]) -> Array:
    """The affine from a grid that spans an image to that image's pixels."""
    factor = np.divide(image_size, cells)
    return np.column_stack([np.diag(factor), (factor - 1) / 2])


def compose(second: Array, first: Array) -> Array:
    return np.asarray(second @ np.vstack([first, (0, 0, 1)]))
