"""Colour statistics."""

import math

import cv2
import numpy as np

from slidescout.imaging.types import Array, Grey, Mask, Rgb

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


def colourfulness(rgb: Rgb) -> Grey:
    """The highest channel less the lowest."""
    red, green, blue = cv2.split(rgb)
    return cv2.subtract(cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue))


def percentiles(levels: Array, percents: tuple[float, ...], where: Mask | None = None) -> list[float]:
    """Of one 8-bit channel, as `np.percentile` gives them, in a tenth of its time."""
    chosen = None if where is None else np.ascontiguousarray(where).view(np.uint8)
    at_or_below = cv2.calcHist([levels], [0], chosen, [256], [0, 256]).astype(np.intp).cumsum()
    ranks = np.multiply(percents, (at_or_below[-1] - 1) / 100)
    lower = at_or_below.searchsorted(np.floor(ranks), side="right")
    upper = at_or_below.searchsorted(np.ceil(ranks), side="right")
    return list((lower + (upper - lower) * (ranks % 1)).tolist())
