"""The surfaces of whatever is not glass."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.imaging import Array
from slidescout_sim.render.texture import (
    Shape,
    chance,
    log_uniform,
    noise,
)


def material(rng: Generator, shape: Shape, mm: float, colour: Array) -> Array:
    """Paper, paint or metal: a colour with uneven light and some grain."""
    small = max(2, int(shape[0] * min(1, 16 / mm))), max(2, int(shape[1] * min(1, 16 / mm)))
    grain = noise(rng, small, log_uniform(rng, 1, 8), log_uniform(rng, 1, 3)) * log_uniform(rng, 0.005, 0.11)
    if chance(rng, 0.3):  # frosting glitters where the light catches it
        grain *= (1 + noise(rng, small, 120)).clip(0)
    shade = 1 + grain + rng.uniform(0, 0.28) * noise(rng, small, log_uniform(rng, 60, 400))
    picture = cv2.merge([cv2.convertScaleAbs(shade.clip(0), alpha=float(value)) for value in colour])
    return cv2.resize(picture, shape[1::-1])


def surround(rng: Generator, shape: Shape, mm: float) -> Array:
    """What a camera sees past the slide."""
    match rng.integers(9):
        case 0 | 1:
            return np.full(3, rng.integers(0, 30))
        case 2:
            return np.full(3, 255)
        case 3:
            return _speckle(rng, shape, mm)
        case 4:
            return _streaks(rng, shape)
        case 5:  # a painted or plastic tray
            colour = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.1, 0.7), rng.uniform(30, 220))
            return material(rng, shape, mm, np.array(colour))
        case 6:  # the lamp itself, which looks just like glass
            return np.full(3, rng.integers(215, 256))
        case _:
            return material(rng, shape, mm, np.full(3, rng.uniform(30, 230)) * rng.uniform(0.9, 1.1, 3))


def _speckle(rng: Generator, shape: Shape, mm: float) -> Array:
    """Flat-field correction amplifies the noise where no light falls."""
    rows = 2 + int(shape[0] * min(1, rng.uniform(8, 20) / mm))
    columns = 2 + int(shape[1] * min(1, 14 / mm))
    level = rng.uniform(-60, 200) + 70 * noise(rng, (rows, 1), 1, 20)[..., None]
    speckle: Array = level + rng.uniform(30, 130) * rng.standard_normal((rows, columns, 3), np.float32)
    return cv2.resize(speckle.clip(0, 255).astype(np.uint8), shape[1::-1])


def _streaks(rng: Generator, shape: Shape) -> Array:
    """Or it leaves tinted streaks on white."""
    colour = rng.uniform(0, 1, 3)
    strength = rng.uniform(5, 30) * (noise(rng, (24, 300), 6, 12) + 1).clip(0)
    streaks: Array = rng.uniform(215, 250) - colour * strength[..., None]
    return cv2.resize(streaks.clip(0, 255).astype(np.uint8), shape[1::-1])
