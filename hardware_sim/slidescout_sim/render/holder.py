"""The slide's own edge, the holder, and whatever lies beyond."""

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact, Box
from slidescout.detection import CORE_INSET
from slidescout_sim.render.canvas import Canvas, Part, Stamp, mark
from slidescout_sim.render.materials import surround
from slidescout_sim.render.texture import (
    blur,
    chance,
    log_uniform,
    paint,
    rounded_box,
    trace,
)


def holder(rng: Generator, canvas: Canvas, slide: Box) -> None:
    """Everything outside the slide's box, the slide's own ground edge, and the clips that hold it."""
    mm = canvas.mm
    x0, y0, x1, y1 = slide
    height, width = canvas.shape
    outline = rounded_box(slide, rng.uniform(0, 1.5) * mm, rng.normal(0, 0.003))
    sheet = canvas.sheet()
    paint(sheet, outline)
    canvas.cover(~sheet, surround(rng, canvas.shape, mm))
    canvas.record(sheet, Part.SLIDE)
    inset = CORE_INSET * (y1 - y0)
    core = canvas.sheet()
    paint(core, rounded_box((x0 + inset, y0 + inset, x1 - inset, y1 - inset), 0))
    canvas.record(core, Part.CORE)
    if chance(rng, 0.3):
        _window(rng, canvas, slide)
    for side in ((0, -mm, width, y0 - rng.uniform(0, 1.5) * mm), (x1, -mm, width + mm, height + mm)):
        if side[2] > side[0] and side[3] > side[1] and chance(rng, 0.5):
            sheet = canvas.sheet()
            paint(sheet, rounded_box(side, 0))
            canvas.cover(blur(sheet, rng.uniform(0, 0.1) * mm), surround(rng, canvas.shape, mm))
    sheet = canvas.sheet()
    trace(sheet, outline, log_uniform(rng, 0.05, 0.4) * mm)
    canvas.lay(mark(sheet, rng.uniform(0.1, 0.9), Artifact.NOT_GLASS, sheet > 60))
    sheet = canvas.sheet()
    reach = rng.uniform(1, 4.5, 2) * mm
    places = [(x1, y0), (x1, y1)] * chance(rng, 0.6) + [
        (rng.uniform(x0, x1), y - (y > y0) * -mm) for y in (y0 - mm, y1) if chance(rng, 0.3)
    ]
    for x, y in places:
        depth = reach[1] if x == x1 else min(reach[1], 2.5 * mm)
        paint(sheet, rounded_box((x - reach[0], y - depth, x + reach[0], y + depth), rng.uniform(0.2, 3) * mm))
    canvas.cover(blur(sheet, rng.uniform(0, 0.12) * mm), surround(rng, canvas.shape, mm))
    if chance(rng, 0.35):  # springs, and the bevels of a clear holder, show as dark hooks round the corners
        sheet = canvas.sheet()
        for quarter in (0, 3):
            hook = rounded_box(slide, rng.uniform(1, 4) * mm)[9 * quarter :][:9]
            trace(sheet, hook + rng.normal(0, 0.3 * mm, 2), rng.uniform(0.3, 1.4) * mm)
        canvas.cover(blur(sheet, rng.uniform(0, 0.1) * mm), rng.integers(0, 40, 3))


def _window(rng: Generator, canvas: Canvas, slide: Box) -> None:
    """A tray's lip, which overlaps the slide's rim and shades the glass beside it."""
    mm = canvas.mm
    lips = rng.uniform(0, 1.8, 4) * mm * (1, 1, -rng.uniform(1, 2.5), -1)
    x0, y0, x1, y1 = np.add(slide, lips)
    opening = canvas.sheet()
    paint(opening, rounded_box((x0, y0, x1, y1), rng.uniform(0, 3.5) * mm))
    if chance(rng, 0.6):
        reach_px = 1 + int(log_uniform(rng, 0.4, 4) * mm)
        shade = cv2.blur(cv2.blur(~opening, (reach_px, reach_px)), (reach_px, reach_px))
        canvas.lay(Stamp(mark(shade, rng.uniform(0, 0.6), Artifact.NOT_GLASS, shade > 127).light))
    canvas.cover(blur(~opening, rng.uniform(0, 0.15) * mm), surround(rng, canvas.shape, mm))
