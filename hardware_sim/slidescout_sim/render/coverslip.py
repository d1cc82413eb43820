"""The coverslip, and the glue under it."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact, Box
from slidescout.imaging import Points, rescale, scaled_size
from slidescout.labelled import TISSUE
from slidescout_sim.render import marks
from slidescout_sim.render.canvas import Canvas, Stamp, mark
from slidescout_sim.render.texture import (
    CORNER_POINTS,
    blur,
    chance,
    fractal,
    log_uniform,
    noise,
    paint,
    rounded_box,
    trace,
)


def coverslip(rng: Generator, canvas: Canvas, box: Box) -> None:
    """Its four edges, each as plain or as faint as the light makes it, with beads of glue along some."""
    mm = canvas.mm
    sheet = canvas.sheet()
    corners = rounded_box(box, 0, rng.normal(0, 0.008))[::CORNER_POINTS]
    strength = log_uniform(rng, 12, 220)
    for start, end in pairwise(corners):
        line = np.array([start, end])
        glue_line = line + rng.normal(0, 0.4 * mm, 2)
        for seen in (line, glue_line) if chance(rng, 0.3) else (line,):
            width_px = log_uniform(rng, 0.03, 0.2) * mm
            trace(sheet, seen, width_px, min(255, strength * rng.uniform(0.4, 1.3)))
        if chance(rng, 0.15):
            for along in rng.random(rng.integers(2, 14)):
                bead = marks.bubble(rng, mm, log_uniform(rng, 0.1, 0.7))
                canvas.lay(bead, start + along * (end - start) + rng.normal(0, 0.3 * mm, 2))
        if chance(rng, 0.12):
            canvas.lay(marks.edge_dirt(rng, mm, canvas.shape, line))
    if chance(rng, 0.18):
        _dried_mountant(rng, canvas, box)
    if chance(rng, 0.12):
        _tinted_mountant(rng, canvas, box)
    if chance(rng, 0.06):
        trace(sheet, _crack(rng, box), rng.uniform(0.05, 0.6) * mm)
    visibility = 0.8 + 0.25 * noise(rng, (40, 120), 3)
    uneven = cv2.resize(marks.weighted(np.array(255), visibility), canvas.shape[::-1])
    sheet = blur(cv2.multiply(sheet, uneven, scale=1 / 255), rng.uniform(0, 0.05) * mm)
    canvas.lay(mark(sheet, 0.05, Artifact.EDGE, sheet > 4))


def _crack(rng: Generator, box: Box) -> Points:
    """Right across, at a slight slant."""
    x = rng.uniform(box[:2], box[2:], (2, 2))[:, 0]
    return np.column_stack([x / 4 + x[0] * 0.75, box[1::2]])


def _dried_mountant(rng: Generator, canvas: Canvas, box: Box) -> None:
    """Air that has crept in from the edges as the glue dried: flat, slightly grey bays with a fine shore line."""
    mm = canvas.mm
    x0, y0, x1, y1 = box
    height = max(4, int(y1 - y0))
    width = max(4, int(x1 - x0))
    shape = (height, width)
    from_side = np.minimum(np.arange(width), np.arange(width)[::-1]).astype(np.float32)
    from_top = np.minimum(np.arange(height), np.arange(height)[::-1]).astype(np.float32)
    inset_mm = np.minimum(from_side, from_top[:, None]) / mm
    shore = fractal(rng, shape, log_uniform(rng, 0.8, 5) * mm, rng.uniform(0.15, 0.5))
    reach_mm = log_uniform(rng, 0.8, 4) * (0.6 * shore + noise(rng, shape, 14 * mm))
    air = ((reach_mm > inset_mm) & (shore > rng.uniform(-2, 0))).view(np.uint8) * np.uint8(255)
    rim_px = 1 + max(1, round(rng.uniform(0, 0.15) * mm))
    rim = cv2.morphologyEx(air, cv2.MORPH_GRADIENT, np.ones((rim_px, rim_px)))
    haze = log_uniform(rng, 0.012, 0.16) * marks.unevenness(rng, shape, mm, most=0.3)
    cover = np.maximum(marks.weighted(air, haze), marks.weighted(rim, log_uniform(rng, 0.03, 0.6)))
    colour = rng.uniform(0, 0.3) * rng.uniform(0.3, 1.7, 3)
    canvas.lay(mark(blur(cover, 0.03 * mm), colour, Artifact.BUBBLE, air > 0), ((x0 + x1) / 2, (y0 + y1) / 2))


def _tinted_mountant(rng: Generator, canvas: Canvas, box: Box) -> None:
    """Glue yellows with age, and takes up dye that bleeds from the section."""
    sheet = canvas.sheet()
    paint(sheet, rounded_box(box, 0))
    patchy = 0.7 + rng.uniform(0, 0.4) * noise(rng, canvas.shape, log_uniform(rng, 5, 25) * canvas.mm)
    absorbed = np.array([0.1, 0.3, 1]) if chance(rng, 0.5) else rng.uniform(0.1, 1, 3)
    tint = mark(marks.weighted(sheet, patchy), 1 - log_uniform(rng, 0.03, 0.22) * absorbed, Artifact.EDGE, sheet > 0)
    canvas.lay(Stamp(tint.light))


def bleed_dye(rng: Generator, canvas: Canvas) -> None:
    """Some dyes seep out of the section, and leave a smooth halo of its colour."""
    tissue = canvas.tissue == TISSUE
    if not tissue.any():
        return
    cells_per_mm = 2
    cells = rescale(tissue * np.uint8(255), scaled_size(tissue, cells_per_mm / canvas.mm))
    halo = blur(cells.astype(np.float32), log_uniform(rng, 1, 6) * cells_per_mm)
    halo *= np.exp(0.2 * noise(rng, halo.shape, 8 * cells_per_mm)) / max(float(halo.max()), 1)
    glass = np.percentile(canvas.light[::8, ::8], 90, axis=(0, 1)).clip(1)
    passed = (canvas.light[tissue][::7].mean(axis=0) / glass).clip(0, 1) ** log_uniform(rng, 0.1, 0.7)
    cover = cv2.resize(cv2.convertScaleAbs(halo, alpha=255), canvas.shape[::-1])
    canvas.lay(Stamp(mark(cover, passed, Artifact.EDGE, cover > 0).light))
