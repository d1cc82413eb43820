"""Points, boxes and affine maps. Points are x, y rows."""

import math

import numpy as np
from numpy.typing import ArrayLike

from slidescout.imaging.types import Affine, Floats, Points, Size

_UNIT_BOX = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def box_corners(centres: ArrayLike, sizes: ArrayLike) -> Points:
    """Four corners for each centre, of one size or of one each."""
    offsets = np.reshape(sizes, (-1, 1, 2)) * _UNIT_BOX
    return np.asarray(np.reshape(centres, (-1, 1, 2)) + offsets)


def frame_corners(size: Size) -> Points:
    """The four corners of a picture, counted from its top-left one."""
    return np.asarray((_UNIT_BOX + 0.5) * size)


def frame_lattice(size: Size, steps: int = 16) -> Points:
    """Points spread evenly over a frame, from (0, 0) to its far corner."""
    shares = np.indices((steps + 1, steps + 1)).reshape(2, -1).T / steps
    return np.asarray(shares * size)


def distances(points: Points, target: Points) -> Floats:
    """From each of the points to the one target."""
    along_x = points[:, 0] - target[0]
    along_y = points[:, 1] - target[1]
    return np.asarray(np.sqrt(along_x * along_x + along_y * along_y))  # quicker than `np.hypot`


def nearest(points: Points, target: Points) -> int:
    """The index of the point that is nearest to the target."""
    return int(distances(points, target).argmin())


def spread_across(points: Points) -> float:
    """The root-mean-square distance of the points from the line that fits them best."""
    centred = points - points.mean(axis=0)
    least_singular_value = np.linalg.svd(centred, compute_uv=False)[-1]
    return float(least_singular_value / math.sqrt(len(points)))


def transform(affine: ArrayLike, points: ArrayLike) -> Points:
    matrix = np.asarray(affine)
    return np.asarray(np.asarray(points) @ matrix[:, :2].T + matrix[:, 2])


def fit_affine(points: Points, targets: Points) -> Affine:
    """The affine that takes the points closest to their targets, by least squares."""
    homogeneous = np.column_stack([points, np.ones(len(points))])
    solution, *_ = np.linalg.lstsq(homogeneous, targets)
    return np.asarray(solution.T, np.float64)


def affine_scale(affine: ArrayLike) -> float:
    """How much an affine enlarges lengths: the square root of how much it enlarges areas."""
    (a, b), (c, d) = np.asarray(affine)[:, :2].tolist()
    return math.sqrt(abs(a * d - b * c))


def stretch(cells: Size, image_size: Size) -> Affine:
    """The affine from a grid that spans an image to that image's pixels."""
    factor = np.divide(image_size, cells)
    shift = (factor - 1) / 2  # both count from the centre of their first cell
    return np.column_stack([np.diag(factor), shift])


def compose(second: Affine, first: Affine) -> Affine:
    """The affine that applies `first`, then `second`."""
    return np.asarray(second @ np.vstack([first, (0, 0, 1)]))
