"""Encode pictures and masks."""

import cv2
import numpy as np
import simplejpeg

from slidescout.imaging.types import Array, Grey, Rgb


def encode_png(pixels: Array) -> bytes:
    """Grey, RGB or RGBA."""
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA if pixels.shape[2] == 4 else cv2.COLOR_RGB2BGR)
    _, encoded = cv2.imencode(".png", pixels)
    return encoded.tobytes()


def encode_mask(mask: Grey) -> bytes:
    """An 8-bit PNG. With no row filter, a mask's long runs pack several times as fast."""
    _, encoded = cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE])
    return encoded.tobytes()


def encode_jpeg(rgb: Rgb, quality: int = 88) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), quality, colorsubsampling="420"))
