"""The slide's own edge, the holder, and whatever lies beyond."""

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact, Box
from slidescout.detection import CORE_INSET
from slidescout.imaging import Grey, Points
from slidescout_sim.render import marks
from slidescout_sim.render.canvas import Canvas, Part, Stamp, mark
from slidescout_sim.render.materials import surround
from slidescout_sim.render.texture import (
    CORNER_POINTS,
    blur,
    chance,
    log_uniform,
    paint,
    rounded_box,
    trace,
)


def holder(rng: Generator, canvas: Canvas, slide: Box) -> None:
    """Everything outside the slide's box, the slide's own ground edge, and the clips that hold it."""
    outline = _record_slide(rng, canvas, slide)
    canvas.cover(_outside(canvas, outline), surround(rng, canvas.shape, canvas.mm))
    if chance(rng, 0.3):
        _window(rng, canvas, slide)
    _walls(rng, canvas, slide)
    edge = canvas.sheet()
    trace(edge, outline, log_uniform(rng, 0.05, 0.4) * canvas.mm)
    canvas.lay(mark(edge, rng.uniform(0.1, 0.9), Artifact.NOT_GLASS, edge > 60))
    _clips(rng, canvas, slide)
    if chance(rng, 0.35):
        _hooks(rng, canvas, slide)


def loose_holder(rng: Generator, canvas: Canvas, slide: Box, glass_level: int) -> None:
    """An opening that is larger than the slide. Only the slide's edge, often faint, parts the gap from the glass."""
    mm = canvas.mm
    outline = _record_slide(rng, canvas, slide)
    lamp_level = min(255, round(glass_level * rng.uniform(1, 1.05)))
    canvas.cover(_outside(canvas, outline), np.full(3, lamp_level))
    edge = canvas.sheet()
    for first_point in range(0, len(outline) - 1, CORNER_POINTS):
        corner_and_side = outline[first_point : first_point + CORNER_POINTS + 1]
        trace(edge, corner_and_side, log_uniform(rng, 0.05, 0.3) * mm, log_uniform(rng, 14, 255))
        if chance(rng, 0.4):  # a cut edge is chipped, and holds grit
            canvas.lay(marks.edge_dirt(rng, mm, canvas.shape, corner_and_side[-2:], log_uniform(rng, 0.02, 0.3)))
    canvas.lay(mark(edge, 0.05, Artifact.NOT_GLASS, edge > 8))

    gaps_mm = np.array([0, -rng.uniform(-0.5, 3.5), log_uniform(rng, 0.3, 14), rng.uniform(-0.5, 3.5)])
    x0, y0, x1, y1 = slide + gaps_mm * mm
    opening = rounded_box((x0, y0, x1, y1), rng.uniform(0, 3) * mm)
    canvas.cover(_outside(canvas, opening), surround(rng, canvas.shape, mm))
    if chance(rng, 0.5):  # the holder is a thin frame, and something else shows beyond it
        wall_px = log_uniform(rng, 0.4, 3) * mm
        frame = rounded_box((x0 - wall_px, y0 - wall_px, x1 + wall_px, y1 + wall_px), 0)
        canvas.cover(_outside(canvas, frame), surround(rng, canvas.shape, mm))
    if chance(rng, 0.5):
        _clips(rng, canvas, slide)
    if chance(rng, 0.5):
        _hooks(rng, canvas, slide)


def _record_slide(rng: Generator, canvas: Canvas, slide: Box) -> Points:
    """Note the slide and its core on the canvas, and give its outline."""
    x0, y0, x1, y1 = slide
    outline = rounded_box(slide, rng.uniform(0, 1.5) * canvas.mm, rng.normal(0, 0.003))
    canvas.record(~_outside(canvas, outline), Part.SLIDE)
    inset = CORE_INSET * (y1 - y0)
    core = rounded_box((x0 + inset, y0 + inset, x1 - inset, y1 - inset), 0)
    canvas.record(~_outside(canvas, core), Part.CORE)
    return outline


def _outside(canvas: Canvas, outline: Points) -> Grey:
    sheet = canvas.sheet()
    paint(sheet, outline)
    return ~sheet


def _walls(rng: Generator, canvas: Canvas, slide: Box) -> None:
    """What lies along one side, and past the far end, may be of another material."""
    mm = canvas.mm
    _, top, right, _ = slide
    height, width = canvas.shape
    above = (0, -mm, width, top - rng.uniform(0, 1.5) * mm)
    past_the_end = (right, -mm, width + mm, height + mm)
    for wall in (above, past_the_end):
        is_in_view = wall[2] > wall[0] and wall[3] > wall[1]
        if is_in_view and chance(rng, 0.5):
            sheet = canvas.sheet()
            paint(sheet, rounded_box(wall, 0))
            canvas.cover(blur(sheet, rng.uniform(0, 0.1) * mm), surround(rng, canvas.shape, mm))


def _clips(rng: Generator, canvas: Canvas, slide: Box) -> None:
    """Over the far corners, and over the long sides."""
    mm = canvas.mm
    x0, y0, x1, y1 = slide
    half_length, half_depth = rng.uniform(1, 4.5, 2) * mm
    clips = []
    if chance(rng, 0.6):
        clips += [(x1, y0, half_depth), (x1, y1, half_depth)]
    for y in (y0 - mm, y1 + mm):
        if chance(rng, 0.3):
            clips.append((rng.uniform(x0, x1), y, min(half_depth, 2.5 * mm)))
    sheet = canvas.sheet()
    for x, y, depth in clips:
        paint(sheet, rounded_box((x - half_length, y - depth, x + half_length, y + depth), rng.uniform(0.2, 3) * mm))
    canvas.cover(blur(sheet, rng.uniform(0, 0.12) * mm), surround(rng, canvas.shape, mm))


def _hooks(rng: Generator, canvas: Canvas, slide: Box) -> None:
    """Springs, and the bevels of a clear holder, show as dark hooks round the far corners."""
    mm = canvas.mm
    sheet = canvas.sheet()
    for corner in (0, 3):
        hook = rounded_box(slide, rng.uniform(1, 4) * mm)[CORNER_POINTS * corner :][:CORNER_POINTS]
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
