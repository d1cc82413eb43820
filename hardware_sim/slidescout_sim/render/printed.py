"""What the maker printed or etched on the glass."""

import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.imaging import Array
from slidescout_sim.render import marks
from slidescout_sim.render.canvas import Stamp, mark
from slidescout_sim.render.texture import (
    blur,
    chance,
    lettering,
    log_uniform,
    loop,
    paint,
    rounded_box,
    sheet_for,
    trace,
    turned,
)


def plus_sign(rng: Generator, mm: float) -> Stamp:
    """The cross that marks a charged slide."""
    arm = rng.uniform(0.7, 1.5) * mm
    width = rng.uniform(0.25, 0.7) * mm
    tilt = np.pi / 4 if chance(rng, 0.15) else 0
    bar = np.array([[-arm, -width / 2], [arm, -width / 2], [arm, width / 2], [-arm, width / 2]])
    sheet, bars = sheet_for([turned(bar, tilt), turned(bar, tilt + np.pi / 2)], width)
    for outline in bars:
        paint(sheet, outline)
    return _printed(rng, blur(sheet, rng.uniform(0.02, 0.1) * mm))


def brand(rng: Generator, mm: float) -> Stamp:
    """A maker's name, or the ring printed on a cytology slide."""
    if chance(rng, 0.12):
        sheet, (ring,) = sheet_for([loop(rng, rng.uniform(3, 10) * mm, 0)], mm)
        trace(sheet, ring, rng.uniform(0.15, 0.7) * mm)
        return _printed(rng, sheet)
    sheet = lettering(rng, rng.uniform(1.2, 3.5) * mm, int(rng.integers(2, 12)))
    return _printed(rng, np.ascontiguousarray(np.rot90(sheet, int(rng.integers(4)))))


def logo(rng: Generator, mm: float) -> Stamp:
    """A small emblem: a dot, a letter, or rings and strokes."""
    radius = log_uniform(rng, 0.5, 2.2) * mm
    width = rng.uniform(0.15, 0.4) * radius
    sheet, (ring,) = sheet_for([loop(rng, radius, 0)], width)
    match rng.integers(4):
        case 0:
            paint(sheet, ring[:: rng.choice([1, 30, 40])])
        case 1:
            sheet = lettering(rng, 3 * radius, 1)
        case _:
            trace(sheet, ring[: rng.integers(80, 121)], width)
            for _ in range(rng.integers(4)):
                trace(sheet, rng.uniform(0.25, 0.75, (3, 2)) * len(sheet), width)
    return _printed(rng, blur(sheet, rng.uniform(0.02, 0.1) * mm))


def fiducial_frame(rng: Generator, mm: float) -> Stamp:
    """The frame of dots round a capture area, or a ruled box for a control."""
    half = rng.uniform(3, 8, 2) * mm
    sheet, (frame,) = sheet_for([rounded_box((-half[0], -half[1], half[0], half[1]), 0)], mm)
    if chance(rng, 0.4):
        trace(sheet, frame, log_uniform(rng, 0.1, 0.5) * mm)
        return _printed(rng, sheet)
    band = np.zeros_like(sheet)
    trace(band, frame, rng.uniform(0.3, 1) * mm)
    pitch = rng.uniform(0.18, 0.45) * mm
    rows, columns = np.indices(sheet.shape) * (2 * np.pi / pitch)
    dots = (np.cos(rows) + np.cos(columns) + rng.uniform(-0.5, 0.5)).clip(0, 1)
    stamp = _printed(rng, marks.weighted(band, dots))
    return Stamp(stamp.light, artifacts=(band > 50) * np.uint8(Artifact.PRINT))


def _printed(rng: Generator, sheet: Array) -> Stamp:
    colour = marks.ink_colour(rng) if chance(rng, 0.3) else log_uniform(rng, 0.02, 0.7)
    return mark(sheet, colour, Artifact.PRINT, sheet > 50)
