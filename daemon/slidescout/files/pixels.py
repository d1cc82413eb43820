"""Turn samples of any depth and layout into 8-bit RGB."""

import cv2
import numpy as np

from slidescout.errors import BadImage, TooLarge
from slidescout.files.depth import guess_depth, scale_to_8_bits, to_8_bits
from slidescout.imaging.types import Array, Rgb
from slidescout.limits import MAX_PIXELS, MIN_PIXELS, MIN_SIDE_PX

_OPAQUE = 255


def check_size(width: int, height: int) -> None:
    size = f"the image is {width} x {height} pixels"
    if width * height > MAX_PIXELS:
        raise TooLarge(f"{size}; the limit is {MAX_PIXELS // 10**6} MP")
    if width * height < MIN_PIXELS or min(width, height) < MIN_SIDE_PX:
        raise BadImage(f"{size}; a preview needs {MIN_PIXELS:,} pixels and {MIN_SIDE_PX} a side")


def checked_samples(pixels: Array) -> Array:
    """The pixels as rows of columns of channels, if they can be a preview."""
    samples = pixels[..., None] if pixels.ndim == 2 else pixels
    has_channels = samples.ndim == 3 and 1 <= samples.shape[2] <= 4
    has_depth = samples.dtype.kind == "u" and samples.itemsize <= 2
    if not (has_channels and has_depth):
        raise BadImage(f"expected 8- or 16-bit grey, RGB or RGBA pixels, not {pixels.dtype} of shape {pixels.shape}")
    height, width = samples.shape[:2]
    check_size(width, height)
    return samples


def has_alpha(samples: Array) -> bool:
    return samples.shape[2] in (2, 4)


def to_rgb8(pixels: Array, bits: int | None = None) -> Rgb:
    """From grey or colour, of 8 or 16 bits, with or without alpha. `bits` is as the setting `camera.bits`."""
    samples = checked_samples(pixels)
    colour = samples[..., :-1] if has_alpha(samples) else samples
    rgb = np.ascontiguousarray(to_8_bits(colour, bits))
    if rgb.shape[2] == 1:
        rgb = cv2.cvtColor(rgb, cv2.COLOR_GRAY2RGB)
    return _over_white(rgb, samples[..., -1]) if has_alpha(samples) else rgb


def _over_white(rgb: Rgb, alpha: Array) -> Rgb:
    """What is transparent becomes white, like bare glass."""
    if not alpha.any():  # cameras that pad pixels to 32 bits leave the fourth byte at zero
        return rgb
    if alpha.itemsize > 1:
        alpha = scale_to_8_bits(alpha.astype(np.uint16), guess_depth(alpha))
    if alpha.min() == _OPAQUE:
        return rgb
    ink = cv2.bitwise_not(rgb)
    thinned_ink = cv2.multiply(ink, cv2.merge([alpha] * 3), scale=1 / _OPAQUE)
    return cv2.bitwise_not(thinned_ink)
