"""Small array operations that the core, the simulator and training share."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def rescale(image: Array, size: tuple[int, int]) -> Array:
    """Resize to (width, height). Halving first averages like INTER_AREA, in a tenth of its time."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image if size_of(image) == size else cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def rescale_labels(labels: Array, size: tuple[int, int]) -> Array:
    return cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)


def size_of(image: Array) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


def scaled_size(image: Array, factor: float) -> tuple[int, int]:
    return max(1, round(image.shape[1] * factor)), max(1, round(image.shape[0] * factor))


def _disc(radius_px: float) -> Array:
    y, x = np.ogrid[-int(radius_px) : int(radius_px) + 1, -int(radius_px) : int(radius_px) + 1]
    return np.asarray(x * x + y * y <= (radius_px + 0.45) ** 2, np.uint8)


def grow(mask: Array, radius_px: float) -> Array:
    """A boolean mask, dilated by a disc."""
    if radius_px > 12:  # from here on the distance transform is the quicker
        return np.asarray(depth(~mask) <= radius_px)
    return cv2.dilate(mask.view(np.uint8), _disc(radius_px)).view(bool)


def shrink(mask: Array, radius_px: float) -> Array:
    return ~grow(~mask, radius_px)


def depth(mask: Array) -> Array:
    """For each pixel of a boolean mask, the distance in pixels to the nearest one outside it."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)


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
    closed = grow(np.ascontiguousarray(grow(mask, step // 2)[::step, ::step]), reach_px / step)
    inside = grow(fill_holes(closed) & ~closed, reach_px / step).repeat(step, 0).repeat(step, 1)
    return np.asarray(fill_holes(mask) | inside[: mask.shape[0], : mask.shape[1]])  # thickening fills small holes


def count_in_boxes(integral: Array, left: Array, right: Array, top: Array, bottom: Array) -> Array:
    return np.asarray(integral[bottom, right] - integral[top, right] - integral[bottom, left] + integral[top, left])


def cover_boxes(shape: tuple[int, ...], left: Array, right: Array, top: Array, bottom: Array) -> Array:
    """A mask of many boxes, in time that does not depend on their size. Right and bottom are exclusive."""
    width, cells = shape[1] + 1, (shape[0] + 1) * (shape[1] + 1)
    opened = np.bincount(np.concatenate([top * width + left, bottom * width + right]), minlength=cells)
    closed = np.bincount(np.concatenate([top * width + right, bottom * width + left]), minlength=cells)
    return np.asarray(cv2.integral((opened - closed).astype(np.float32).reshape(-1, width))[1:-1, 1:-1] > 0.5)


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
