"""The published overlay transforms. Ink is the overlay's negative: zero leaves the slide as it is."""

import threading
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from perlin_noise import PerlinNoise

from slidescout.imaging import Array, size_of
from slidescout_training.overlays.settings import OverlaySettings, PerlinFade, Scratch

_PERLIN_PERIODS = 12
_PERLIN_SAMPLES = 6
_PERLIN_LOCK = threading.Lock()  # the package borrows the global `random` state


def pose(rng: Generator, size: tuple[int, int], zoom: float, settings: OverlaySettings) -> tuple[Array, Array]:
    """Scale, rotation and mirror as one affine, and the size of the canvas that holds the result whole."""
    scale = zoom * (rng.uniform(*settings.scale) if settings.scale else 1)
    degrees = rng.integers(*settings.rotate_degrees, endpoint=True) if settings.rotate_degrees else 0
    flips = rng.choice([-1, 1], 2) if settings.mirror else np.ones(2)
    linear = cv2.getRotationMatrix2D((0, 0), float(degrees), scale)[:, :2] * flips
    canvas = np.ceil(np.abs(linear) @ size - 1e-6).astype(int).clip(1)
    return np.column_stack([linear, (canvas - 1) / 2 - linear @ (np.array(size) - 1) / 2]), canvas


def place(rng: Generator, overlay_px: int, image_px: int) -> int:
    """Where the overlay starts on one axis: anywhere that it fits whole, or else so that it is cropped at random."""
    slack = image_px - overlay_px
    return int(rng.integers(min(slack, 0), max(slack, 0), endpoint=True))


def with_hue(ink: Array, hue: int) -> Array:
    hsv = cv2.cvtColor(~ink, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = hue % 180
    return cv2.bitwise_not(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB))


def scratches(rng: Generator, size: tuple[int, int], settings: Scratch) -> Array:
    """What straight lines from edge to edge leave of the ink, 255 being all."""
    width, height = size
    left = np.full((height, width), 255, np.uint8)
    for _ in range(rng.integers(*settings.lines, endpoint=True)):
        x = rng.integers(width, size=2).tolist()
        y = rng.integers(height, size=2).tolist()
        on_edges = [(x[0], 0), (x[1], height - 1), (0, y[0]), (width - 1, y[1])]
        start, end = rng.choice(4, 2, replace=False)
        cv2.line(left, on_edges[start], on_edges[end], round(255 * rng.uniform(*settings.factor)), 1)
    return cv2.GaussianBlur(left, (3, 3), 0)


@cache
def _perlin_field() -> Array:
    """perlin-noise takes 19 us a sample, so one field is made, and each fade takes a random window of it."""
    side = _PERLIN_PERIODS * _PERLIN_SAMPLES
    with _PERLIN_LOCK:
        perlin = PerlinNoise(octaves=_PERLIN_PERIODS, seed=1)
        return np.array([[perlin([x / side, y / side]) for x in range(side)] for y in range(side)], np.float32)


def perlin_fade(rng: Generator, size: tuple[int, int], settings: PerlinFade) -> Array:
    """What is left of the ink, 255 being all, once a layer of it weighted by the noise is subtracted."""
    field = np.rot90(_perlin_field(), int(rng.integers(4)))
    side = max(2, round(settings.periods * _PERLIN_SAMPLES))
    y, x = rng.integers(len(field) - side, size=2, endpoint=True)
    weight = field[y : y + side, x : x + side] * rng.choice([-1, 1])
    if settings.normalise:
        weight = (weight - weight.min()) / max(np.ptp(weight), 1e-6)
    if settings.threshold is not None:
        weight = weight * (weight >= settings.threshold)
    left: Array = (255 * (1 - settings.strength * weight).clip(0, 1)).round().astype(np.uint8)
    return cv2.resize(left, size)


def vary_ink(rng: Generator, ink: Array, is_pen: bool, settings: OverlaySettings) -> Array:
    hue, scratch, fade, intensity, alpha = rng.random(5) < settings.chance
    factor = 1.0
    left: Array = np.full(ink.shape[:2], 255, np.uint8)
    if is_pen:
        if hue and settings.hue:
            ink = with_hue(ink, int(rng.integers(*settings.hue, endpoint=True)))
        if scratch and settings.scratch:
            left = scratches(rng, size_of(ink), settings.scratch)
        if fade and settings.perlin_fade:
            left = cv2.multiply(left, perlin_fade(rng, size_of(ink), settings.perlin_fade), scale=1 / 255)
        if intensity and settings.intensity:
            factor *= rng.uniform(*settings.intensity) ** 0.5
    if alpha and settings.alpha:
        factor *= rng.uniform(*settings.alpha)
    return cv2.multiply(ink, cv2.merge([left] * 3), scale=factor / 255)


def combine(preview: Array, ink: Array) -> Array:
    """The published rule, max(0, preview + overlay - 255), where overlay = 255 - ink."""
    return cv2.subtract(preview, ink)
