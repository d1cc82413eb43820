"""Lay pixels on a canvas, past whose edges they may reach."""

import numpy as np

from slidescout.imaging import Array, Size
from slidescout_sim.render.canvas import overlap


def paste(canvas: Array, pixels: Array, x: int, y: int) -> None:
    """With their top left at x, y."""
    on_the_canvas, in_the_pixels = overlap(canvas, pixels, x, y)
    canvas[on_the_canvas] = pixels[in_the_pixels]


def on_canvas(pixels: Array, x: int, y: int, size: Size, around: int = 0) -> Array:
    """A new canvas with the pixels on it, that is `around` elsewhere."""
    width, height = size
    canvas = np.full((height, width, *pixels.shape[2:]), around, pixels.dtype)
    paste(canvas, pixels, x, y)
    return canvas
