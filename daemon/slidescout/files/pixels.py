"""Turn samples of any depth and layout into 8-bit RGB."""

import cv2
import numpy as np

from slidescout.errors import BadImage, TooLarge
from slidescout.imaging.types import Array
from slidescout.limits import MAX_PIXELS, MIN_PIXELS, MIN_SIDE_PX


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise TooLarge(f"the image is {width} x {height} pixels; the limit is {MAX_PIXELS // 10**6} MP")
    if width * height < MIN_PIXELS or min(width, height) < MIN_SIDE_PX:
        raise BadImage(
            f"the image is {width} x {height} pixels; a preview needs {MIN_PIXELS:,} pixels and {MIN_SIDE_PX} a side"
        )


def to_rgb8(pixels: Array, bgr: bool = False, bits: int | None = None) -> Array:
    """Grey or colour, 8 or 16 bits, with or without alpha. What is transparent becomes white, like bare glass."""
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or pixels.dtype.kind != "u" or pixels.itemsize > 2:
        raise BadImage(f"expected 8- or 16-bit grey, RGB or RGBA pixels, not {pixels.dtype} of shape {pixels.shape}")
    check_size(pixels.shape[1], pixels.shape[0])
    alpha = None
    if pixels.shape[2] in (2, 4):
        pixels, alpha = pixels[..., :-1], pixels[..., -1]
    pixels = np.ascontiguousarray(_to_8_bits(pixels, bits))
    if pixels.shape[2] == 1 or bgr:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB if pixels.shape[2] == 1 else cv2.COLOR_BGR2RGB)
    # Cameras that pad pixels to 32 bits leave the fourth byte at zero: that is no transparency.
    if alpha is None or not alpha.any() or (alpha := _to_8_bits(alpha, None)).min() == 255:
        return pixels
    return cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(pixels), cv2.merge([alpha] * 3), scale=1 / 255))


def _to_8_bits(samples: Array, bits: int | None) -> Array:
    if samples.itemsize == 1:
        return samples
    brightest = int(samples.max())
    if bits and brightest >> bits:
        raise BadImage(f"a sample of {brightest} does not fit in {bits} bits: check 'bits'")
    if not bits:  # files do not say how many of their 16 bits the camera filled; hot pixels must not decide it
        bright = np.percentile(samples[::7, ::7], 99)
        bits = next(depth for depth in (8, 10, 12, 14, 16) if bright < 1 << depth)
    return cv2.convertScaleAbs(np.ascontiguousarray(samples, np.uint16), alpha=255 / ((1 << bits) - 1)).reshape(
        samples.shape
    )
