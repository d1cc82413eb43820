"""The slide's labelled end."""

import colorsys

import cv2
import numpy as np
import zxingcpp
from numpy.random import Generator

from slidescout.data import Artifact, Box
from slidescout.imaging import Array, Points, rescale_labels
from slidescout_sim.render import marks
from slidescout_sim.render.canvas import Canvas, Stamp, mark
from slidescout_sim.render.materials import material
from slidescout_sim.render.texture import (
    Shape,
    blur,
    chance,
    lettering,
    log_uniform,
    paint,
    rounded_box,
    trace,
)


def _paper_colour(rng: Generator, readable: bool) -> Array:
    match rng.integers(2 if readable else 0, 8):
        case 0 | 1:
            return np.full(3, rng.uniform(0, 30))
        case 2 | 5:
            return np.full(3, rng.uniform(110 if readable else 40, 210))
        case 3 | 4:
            return np.array(rng.uniform(205, 255) * rng.uniform(0.96, 1, 3))
        case _:
            value = rng.uniform(0.7 if readable else 0.15, 1)
            return np.array(colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.1, 0.5 if readable else 0.8), 255 * value))


def label(rng: Generator, canvas: Canvas, box: Box, barcode: str | None) -> None:
    """The frosted end, often with a sticker on it. One that is asked for a barcode is lit well enough to read."""
    mm = canvas.mm
    x0, y0, x1, y1 = box
    shape = canvas.shape[0], int(np.clip(x1 + 5 * mm, 2, canvas.shape[1]))
    face = box
    canvas.artifacts[:, : int(x1)] = Artifact.NOT_GLASS  # a sliver of glass beside the label is of no use
    glass = float(np.median(canvas.light[::8, ::8].max(axis=2)))
    is_plain = chance(rng, 0.2)  # as bright as the glass and with no rim, so that only its writing gives it away
    has_sticker = chance(rng, 0.7)
    for is_sticker in (False, True) if has_sticker else (False,):
        if is_sticker:
            inset = rng.uniform(-0.5, 2.5, 4) * mm
            face = (x0 + inset[0], y0 + inset[1], x1 - inset[2] + rng.uniform(0, 2) * mm, y1 - inset[3])
        corner_px = is_sticker * rng.uniform(0, 2) * mm
        tilt = is_sticker * rng.normal(0, 0.025)
        outline = rounded_box(face, corner_px, tilt)
        sheet = np.zeros(shape, np.uint8)
        paint(sheet, outline)
        if is_plain:
            canvas.cover_with_label(sheet, np.full(3, min(255, glass * rng.uniform(0.82, 1.1)), np.uint8))
        else:
            paper = _paper(rng, shape, mm, outline, readable=barcode is not None)
            canvas.cover_with_label(blur(sheet, rng.uniform(0, 0.1) * mm), paper)
    if is_plain and barcode is None and chance(rng, 0.7):
        barcode = str(rng.integers(10**12))
    _write_on(rng, canvas, face, barcode, least_lines=2 * is_plain)
    if barcode is None and chance(rng, 0.15):
        _blank_out(rng, canvas, box)
    if chance(rng, 0.3):  # the shadow where the label's lamp ends
        sheet = canvas.sheet()
        paint(sheet, rounded_box((x1 - mm, y0 + rng.uniform(-2, 2) * mm, x1 + rng.uniform(0.5, 3) * mm, y1), 0))
        canvas.cover(sheet, np.full(3, rng.integers(0, 35)))


def _paper(rng: Generator, shape: Shape, mm: float, outline: Points, readable: bool) -> Array:
    """Its rim is in shadow, or catches the light."""
    paper = material(rng, shape, mm, _paper_colour(rng, readable))
    rim = np.zeros(shape, np.uint8)
    trace(rim, outline, log_uniform(rng, 0.1, 1.2) * mm, rng.uniform(25, 160))
    is_lit = paper.mean() < 190 and chance(rng, 0.3)
    return cv2.addWeighted(paper, 1, cv2.merge([rim] * 3), 1 if is_lit else -0.6, 0)


def _write_on(rng: Generator, canvas: Canvas, face: Box, barcode: str | None, least_lines: int) -> None:
    mm = canvas.mm
    x0, y0, x1, y1 = face
    writing = Canvas((max(2, int(x1 - x0 - mm)), max(2, int(y1 - y0 - mm))), 1000 / mm)
    height, width = writing.shape
    upright = chance(rng, 0.5)
    ink = marks.ink_colour(rng) if chance(rng, 0.3) else rng.uniform(0.03, 0.4)
    if chance(rng, 0.4):
        for _ in range(rng.integers(1, 4)):
            writing.lay(marks.pen(rng, mm * rng.uniform(0.5, 1)), rng.uniform(0.2, 0.8, 2) * (width, height))
    _lines_of_text(rng, writing, ink, upright, least_lines)
    if chance(rng, 0.2):
        _bars(rng, writing, upright)
    if barcode or chance(rng, 0.35):
        _square_code(rng, writing, barcode)
    canvas.lay(Stamp(writing.light), ((x0 + x1) / 2, (y0 + y1) / 2))


def _lines_of_text(rng: Generator, writing: Canvas, ink: Array | float, upright: bool, least_lines: int) -> None:
    height, width = writing.shape
    is_large = chance(rng, 0.4)  # a few big letters, as a felt pen writes them
    heights_mm = (5, 10) if is_large else (2, 5)
    places = rng.permutation(np.linspace(0.1, 0.9, 6))
    count = rng.integers(least_lines, 3 if is_large else 7)
    for share in places[:count]:
        line = lettering(rng, log_uniform(rng, *heights_mm) * writing.mm, int(rng.integers(3, 12)))
        if not upright:
            line = np.ascontiguousarray(np.rot90(line))
        centre = (width / 2, share * height) if upright else (share * width, height / 2)
        writing.lay(mark(line, ink, Artifact.PRINT, line > 0), centre)


def _bars(rng: Generator, writing: Canvas, upright: bool) -> None:
    """They look like a linear barcode, and say nothing."""
    height, width = writing.shape
    pattern = np.repeat(rng.integers(0, 2, (1, 50), np.uint8) * 255, 2, axis=0)
    size = (max(2, int(0.8 * width)), int(rng.uniform(3, 8) * writing.mm))
    bars = cv2.resize(pattern, size, interpolation=cv2.INTER_NEAREST)
    if not upright:
        bars = np.ascontiguousarray(bars.T)
    writing.lay(mark(bars, 0.1, Artifact.PRINT, bars > 0), rng.uniform(0.3, 0.7, 2) * (width, height))


def _square_code(rng: Generator, writing: Canvas, text: str | None) -> None:
    height, width = writing.shape
    kind = zxingcpp.BarcodeFormat.DataMatrix if chance(rng, 0.5) else zxingcpp.BarcodeFormat.QRCode
    modules = np.asarray(zxingcpp.create_barcode(text or str(rng.integers(10**12)), kind).to_image())
    code = np.pad(modules, 1, "maximum")
    side = min(int(rng.uniform(8, 15) * writing.mm), width, height)
    x = int(rng.uniform(0, width - side))
    y = int(rng.uniform(0, height - side))
    writing.light[y : y + side, x : x + side] = rescale_labels(code, (side, side)).clip(25)[..., None]


def _blank_out(rng: Generator, canvas: Canvas, box: Box) -> None:
    """Software that hides a patient's name paints a plain box over it."""
    x0, y0, x1, y1 = np.add(box, rng.uniform(-1.5, 4, 4) * canvas.mm * (1, 1, -1, -1))
    sheet = canvas.sheet()
    paint(sheet, rounded_box((x0, y0, x1, y1), 0))
    canvas.cover_with_label(sheet, np.full(3, rng.choice([0, 255, int(rng.integers(256))])))
