"""Resize pictures and masks."""

import cv2
import numpy as np

from slidescout.imaging.types import Array, Mask, Size


def rescale(image: Array, size: Size) -> Array:
    """Halving first averages like INTER_AREA, in a tenth of its time."""
    width, height = size
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if size_of(image) == size:
        return image
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def rescale_labels(labels: Array, size: Size) -> Array:
    """Resize without blending values."""
    return cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def scaled_size(image: Array, factor: float) -> Size:
    width, height = size_of(image)
    return max(1, round(width * factor)), max(1, round(height * factor))


def rescale_mask(mask: Mask, size: Size) -> Mask:
    """Enlarge a mask, with smooth edges."""
    if not mask.any():
        return np.zeros(size[::-1], bool)
    return np.asarray(cv2.resize(mask * np.uint8(255), size) > 127)
