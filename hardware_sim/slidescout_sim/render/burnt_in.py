"""What some scanners draw into their own preview: boxes, lines, markers and words."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.imaging import Array, Grey, Points, dilate, pieces_of
from slidescout.labelled import TISSUE
from slidescout_sim.render import marks
from slidescout_sim.render.camera import through_jpeg
from slidescout_sim.render.canvas import Canvas, overlap
from slidescout_sim.render.texture import (
    blur,
    chance,
    lettering,
    log_uniform,
    paint,
    rounded_box,
    trace,
)

_BOXES_AT_MOST = 12


def burn_in(rng: Generator, canvas: Canvas) -> None:
    mm = canvas.mm
    width_px = log_uniform(rng, 0.05, 0.35) * mm
    boxes = canvas.sheet()
    has_captions = chance(rng, 0.35)
    for x0, y0, x1, y1 in _scan_boxes(rng, canvas):
        trace(boxes, rounded_box((x0, y0, x1, y1), 0).round(), width_px)
        if has_captions:
            _write(rng, boxes, mm, np.array([x0, y0 - 1.6 * mm]))
    _draw(rng, canvas, boxes)

    others = canvas.sheet()
    place = rng.uniform(0.2, 0.9, 2) * canvas.shape[::-1]
    match rng.integers(4):
        case 0:
            paint(others, rounded_box((*place, *(place + rng.uniform(0.3, 0.7) * mm)), 0))
        case 1:
            for arm in np.eye(2) * rng.choice([2.5, 100]) * mm:
                trace(others, np.array([place - arm, place + arm]), width_px)
        case 2:
            _write(rng, others, mm, place)
    _draw(rng, canvas, others)
    if chance(rng, 0.5):  # saved afterwards, the lines bleed their colour into what lies beside them
        canvas.light = through_jpeg(canvas.light, int(rng.uniform(55, 95)))


def _scan_boxes(rng: Generator, canvas: Canvas) -> Array:
    """One round all the tissue, or one round each group of pieces."""
    tissue = canvas.tissue == TISSUE
    if chance(rng, 0.5):
        boxes = pieces_of(dilate(tissue, 0.5 * canvas.mm)).boxes[:_BOXES_AT_MOST]
        gaps = rng.uniform(-1.1, 0.5, 4)  # a scanner that missed a pale rim draws right through it
    else:
        boxes = np.array([cv2.boundingRect(tissue.view(np.uint8))])
        gaps = rng.uniform(0, 2.5, 4)
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    return np.asarray(corners + gaps * canvas.mm * (-1, -1, 1, 1))


def _write(rng: Generator, sheet: Grey, mm: float, corner_px: Points) -> None:
    text = lettering(rng, rng.uniform(1.2, 2.6) * mm, int(rng.integers(3, 9)))
    text = np.rot90(text, int(chance(rng, 0.3)))
    here, there = overlap(sheet, text, int(corner_px[0]), int(corner_px[1]))
    np.maximum(sheet[here], text[there], out=sheet[here])


def _draw(rng: Generator, canvas: Canvas, sheet: Grey) -> None:
    """In a pure colour as often as not. A preview that was enlarged afterwards has them soft and pale."""
    if chance(rng, 0.55):
        colour = colorsys.hsv_to_rgb(rng.integers(6) / 6, 1, rng.choice([1, 1, 1, 0]))
    else:
        colour = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 1), rng.uniform(0.2, 0.9))
    if chance(rng, 0.4):
        sheet = blur(marks.weighted(sheet, rng.uniform(0.5, 1)), rng.uniform(0.03, 0.12) * canvas.mm)
    drawn = sheet > 0
    opacity = sheet[drawn][:, None] / 255
    canvas.light[drawn] = canvas.light[drawn] * (1 - opacity) + 255 * np.array(colour) * opacity
    canvas.artifacts[(sheet > 40) & (canvas.artifacts != Artifact.NOT_GLASS)] = Artifact.PRINT
