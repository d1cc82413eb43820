"""Encode pictures and masks."""

import cv2
import numpy as np
import simplejpeg

from slidescout.imaging.types import Array


def encode_png(pixels: Array) -> bytes:
    """Grey or RGB."""
    return cv2.imencode(".png", pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def encode_mask(mask: Array) -> bytes:
    """An 8-bit PNG. With no row filter, a mask's long runs pack several times as fast."""
    return cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE])[1].tobytes()


def encode_jpeg(rgb: Array, quality: int = 88) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), quality, colorsubsampling="420"))
