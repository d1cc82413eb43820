"""What is in the picture besides the specimen: coverslip, label, holder, and whatever lies beyond the slide."""

import colorsys
from itertools import pairwise

import cv2
import numpy as np
import zxingcpp
from numpy.random import Generator

from slidescout.data import Box
from slidescout.imaging import Array, rescale_labels
from slidescout.labelled import Artifact
from slidescout_sim.render import marks
from slidescout_sim.render.canvas import Canvas, Stamp, mark
from slidescout_sim.render.texture import Shape, blur, chance, lettering, log_uniform, noise, paint, rounded_box, trace


def coverslip(rng: Generator, canvas: Canvas, box: Box) -> None:
    """Its four edges, each as plain or as faint as the light makes it, with beads of glue along some."""
    mm, sheet = canvas.mm, canvas.sheet()
    corners = rounded_box(box, 0, rng.normal(0, 0.008))[::9]
    strength = log_uniform(rng, 12, 220)
    for start, end in pairwise(corners):
        line = np.array([start, end])
        for offset in [0, rng.normal(0, 0.4 * mm, 2)][: 1 + chance(rng, 0.3)]:
            trace(sheet, line + offset, log_uniform(rng, 0.03, 0.2) * mm, min(255, strength * rng.uniform(0.4, 1.3)))
        if chance(rng, 0.15):
            for along in rng.random(rng.integers(2, 14)):
                bead = marks.bubble(rng, mm, log_uniform(rng, 0.1, 0.7))
                canvas.lay(bead, start + along * (end - start) + rng.normal(0, 0.3 * mm, 2))
    if chance(rng, 0.06):  # a crack
        ends = rng.uniform(box[:2], box[2:], (2, 2))
        trace(sheet, np.column_stack([ends[:, 0] / 4 + ends[0, 0] * 0.75, box[1::2]]), rng.uniform(0.05, 0.6) * mm)
    uneven = cv2.resize(marks.weighted(np.array(255), 0.8 + 0.25 * noise(rng, (40, 120), 3)), canvas.shape[::-1])
    sheet = blur(cv2.multiply(sheet, uneven, scale=1 / 255), rng.uniform(0, 0.05) * mm)
    canvas.lay(mark(sheet, 0.05, Artifact.EDGE, sheet > 4))


def _material(rng: Generator, shape: Shape, mm: float, colour: Array) -> Array:
    """Paper, paint or metal: a colour with uneven light and some grain."""
    small = max(2, int(shape[0] * min(1, 16 / mm))), max(2, int(shape[1] * min(1, 16 / mm)))
    grain = noise(rng, small, log_uniform(rng, 1, 8), log_uniform(rng, 1, 3)) * log_uniform(rng, 0.005, 0.11)
    if chance(rng, 0.3):  # frosting glitters where the light catches it
        grain *= (1 + noise(rng, small, 120)).clip(0)
    shade = 1 + grain + rng.uniform(0, 0.28) * noise(rng, small, log_uniform(rng, 60, 400))
    picture = cv2.merge([cv2.convertScaleAbs(shade.clip(0), alpha=float(value)) for value in colour])
    return cv2.resize(picture, shape[1::-1])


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
    mm, (x0, y0, x1, y1) = canvas.mm, box
    shape = canvas.shape[0], int(np.clip(x1 + 5 * mm, 2, canvas.shape[1]))
    face = box
    for layer in range(1 + chance(rng, 0.7)):
        if layer:
            inset = rng.uniform(-0.5, 2.5, 4) * mm
            face = (x0 + inset[0], y0 + inset[1], x1 - inset[2] + rng.uniform(0, 2) * mm, y1 - inset[3])
        outline = rounded_box(face, layer * rng.uniform(0, 2) * mm, layer * rng.normal(0, 0.025))
        sheet = np.zeros(shape, np.uint8)
        paint(sheet, outline)
        paper = _material(rng, shape, mm, _paper_colour(rng, barcode is not None))
        rim = np.zeros(shape, np.uint8)
        trace(rim, outline, log_uniform(rng, 0.1, 1.2) * mm, rng.uniform(25, 160))
        paper = cv2.addWeighted(
            paper, 1, cv2.merge([rim] * 3), 1 if paper.mean() < 190 and chance(rng, 0.3) else -0.6, 0
        )
        canvas.cover(blur(sheet, rng.uniform(0, 0.1) * mm), paper)
    _write_on(rng, canvas, face, barcode)
    if chance(rng, 0.3):  # the shadow where the label's lamp ends
        sheet = canvas.sheet()
        paint(sheet, rounded_box((x1 - mm, y0 + rng.uniform(-2, 2) * mm, x1 + rng.uniform(0.5, 3) * mm, y1), 0))
        canvas.cover(sheet, np.full(3, rng.integers(0, 35)))


def _write_on(rng: Generator, canvas: Canvas, face: Box, barcode: str | None) -> None:
    mm, (x0, y0, x1, y1) = canvas.mm, face
    writing = Canvas((max(2, int(x1 - x0 - mm)), max(2, int(y1 - y0 - mm))), 1000 / mm)
    height, width = writing.shape
    upright, ink = chance(rng, 0.5), marks.ink_colour(rng) if chance(rng, 0.3) else rng.uniform(0.03, 0.4)
    if chance(rng, 0.4):
        for _ in range(rng.integers(1, 4)):
            writing.lay(marks.pen(rng, mm * rng.uniform(0.5, 1)), rng.uniform(0.2, 0.8, 2) * (width, height))
    large = chance(rng, 0.4)  # a few big letters, as a felt pen writes them
    for share in rng.permutation(np.linspace(0.1, 0.9, 6))[: rng.integers(0, 3 if large else 7)]:
        line = lettering(rng, log_uniform(rng, *((5, 10) if large else (2, 5))) * mm, int(rng.integers(3, 12)))
        line = line if upright else np.ascontiguousarray(np.rot90(line))
        centre = (width / 2, share * height) if upright else (share * width, height / 2)
        writing.lay(mark(line, ink, Artifact.PRINT, line > 0), centre)
    if barcode or chance(rng, 0.35):
        kind = zxingcpp.BarcodeFormat.DataMatrix if chance(rng, 0.5) else zxingcpp.BarcodeFormat.QRCode
        modules = np.asarray(zxingcpp.create_barcode(barcode or str(rng.integers(10**12)), kind).to_image())
        code = np.pad(modules, 1, "maximum")
        side = min(int(rng.uniform(8, 11) * mm), width, height)
        x, y = (width - side) // 2, int(rng.uniform(0, height - side))
        writing.light[y : y + side, x : x + side] = rescale_labels(code, (side, side)).clip(25)[..., None]
    canvas.lay(Stamp(writing.light), ((x0 + x1) / 2, (y0 + y1) / 2))


def _surround(rng: Generator, shape: Shape, mm: float) -> Array:
    """What a camera sees past the slide."""
    match rng.integers(6):
        case 0 | 1:
            return np.full(3, rng.integers(0, 30))
        case 2:
            return np.full(3, 255)
        case 3:  # flat-field correction amplifies the noise where no light falls
            cells = int(shape[0] / mm * rng.uniform(8, 20)), int(shape[1] / mm * 14)
            level = rng.uniform(-60, 200) + 70 * noise(rng, (cells[0], 1), 1, 20)[..., None]
            speckle: Array = level + rng.uniform(30, 130) * rng.standard_normal((*cells, 3), np.float32)
            return cv2.resize(speckle.clip(0, 255).astype(np.uint8), shape[1::-1])
        case 4:  # or leaves tinted streaks
            tint: Array = (
                rng.uniform(0, 1, 3) * (rng.uniform(5, 30) * (noise(rng, (24, 300), 6, 12) + 1).clip(0))[..., None]
            )
            return cv2.resize((rng.uniform(215, 250) - tint).clip(0, 255).astype(np.uint8), shape[1::-1])
        case _:
            return _material(rng, shape, mm, np.full(3, rng.uniform(30, 230)) * rng.uniform(0.9, 1.1, 3))


def holder(rng: Generator, canvas: Canvas, slide: Box) -> None:
    """Everything outside the slide's box, the slide's own ground edge, and the clips that hold it."""
    mm, (x0, y0, x1, y1) = canvas.mm, slide
    height, width = canvas.shape
    outline = rounded_box(slide, rng.uniform(0, 1.5) * mm, rng.normal(0, 0.003))
    sheet = canvas.sheet()
    paint(sheet, outline)
    canvas.cover(~sheet, _surround(rng, canvas.shape, mm))
    for side in ((0, -mm, width, y0 - rng.uniform(0, 1.5) * mm), (x1, -mm, width + mm, height + mm)):
        if side[2] > side[0] and side[3] > side[1] and chance(rng, 0.5):
            sheet = canvas.sheet()
            paint(sheet, rounded_box(side, 0))
            canvas.cover(blur(sheet, rng.uniform(0, 0.1) * mm), _surround(rng, canvas.shape, mm))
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
    canvas.cover(blur(sheet, rng.uniform(0, 0.12) * mm), _surround(rng, canvas.shape, mm))
    if chance(rng, 0.35):  # springs, and the bevels of a clear holder, show as dark hooks round the corners
        sheet = canvas.sheet()
        for quarter in (0, 3):
            hook = rounded_box(slide, rng.uniform(1, 4) * mm)[9 * quarter :][:9]
            trace(sheet, hook + rng.normal(0, 0.3 * mm, 2), rng.uniform(0.3, 1.4) * mm)
        canvas.cover(blur(sheet, rng.uniform(0, 0.1) * mm), rng.integers(0, 40, 3))


def burn_in(rng: Generator, canvas: Canvas) -> None:
    """The scan box and marker that some scanners draw into their own preview."""
    mm, sheet = canvas.mm, canvas.sheet()
    x, y, width, height = cv2.boundingRect((canvas.tissue == 255).view(np.uint8))
    gaps = rng.uniform(0, 2.5, 4) * mm
    box = (x - gaps[0], y - gaps[1], x + width + gaps[2], y + height + gaps[3])
    trace(sheet, rounded_box(box, 0).round(), rng.uniform(0.06, 0.25) * mm)
    spot = canvas.sheet()
    corner = rng.uniform(box[:2], box[2:])
    paint(spot, rounded_box((*corner, *(corner + rng.uniform(0.3, 0.7) * mm)), 0))
    for drawn in (sheet > 100, spot > 100):
        canvas.light[drawn] = 255 * np.array(colorsys.hsv_to_rgb(rng.integers(6) / 6, 1, rng.choice([1, 1, 1, 0])))
        canvas.artifacts[drawn] = Artifact.PRINT
