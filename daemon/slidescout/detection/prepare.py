"""Pre-processing. Training calls these same functions."""

import cv2
import numpy as np

from slidescout.detection.info import ModelInfo
from slidescout.detection.light import FLAT_GLASS
from slidescout.imaging.colour import percentiles
from slidescout.imaging.resize import rescale, scaled_size, size_of
from slidescout.imaging.types import Array, Grey, Rgb, Size

GLASS_CODE = 64
"""The value that bare glass has in the network's input."""
OPAQUE_CODE = 248
"""About a tenth of the glass's light."""
_DIMMEST_WHITE = 40.0
_STRETCH = 10
_LEAST_LIGHT = 0.02


def to_model_scale(rgb: Rgb, um_per_px: float, model_um_per_px: float) -> Rgb:
    width, height = scaled_size(rgb, um_per_px / model_um_per_px / 2)
    return rescale(rgb, (2 * width, 2 * height))  # even, so that a half-size output spans the image exactly


def to_network_input(rgb: Rgb, glass: Array | float) -> Rgb:
    """Darkness relative to the glass, stretched where it is slight, so that fat survives 8-bit arithmetic."""
    darkness = 1 - np.arange(256)[:, None] / np.atleast_1d(glass)
    table = GLASS_CODE + (255 - GLASS_CODE) * np.arcsinh(darkness * _STRETCH) / np.arcsinh(_STRETCH)
    return cv2.LUT(rgb, table.round().clip(0, 255).astype(np.uint8)[None])


def optical_density(codes: Grey) -> Array:
    """Of the network's input, against the glass."""
    darkness = np.sinh((np.arange(256) - GLASS_CODE) / (255 - GLASS_CODE) * np.arcsinh(_STRETCH)) / _STRETCH
    return cv2.LUT(codes, -np.log((1 - darkness).clip(_LEAST_LIGHT, 1)).astype(np.float32))


def network_input(flat: Rgb, info: ModelInfo) -> Rgb:
    """From a flattened picture at the model's scale. A model of a fixed size gets it long side across."""
    if info.input_size:
        flat = rescale(cv2.transpose(flat) if is_upright(flat) else flat, info.input_size)
    return pad(to_network_input(flat, FLAT_GLASS), info.multiple)


def is_upright(image: Array) -> bool:
    return bool(image.shape[0] > image.shape[1])


def pad(image: Array, multiple: int) -> Array:
    """Mirror the bottom and right edges outwards: a constant border would look like the rim of a label."""
    bottom = -image.shape[0] % multiple
    right = -image.shape[1] % multiple
    return cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_REFLECT)


def padded_size(image: Array, multiple: int) -> Size:
    width, height = size_of(image)
    return width + -width % multiple, height + -height % multiple


def to_finder_input(rgb: Rgb, size: Size) -> Rgb:
    """Darkness against the picture's own white, padded to that size with black."""
    (brightest,) = percentiles(rgb[::4, ::4].ravel(), (99,))
    white = max(brightest, _DIMMEST_WHITE)
    darkness = (255 - np.arange(256) * (255 / white)).clip(0).astype(np.uint8)
    width, height = size_of(rgb)
    bottom = size[1] - height
    right = size[0] - width
    return cv2.copyMakeBorder(cv2.LUT(rgb, darkness), 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=(255, 255, 255))
