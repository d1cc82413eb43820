"""Pre-processing. Training calls these same functions."""

import cv2
import numpy as np

from slidescout.detection.info import ModelInfo
from slidescout.imaging.resize import rescale, scaled_size
from slidescout.imaging.types import Array

GLASS_CODE = 64
"""The value that bare glass has in the network's input."""
OPAQUE_CODE = 248
"""About a tenth of the glass's light."""


def to_model_scale(rgb: Array, um_per_px: float, info: ModelInfo) -> Array:
    if info.um_per_px:
        width, height = scaled_size(rgb, um_per_px / info.um_per_px / 2)
        return rescale(rgb, (2 * width, 2 * height))  # even, so that a half-size output spans the image exactly
    assert info.input_size
    width, height = info.input_size
    return rescale(rgb, (width, height) if rgb.shape[1] >= rgb.shape[0] else (height, width))


def to_network_input(rgb: Array, glass: Array) -> Array:
    """Darkness relative to the glass, stretched where it is slight, so that fat survives 8-bit arithmetic."""
    darkness = 1 - np.arange(256)[:, None] / np.maximum(glass, 16)
    table = GLASS_CODE + (255 - GLASS_CODE) * np.arcsinh(darkness * 10) / np.arcsinh(10)
    return cv2.LUT(rgb, table.round().clip(0, 255).astype(np.uint8)[None])


def pad(image: Array, multiple: int) -> Array:
    """Mirror the bottom and right edges outwards: a constant border would look like the rim of a label."""
    bottom, right = -image.shape[0] % multiple, -image.shape[1] % multiple
    return cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_REFLECT)
