"""Drawn artifacts: felt pen, bubbles and dirt. `mm` is the number of pixels in a millimetre."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.imaging import Array, Points
from slidescout_sim.render.canvas import Stamp, mark
from slidescout_sim.render.texture import (
    Shape,
    blur,
    chance,
    dot,
    fractal,
    lettering,
    log_uniform,
    loop,
    noise,
    paint,
    sheet_for,
    trace,
    wander,
)

_USUAL_INK_HUES = (0.62, 0.62, 0.43, 0.47, 0.99)  # blue, green and red, as shares of the colour circle
_PEN_STYLES = ("ring", "ring", "box", "dots", "scribble", "writing", "strokes", "strokes")


def weighted(sheet: Array, weight: Array | float) -> Array:
    return np.asarray((sheet * np.clip(weight, 0, 1)).astype(np.uint8))


def ink_colour(rng: Generator) -> Array:
    """Black, the usual blue, green and red, or any other colour, pink and purple among them."""
    if chance(rng, 0.25):
        return rng.uniform(0.02, 0.2) * rng.uniform(0.7, 1.3, 3)
    is_usual = chance(rng, 0.7)
    hue = rng.choice(_USUAL_INK_HUES) + rng.normal(0, 0.025) if is_usual else rng.random()
    saturation = rng.uniform(0.7, 1)
    value = rng.uniform(0.3, 0.92)
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value))


def pen_ring(rng: Generator, mm: float, radius_mm: float) -> Stamp:
    return _ink(rng, mm, [loop(rng, radius_mm * mm, 0.15, rng.uniform(0.8, 1), rng.uniform(1, 1.1))])


def pen(rng: Generator, mm: float) -> Stamp:
    """A ring, an arc, a box, a stroke, a row of dots or some writing."""
    size = log_uniform(rng, 2, 11) * mm
    ring = loop(rng, size, rng.uniform(0.1, 0.5), rng.uniform(0.5, 1), rng.uniform(0.4, 1.1))
    match rng.choice(_PEN_STYLES):
        case "ring":
            return _ink(rng, mm, [ring])
        case "box":
            return _ink(rng, mm, [ring[[0, 30, 60, 90, 0]]])
        case "dots":
            places = ring[:: rng.integers(10, 70)]
            dabs = [np.array([place, place + rng.normal(0, 0.15 * mm, 2)]) for place in places]
            return _ink(rng, mm, dabs)
        case "scribble":
            letters = range(rng.integers(1, 5))
            squiggles = [wander(rng, 7 * mm, 2.2) + np.array([3.2 * mm * letter, 0]) for letter in letters]
            return _ink(rng, mm, squiggles, thinner=0.6)
        case "writing":
            return handwriting(rng, mm)
        case _:
            count = rng.integers(1, 3)
            strokes = [wander(rng, 2 * size, rng.uniform(0.03, 0.5)) for _ in range(count)]
            return _ink(rng, mm, strokes)


def handwriting(rng: Generator, mm: float) -> Stamp:
    """A few letters or digits, as they are jotted beside the label."""
    sheet = lettering(rng, log_uniform(rng, 3, 9) * mm, int(rng.integers(1, 7)))
    rows, columns = np.indices(sheet.shape, np.float32)
    unsteady = [place + 0.28 * mm * noise(rng, sheet.shape, 2 * mm) for place in (columns, rows)]
    sheet = cv2.remap(sheet, unsteady[0], unsteady[1], cv2.INTER_LINEAR)
    sheet = cv2.erode(sheet, np.ones((1 + int(rng.uniform(0, 0.05) * len(sheet)),) * 2))
    sheet = np.ascontiguousarray(np.rot90(blur(sheet, 0.04 * mm), int(rng.integers(4))))
    density = rng.uniform(0.6, 1.1) + 0.15 * noise(rng, sheet.shape, mm)
    return mark(weighted(sheet, density), ink_colour(rng), Artifact.PEN, sheet > 70)


def _ink(rng: Generator, mm: float, paths: list[Array], thinner: float = 1.0) -> Stamp:
    width = log_uniform(rng, 0.35, 1.9) * mm * thinner
    sheet, paths = sheet_for(paths, width)
    for path in paths:
        trace(sheet, path, width)
    sheet = blur(sheet, rng.uniform(0.01, 0.07) * mm)
    density = rng.uniform(0.62, 1.2) + rng.uniform(0.02, 0.18) * noise(rng, sheet.shape, rng.uniform(1, 5) * mm)
    if chance(rng, 0.5):  # a drying nib leaves streaks along the stroke
        streaks = np.zeros_like(sheet)
        for path in paths * 4:
            trace(streaks, path + rng.normal(0, width / 4, 2), width / 7, rng.uniform(30, 130))
        density -= streaks / np.float32(255)
    if chance(rng, 0.4):  # ink gathers at the rim
        density += (255 - blur(sheet, width / 5)) / np.float32(255)
    if chance(rng, 0.2):  # and rubs off
        density *= np.clip(fractal(rng, sheet.shape, mm, 0.8) + 1.7, 0.15, 1)
    return mark(weighted(sheet, np.maximum(density, 0.15)), ink_colour(rng), Artifact.PEN, sheet > 70)


def bubble(rng: Generator, mm: float, radius_mm: float | None = None, rimless: float = 0.15) -> Stamp:
    """Air under the coverslip, or the tide line that dried glue leaves: a dark rim round nearly clear glass."""
    radius = (radius_mm or log_uniform(rng, 0.15, 6)) * mm
    wobble = rng.uniform(0, 0.08) if chance(rng, 0.45) else rng.uniform(0.1, 0.7)
    width = min(log_uniform(rng, 0.03, 0.25) * mm, radius / 2)
    squash = 1 - min(0.7, wobble * rng.uniform(0, 1.5))
    inside, (outline,) = sheet_for([loop(rng, radius, wobble, squash)], 2 * width)
    rim = np.zeros_like(inside)
    paint(inside, outline)
    trace(rim, outline, width)
    where = (inside > 100) | (rim > 60)
    if chance(rng, 0.25):  # glue draws back in fingers
        fingers = np.abs(noise(rng, rim.shape, rng.uniform(0.5, 1.5) * mm)) < rng.uniform(0.04, 0.12)
        rim = np.maximum(rim, weighted(inside, fingers * rng.uniform(0.3, 1)))
    broken = rng.uniform(0.3, 0.6) if chance(rng, 0.45) else 0.08
    rim = weighted(rim, 0.75 + broken * fractal(rng, rim.shape, 0.6 * mm, 0.9))
    if chance(rng, rimless):  # a thin film of air has no rim to speak of
        rim //= 12
    haze = log_uniform(rng, 0.015, 0.3) * unevenness(rng, rim.shape, mm, most=0.4)
    cover = np.maximum(blur(rim, rng.uniform(0, 0.04) * mm), weighted(inside, haze))
    grey = rng.uniform(0, 0.7)
    return mark(cover, grey * rng.uniform(0.95, 1.05, 3), Artifact.BUBBLE, where)


def unevenness(rng: Generator, shape: Shape, mm: float, most: float) -> Array:
    """A factor round 1, for a film of air whose thickness varies by up to that share."""
    depth = rng.uniform(0, most)
    return 1 + depth * noise(rng, shape, log_uniform(rng, 0.1, 3) * mm)


def grime(rng: Generator) -> Array:
    """Grey, or a little brown."""
    grey = rng.uniform(0, 0.2)
    brownness = rng.uniform(0, 0.25) if chance(rng, 0.3) else 0
    return np.asarray(grey + np.array([1, 0.55, 0]) * brownness)


def dust(rng: Generator, mm: float, shape: Shape, per_cm2: float) -> Stamp:
    """Specks, crumbs, specks out of focus, and fibres."""
    sheet = np.zeros(shape[:2], np.uint8)
    limits = np.array(shape[1::-1])
    count = rng.poisson(per_cm2 * limits.prod() / (10 * mm) ** 2)
    darkest = log_uniform(rng, 35, 600)
    places = rng.random((count, 2)) * limits
    log_sizes = rng.exponential(rng.uniform(0.4, 0.75), count)
    radii = (0.018 * mm * np.exp(log_sizes)).clip(max=0.28 * mm)
    values = (darkest * rng.uniform(0.2, 1, count)).clip(max=255)
    for place, radius, value in zip(places, radii, values, strict=True):
        if radius > 0.08 * mm:
            paint(sheet, loop(rng, radius, 0.9, rng.uniform(0.3, 1)) + place, value)
        else:
            dot(sheet, place, radius, value)
    for _ in range(rng.poisson(1 + count / 60)):
        fibre = wander(rng, log_uniform(rng, 0.3, 5) * mm, rng.uniform(0.1, 1.3)) + rng.random(2) * limits
        trace(sheet, fibre, log_uniform(rng, 0.015, 0.08) * mm, min(255, darkest * rng.uniform(0.3, 1)))
    sheet = blur(sheet, log_uniform(rng, 0.01, 0.06) * mm)
    return mark(sheet, grime(rng), Artifact.DIRT, sheet > 9)


def edge_dirt(rng: Generator, mm: float, shape: Shape, line: Points, spread_mm: float = 0.3) -> Stamp:
    """Grit and crumbs of glue gather along an edge."""
    sheet = np.zeros(shape[:2], np.uint8)
    darkest = log_uniform(rng, 60, 400)
    for along in rng.random(rng.integers(8, 90)):
        place = line[0] + along * (line[1] - line[0]) + rng.normal(0, spread_mm * mm, 2)
        crumb = loop(rng, log_uniform(rng, 0.03, 0.3) * mm, 0.8, rng.uniform(0.3, 1))
        paint(sheet, crumb + place, min(255, darkest * rng.uniform(0.3, 1)))
    return mark(sheet, grime(rng), Artifact.DIRT, sheet > 12)


def tide_mark(rng: Generator, mm: float) -> Stamp:
    """The gritty outline that a dried drop leaves."""
    radius = log_uniform(rng, 0.5, 3.5) * mm
    sheet, (outline,) = sheet_for([loop(rng, radius, 0.45, rng.uniform(0.35, 1))], 0.5 * mm)
    paint(sheet, outline, rng.uniform(0, 60))
    trace(sheet, outline, log_uniform(rng, 0.05, 0.25) * mm)
    grit = (fractal(rng, sheet.shape, rng.uniform(0.15, 0.5) * mm, 0.9) + rng.uniform(-0.3, 0.8)).clip(0)
    return _grimy(rng, mm, weighted(sheet, grit * log_uniform(rng, 0.15, 0.9)))


def smudge(rng: Generator, mm: float) -> Stamp:
    """A fingerprint, a wiped smear, a patch of grit or a soft blot."""
    style = rng.choice(["fingerprint", "wipe", "grit", "blot"], p=(0.2, 0.35, 0.25, 0.2))
    radius_mm = rng.uniform(3, 7) if style == "fingerprint" else log_uniform(rng, 0.3, 3.5)
    radius = radius_mm * mm
    sheet, (outline,) = sheet_for([loop(rng, radius, 0.4, rng.uniform(0.4, 1))], radius / 2)
    paint(sheet, outline)
    small = cv2.resize(sheet, (24, 24), interpolation=cv2.INTER_AREA)
    sheet = cv2.resize(blur(small, 2), sheet.shape[::-1])
    match style:
        case "fingerprint":
            pattern = _ridges(rng, mm, sheet.shape, radius)
        case "wipe":
            streaks = noise(rng, sheet.shape, rng.uniform(0.5, 2) * mm, 0.08 * mm)
            streaks += 0.7 * fractal(rng, sheet.shape, mm, 0.9)
            pattern = streaks.clip(0) * log_uniform(rng, 0.06, 0.6)
        case "grit":
            grit = fractal(rng, sheet.shape, rng.uniform(0.2, 0.6) * mm, 0.9) - rng.uniform(0.6, 1.8)
            pattern = grit.clip(0) * log_uniform(rng, 0.2, 1.5)
        case _:
            pattern = np.array(log_uniform(rng, 0.02, 0.14), np.float32)
    return _grimy(rng, mm, weighted(sheet, pattern))


def _ridges(rng: Generator, mm: float, shape: Shape, radius_px: float) -> Array:
    """Of a finger: wavy rings round a point in or beside the print."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    distance = np.hypot(x - radius_px * rng.uniform(0, 3), y - radius_px)
    distance = distance + 0.3 * mm * noise(rng, shape, 3 * mm)
    pitch = rng.uniform(0.35, 0.55) * mm
    ridges = np.sin(distance * 2 * np.pi / pitch) + 0.5 * noise(rng, shape, 0.15 * mm)
    return np.asarray(ridges.clip(0) * log_uniform(rng, 0.04, 0.3))


def _grimy(rng: Generator, mm: float, cover: Array) -> Stamp:
    return mark(cover, grime(rng), Artifact.DIRT, blur(cover, 0.06 * mm) > 7)
