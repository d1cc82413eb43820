"""Random fields and shapes that the drawing code is built from."""

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.imaging import Array

Shape = tuple[int, ...]

CORNER_POINTS = 9
"""How many points of a `rounded_box` make one corner."""
_FRACTION_BITS = 3  # OpenCV draws at fixed-point positions
_SUBPIXELS = 1 << _FRACTION_BITS


def chance(rng: Generator, probability: float) -> bool:
    return bool(rng.random() < probability)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def noise(rng: Generator, shape: Shape, cell_px: float, cell_y_px: float | None = None) -> Array:
    """Smooth noise of about unit variance, with features about `cell_px` across."""
    height, width = shape[:2]
    rows = int(height / max(cell_y_px or cell_px, 1)) + 2
    columns = int(width / max(cell_px, 1)) + 2
    coarse = rng.standard_normal((rows, columns, *shape[2:]), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def fractal(rng: Generator, shape: Shape, cell_px: float, roughness: float = 0.55) -> Array:
    """Noise with detail at four scales, the largest `cell_px`."""
    total = noise(rng, shape, cell_px)
    for octave in (1, 2, 3):
        total += roughness**octave * noise(rng, shape, cell_px / 2.7**octave)
    return total


def blur(image: Array, sigma_px: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma_px) if sigma_px > 0.25 else image


def loop(rng: Generator, radius_px: float, wobble: float, squash: float = 1.0, turns: float = 1.0) -> Array:
    """Points round an uneven, turned ellipse about the origin."""
    angle = np.linspace(0, 2 * np.pi * turns, 120)
    waves = np.arange(2, 9)[:, None]
    heights = rng.standard_normal(waves.shape) / waves**1.3
    phases = rng.uniform(0, 7, waves.shape)
    bumps = heights * np.cos(waves * angle + phases)
    radius = radius_px * np.exp(wobble * bumps.sum(axis=0))
    points = np.column_stack([radius * np.cos(angle), squash * radius * np.sin(angle)])
    return turned(points, rng.uniform(0, 7))


def wander(rng: Generator, length_px: float, bend: float) -> Array:
    """Points along a line about the origin whose heading drifts by about `bend` radians."""
    heading = rng.uniform(0, 7) + bend * noise(rng, (1, 48), 12)[0]
    points = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0) * length_px / 48
    return np.asarray(points - points.mean(axis=0))


def turned(points: Array, radians: float) -> Array:
    cos = np.cos(radians)
    sin = np.sin(radians)
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]))


def trace(sheet: Array, points: Array, width_px: float, value: float = 255) -> None:
    """Draw a smooth line on an 8-bit sheet. One thinner than a pixel comes out fainter instead."""
    strength = value * min(1.0, width_px + 0.2)
    thickness = max(1, round(width_px))
    cv2.polylines(sheet, [_fixed_point(points)], False, strength, thickness, cv2.LINE_AA, _FRACTION_BITS)


def paint(sheet: Array, points: Array, value: float = 255) -> None:
    cv2.fillPoly(sheet, [_fixed_point(points)], value, cv2.LINE_AA, _FRACTION_BITS)


def dot(sheet: Array, centre: Array, radius_px: float, value: float) -> None:
    """One smaller than a pixel comes out fainter instead."""
    strength = value * min(1, radius_px + 0.3)
    radius = int(radius_px * _SUBPIXELS)
    cv2.circle(sheet, _fixed_point(centre).tolist(), radius, strength, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)


def _fixed_point(points: Array) -> Array:
    return np.asarray(points * _SUBPIXELS).astype(np.int32)


def sheet_for(paths: list[Array], border_px: float) -> tuple[Array, list[Array]]:
    """An empty sheet that holds all the paths, and the paths moved on to it."""
    points = np.concatenate(paths)
    corner = points.min(axis=0) - border_px - 2
    width, height = (points.max(axis=0) + border_px + 3 - corner).astype(int)
    return np.zeros((height, width), np.uint8), [path - corner for path in paths]


def lettering(rng: Generator, height_px: float, letters: int) -> Array:
    """A sheet with one line of random capitals and digits."""
    text = "".join(rng.choice(list("ABCDEFGHKLMNPRSTUVWXZ0123456789-/ "), letters))
    font = int(rng.choice([0, 2, 3, 4, 6, 7]))
    weight = int(rng.integers(1, 4))
    (width, height), below = cv2.getTextSize(text, font, 1.5, weight)
    sheet = np.zeros((height + below + 8, width + 8), np.uint8)
    cv2.putText(sheet, text, (4, height + 4), font, 1.5, 255, weight, cv2.LINE_AA)
    factor = max(height_px, 3) / sheet.shape[0]
    size = max(2, round(sheet.shape[1] * factor)), max(2, round(sheet.shape[0] * factor))
    return cv2.resize(sheet, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)


def rounded_box(box: tuple[float, float, float, float], radius_px: float, tilt: float = 0.0) -> Array:
    """The outline of a box (x0, y0, x1, y1) with round corners, tilted about its centre."""
    centre = np.add(box[:2], box[2:]) / 2
    half = np.abs(np.subtract(box[2:], box[:2])) / 2
    radius_px = min(radius_px, *half)
    corners = []
    for quarter, signs in enumerate(((1, 1), (-1, 1), (-1, -1), (1, -1))):
        angle = (quarter + np.linspace(0, 1, CORNER_POINTS)) * np.pi / 2
        corners.append((half - radius_px) * signs + radius_px * np.column_stack([np.cos(angle), np.sin(angle)]))
    return np.asarray(turned(np.concatenate([*corners, corners[0][:1]]), tilt) + centre)
