"""Colour statistics."""

import math

import numpy as np

from slidescout.imaging.types import Array, Rgb

_SAMPLE_PIXELS = 4000
# The band of the brightness ranking that is averaged. Above it lie glints and noise.
_LOWEST_RANK = 0.88
_HIGHEST_RANK = 0.96


def glass_colour(rgb: Rgb) -> Array:
    """The mean red, green and blue of the bright pixels, leaving out the very brightest."""
    height, width = rgb.shape[:2]
    step = max(1, round(math.sqrt(height * width / _SAMPLE_PIXELS)))
    pixels = rgb[::step, ::step].reshape(-1, 3).astype(np.float32)
    brightness = pixels @ np.ones(3, np.float32)
    ranking = np.argsort(brightness, kind="stable")
    first = int(_LOWEST_RANK * len(ranking))
    last = int(_HIGHEST_RANK * len(ranking))
    bright = pixels[ranking[first : last + 1]]
    return np.asarray(bright.mean(axis=0))
