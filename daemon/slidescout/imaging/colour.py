"""Colour statistics."""

import numpy as np

from slidescout.imaging.types import Array


def glass_colour(rgb: Array) -> Array:
    """The mean of the bright pixels, leaving out the very brightest, which are glints and noise."""
    step = max(1, round((rgb.shape[0] * rgb.shape[1] / 4000) ** 0.5))
    pixels = rgb[::step, ::step].reshape(-1, 3).astype(np.float32)
    order = np.argsort(pixels @ np.ones(3, np.float32), kind="stable")
    return np.asarray(pixels[order[int(0.88 * len(order)) : int(0.96 * len(order)) + 1]].mean(axis=0))
