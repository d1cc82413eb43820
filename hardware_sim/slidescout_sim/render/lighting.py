"""How unevenly a lamp lights the frame. Each function gives a gain that the picture is multiplied by."""

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.imaging import Array, Size
from slidescout_sim.render.texture import blur, chance, fractal, log_uniform, noise

SHADING_SHAPE = (48, 96)
"""Rows and columns of the coarse grid that smooth gains are made on."""


def _frame_coordinates() -> tuple[Array, Array]:
    """x and y, from -1 to 1 across the frame."""
    rows, columns = SHADING_SHAPE
    x, y = np.meshgrid(np.linspace(-1, 1, columns, dtype=np.float32), np.linspace(-1, 1, rows, dtype=np.float32))
    return x, y


def vignette(rng: Generator, loss: float) -> Array:
    x, y = _frame_coordinates()
    along = (x - rng.normal(0, 0.3)) ** 2
    across = rng.uniform(0.2, 1) * (y - rng.normal(0, 0.3)) ** 2
    off_centre = ((along + across) / 2).clip(0, 1.3)
    return np.asarray(1 - loss * (off_centre + 0.08 * noise(rng, x.shape, 25)))


def shadow_band(rng: Generator, loss: float) -> Array:
    x, y = _frame_coordinates()
    across = y if chance(rng, 0.6) else x
    band = np.exp(-(((across - rng.uniform(-1, 1)) / log_uniform(rng, 0.1, 0.7)) ** 2))
    unevenness = (1 + 0.3 * noise(rng, x.shape, 40)).clip(0, 1.4)
    return np.asarray(1 - loss * band * unevenness)


def cast_shadow(rng: Generator, loss: float) -> Array:
    """The shadow of something with a straight edge, which falls in from one side."""
    x, y = _frame_coordinates()
    heading = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.25) * chance(rng, 0.4)
    distance = x * np.cos(heading) + y * np.sin(heading) - rng.uniform(0.2, 0.9)
    penumbra = log_uniform(rng, 0.015, 0.15)
    return np.asarray(1 - loss * (1 + np.tanh(distance / penumbra)) / 2, np.float32)


def reflection(rng: Generator) -> Array:
    """A broad patch of stray light, from 0 to 1."""
    x, y = _frame_coordinates()
    along = (x - rng.uniform(-1, 1)) / rng.uniform(0.05, 0.4)
    across = (y - rng.uniform(-1, 1)) / rng.uniform(0.2, 1)
    return np.asarray(np.exp(-(along**2) - across**2))


def mottle(rng: Generator, size: Size, px_per_mm: float, depth: float) -> Array:
    """A cloudy diffuser or backing, with the soft shadows of its own dust."""
    mm = min(px_per_mm, 8.0)
    shape = max(2, round(size[1] * mm / px_per_mm)), max(2, round(size[0] * mm / px_per_mm))
    clouds = fractal(rng, shape, log_uniform(rng, 0.5, 5) * mm, rng.uniform(0.3, 0.9))
    blots = np.zeros(shape, np.float32)
    for _ in range(rng.poisson(shape[0] * shape[1] / mm**2 * log_uniform(rng, 0.005, 0.4))):
        centre = int(rng.integers(shape[1])), int(rng.integers(shape[0]))
        cv2.circle(blots, centre, round(log_uniform(rng, 0.1, 0.5) * mm), rng.exponential(3.5), cv2.FILLED)
    blots = blur(blots, rng.uniform(0.09, 0.35) * mm)
    gain: Array = 1 + depth * (rng.uniform(0.2, 0.8) * clouds - blots.clip(max=7))
    return cv2.resize(gain, size)


def banding(rng: Generator, size: Size, px_per_mm: float, depth: float, period_px: float | None = None) -> Array:
    """Stripes from a line sensor, a flickering lamp or stitched frames, along one axis or both."""
    gain = np.ones(size[::-1], np.float32)
    for axis in ([0], [1], [0, 1])[rng.choice(3, p=(0.4, 0.4, 0.2))]:
        periods = np.arange(size[axis]) / (period_px or log_uniform(rng, 0.4, 9) * px_per_mm) + rng.random()
        phase = periods % 1
        shapes = (phase, phase < rng.uniform(0.2, 0.8), (2 * phase - 1) ** 2, np.sin(np.pi * phase) ** 2)
        own_levels = rng.random(int(periods[-1]) + 1)[periods.astype(int)]
        profile = shapes[rng.integers(len(shapes))] + rng.uniform(0, 0.8) * own_levels
        stripes = blur((1 - depth * profile).astype(np.float32)[None], rng.uniform(0, 0.08) * px_per_mm)
        gain *= stripes if axis == 0 else stripes.T
    return gain
