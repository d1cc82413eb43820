"""Slides that do not fill the frame: turned, small in a wide view, or several on a tray. And spoilt pictures."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.imaging import Affine, Array, Size
from slidescout_sim.render.canvas import Canvas, Part
from slidescout_sim.render.materials import surround
from slidescout_sim.render.texture import blur, chance, log_uniform, loop, paint


def arrange(rng: Generator, slides: Sequence[Canvas], degrees: float, border_mm: float) -> Canvas:
    """The slides side by side, all turned by one angle, with up to that much of their surround on each side."""
    mm = slides[0].mm
    height, width = slides[0].shape
    pitch_px = height + rng.choice([0, rng.uniform(0, 8)]) * mm
    whole = np.array([width, height + pitch_px * (len(slides) - 1)])
    turn: Array = cv2.getRotationMatrix2D((whole / 2).tolist(), degrees, 1)
    turned_size = np.abs(turn[:, :2]) @ whole
    before, after = rng.uniform(0.3, 1, (2, 2)) * border_mm * mm
    turn[:, 2] += (turned_size - whole) / 2 + before
    frame_width, frame_height = (turned_size + before + after).astype(int).tolist()

    frame = Canvas((frame_width, frame_height), 1000 / mm)
    frame.cover(~frame.sheet(), surround(rng, frame.shape, mm))
    for number, slide in enumerate(slides):
        placing = turn.copy()
        placing[:, 2] += turn[:, 1] * pitch_px * number
        _place(slide, frame, placing, (frame_width, frame_height))
    return frame


def _place(slide: Canvas, frame: Canvas, placing: Affine, size: Size) -> None:
    cv2.warpAffine(slide.light, placing, size, frame.light, borderMode=cv2.BORDER_TRANSPARENT)
    for source, target in (
        (slide.tissue, frame.tissue),
        (slide.artifacts, frame.artifacts),
        (slide.parts, frame.parts),
    ):
        cv2.warpAffine(source, placing, size, target, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)


def add_glare(rng: Generator, canvas: Canvas) -> None:
    """The lamp's own reflection in the coverslip, bright enough to hide what lies under it."""
    glass = np.argwhere(canvas.artifacts != Artifact.NOT_GLASS)[:, ::-1]
    if not len(glass):
        return
    sheet = canvas.sheet()
    radius = log_uniform(rng, 1.2, 8) * canvas.mm
    for _ in range(rng.integers(1, 3)):
        paint(sheet, loop(rng, radius, 0.1, 1 if chance(rng, 0.5) else rng.uniform(0.15, 1)) + rng.choice(glass))
    sheet = blur(sheet, rng.uniform(0.15, 0.7) * radius)
    stray_light = cv2.convertScaleAbs(sheet, alpha=rng.uniform(110, 330) / max(1, int(sheet.max())))
    dimmed = cv2.convertScaleAbs(canvas.light, alpha=rng.uniform(0.75, 0.95))
    canvas.light = cv2.add(dimmed, cv2.merge([stray_light] * 3))
    canvas.record(cv2.compare(stray_light, np.array([70.0]), cv2.CMP_GT), Part.GLARE)


def light_from_the_side(rng: Generator, canvas: Canvas) -> None:
    """Dark field: the glass is black, and whatever is on it scatters light."""
    glass = canvas.artifacts != Artifact.NOT_GLASS
    if not glass.any():
        return
    scattered = 1 - canvas.light / np.percentile(canvas.light[glass], 80).clip(1)
    colour = rng.uniform(0.5, 1, 3) if chance(rng, 0.5) else np.ones(3)
    glow = rng.uniform(2, 60) + log_uniform(rng, 120, 700) * scattered.mean(axis=2, keepdims=True).clip(0) * colour
    lit = glass if chance(rng, 0.6) else ~canvas.holds(Part.LABEL)
    canvas.light[lit] = glow.clip(0, 255)[lit]
