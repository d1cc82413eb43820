"""How each kind of specimen lies on the glass."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Box
from slidescout.imaging import Array
from slidescout.labelled import TISSUE, UNSURE_TISSUE
from slidescout_sim.render.canvas import Canvas
from slidescout_sim.render.stains import EOSIN, HAEMATOXYLIN, SPECIAL_DYES, restain
from slidescout_sim.render.texture import (
    blur,
    chance,
    fractal,
    log_uniform,
    loop,
    noise,
    paint,
    sheet_for,
    trace,
    turned,
    wander,
)
from slidescout_sim.render.tissue import Section, TissueSource


def somewhere(rng: Generator, area: Box, size_px: Array | float = 0.0) -> Array:
    """A centre for something of that size, inside the area as far as it fits."""
    slack = np.maximum(np.subtract(area[2:], area[:2]) - size_px, 0) / 2
    return np.asarray(np.add(area[:2], area[2:]) / 2 + rng.uniform(-1, 1, 2) * slack)


def _lay_levels(rng: Generator, canvas: Canvas, area: Box, piece: Section, most: int) -> None:
    """Lay one piece, or several levels of it side by side as they come off the ribbon."""
    stamp = piece.stamp(restain(rng, piece.typical_density()))
    size = np.array(piece.tissue.shape[::-1], float)
    pitch = size[0] * rng.uniform(0.95, 1.5)
    count = int(np.clip((area[2] - area[0]) // pitch, 1, rng.integers(1, most + 1)))
    middle = somewhere(rng, area, size + np.array([pitch * (count - 1), 0]))
    for level in range(count):
        along = pitch * (level - (count - 1) / 2)
        across = rng.normal(0, 0.5 * canvas.mm)
        canvas.lay(stamp, middle + np.array([along, across]))


def section(rng: Generator, canvas: Canvas, area: Box, source: TissueSource) -> None:
    piece = source.section(rng, canvas.mm, log_uniform(rng, 7, 27)).worked(rng, canvas.mm)
    if chance(rng, 0.08):
        piece = piece.immunostained(rng, canvas.mm)
    _lay_levels(rng, canvas, area, piece.turned(rng.choice([0, 90, 180, 270]) + rng.normal(0, 15)), 3)
    if chance(rng, 0.25):  # a control, or a second block, stained its own way
        control = source.section(rng, canvas.mm, rng.uniform(2, 8))
        _lay_levels(rng, canvas, area, control.turned(rng.uniform(0, 360)), 1)


def biopsy(rng: Generator, canvas: Canvas, area: Box, source: TissueSource) -> None:
    if chance(rng, 0.35):
        _lay_levels(rng, canvas, area, needle_cores(rng, canvas.mm, source, int(rng.integers(1, 4))), 4)
        return
    for _ in range(rng.integers(1, 4)):
        length_mm = log_uniform(rng, 1.5, 10)
        if chance(rng, 0.4):
            piece = wedge(rng, canvas.mm, source, length_mm)
        else:
            piece = source.section(rng, canvas.mm, length_mm)
        _lay_levels(rng, canvas, area, piece.worked(rng, canvas.mm).turned(rng.uniform(0, 360)), 4)


def wedge(rng: Generator, mm: float, source: TissueSource, length_mm: float) -> Section:
    """A punch, a shave or a slice of a small organ: solid, with a smooth outline."""
    sheet, (outline,) = sheet_for([loop(rng, length_mm * mm / 2, 0.35, rng.uniform(0.3, 0.8))], 0.3 * mm)
    paint(sheet, outline)
    return source.fabric(rng, mm, sheet.shape).cut_to(_ragged(rng, mm, sheet, 0.12 * mm, rng.uniform(10, 45)))


def needle_cores(rng: Generator, mm: float, source: TissueSource, count: int) -> Section:
    width = rng.uniform(0.5, 1.4) * mm
    path = wander(rng, rng.uniform(7, 19) * mm, rng.uniform(0.08, 0.4))
    chord = path[-1] - path[0]
    across = turned(chord / np.linalg.norm(chord), np.pi / 2) * (width + 1.5 * mm)
    side_by_side = [turned(path, rng.normal(0, 0.08)) + across * number for number in range(count)]
    sheet, paths = sheet_for(side_by_side, width)
    for line in paths:
        trace(sheet, line, width)
    return source.fabric(rng, mm, sheet.shape).cut_to(_ragged(rng, mm, sheet, width / 4, 55))


def _ragged(rng: Generator, mm: float, sheet: Array, reach_px: float, strength: float) -> Array:
    soft = blur(sheet, reach_px)
    torn = (soft + strength * fractal(rng, sheet.shape, 0.9 * mm, 0.7) > 140) & (soft > 60)
    return blur(torn.view(np.uint8) * np.uint8(255), max(0.02 * mm, 0.5))


def tma(rng: Generator, canvas: Canvas, area: Box, source: TissueSource) -> None:
    """Round cores on a grid, each stained as strongly as its own donor. Some are torn, and some have dropped out."""
    mm = canvas.mm
    diameter = log_uniform(rng, 0.6, 2) * mm
    pitch = diameter + rng.uniform(0.4, 1.1) * mm
    centres = _core_centres(rng, mm, area, pitch)
    outlines = [loop(rng, diameter / 2 * rng.uniform(0.85, 1), 0.08) + centre for centre in centres]
    sheet, cores = sheet_for(outlines, diameter / 3)
    stain_percent = np.zeros_like(sheet)
    for core in cores:
        is_whole = chance(rng, 0.88)
        paint(sheet, core if is_whole else core[: rng.integers(50, 100)])
        middle = core.mean(axis=0).astype(int).tolist()
        cv2.circle(stain_percent, middle, int(pitch / 2), log_uniform(rng, 45, 180), cv2.FILLED)
    fabric = source.fabric(rng, mm, sheet.shape).cut_to(_ragged(rng, mm, sheet, diameter / 10, 25))
    density = fabric.density * (stain_percent / np.float32(100))[..., None]
    _lay_levels(rng, canvas, area, replace(fabric, density=density), 1)


def _core_centres(rng: Generator, mm: float, area: Box, pitch_px: float) -> list[Array]:
    block = (rng.uniform(14, 30) * mm, 19 * mm)
    room = np.minimum(np.subtract(area[2:], area[:2]) * 0.85, block)
    counts = (room // pitch_px).astype(int).clip(2)
    grid = turned(np.argwhere(np.ones(counts)) * pitch_px, rng.normal(0, 0.03))
    present = [place + rng.normal(0, 0.04 * pitch_px, 2) for place in grid if chance(rng, 0.9)]
    return present or list(grid)


def smear(rng: Generator, canvas: Canvas, area: Box, source: TissueSource) -> None:
    """A thin film of cells that thins out towards its rim: a round liquid-based spot, or a long streak."""
    if chance(rng, 0.4):
        cytospin(rng, canvas, area)
        return
    mm = canvas.mm
    if chance(rng, 0.4):
        outline = loop(rng, rng.uniform(4, 9.5) * mm, 0.02)
        streak_mm = (1.5, 1.5)
    else:
        outline = loop(rng, mm, 0.2) * (rng.uniform(11, 18), 8)
        streak_mm = (7, 0.5)
    sheet, (outline,) = sheet_for([outline], mm)
    paint(sheet, outline)
    streaks = noise(rng, sheet.shape, streak_mm[0] * mm, streak_mm[1] * mm)
    cells = (noise(rng, sheet.shape, rng.uniform(0.05, 0.14) * mm) + 0.3 * streaks - rng.uniform(0, 0.7)).clip(0)
    film = rng.uniform(0.05, 0.3) * (1 + 0.35 * streaks).clip(0.3) + rng.uniform(0.3, 0.9) * cells
    fabric = source.fabric(rng, mm, (32, 32))
    colour = fabric.density.mean(axis=(0, 1)) * (0.4 / max(fabric.density.mean(), 0.01))
    whole = Section((film[..., None] * colour).astype(np.float32), np.full_like(sheet, 255), np.zeros_like(sheet))
    _lay_levels(rng, canvas, area, whole.cut_to(blur(sheet, 0.12 * mm)), 1)


def cytospin(rng: Generator, canvas: Canvas, area: Box, fewest_per_mm2: float = 25) -> None:
    """A round spot of single cells and clumps, with bare glass between them. All of the spot is specimen."""
    mm = canvas.mm
    radius = log_uniform(rng, 2.4, 7) * mm
    sheet, (outline,) = sheet_for([loop(rng, radius, 0.02)], 1.2 * mm)
    paint(sheet, outline)
    crowding = blur(sheet, rng.uniform(0.1, 0.5) * mm) / 255 * np.exp(0.35 * noise(rng, sheet.shape, radius))
    per_px = log_uniform(rng, fewest_per_mm2, 150) / mm**2
    clump_mm2 = log_uniform(rng, 6e-5, 4e-4) * rng.lognormal(0, 0.8, sheet.shape)
    cells = (rng.poisson(per_px * crowding) * clump_mm2 * mm**2).astype(np.float32)
    film = blur(cells, rng.uniform(0.012, 0.028) * mm) + log_uniform(rng, 0.001, 0.03) * crowding
    colour = rng.uniform(0.4, 1) * HAEMATOXYLIN + rng.uniform(0, 0.6) * EOSIN + rng.uniform(0, 0.5)
    rim = np.zeros_like(sheet)
    trace(rim, outline, 0.4 * mm)
    tissue = np.where(rim > 127, np.uint8(UNSURE_TISSUE), (sheet > 127) * np.uint8(TISSUE))
    spot = Section((film[..., None] * colour / colour.mean()).astype(np.float32), tissue, np.zeros_like(sheet))
    canvas.lay(spot.stamp(np.eye(3, dtype=np.float32)), somewhere(rng, area, len(sheet)))


def clots(rng: Generator, canvas: Canvas, area: Box, source: TissueSource) -> None:
    """Loose pieces of blood, or crumpled ones: dark and ragged, but specimen all the same."""
    for _ in range(rng.integers(1, 4)):
        piece = wedge(rng, canvas.mm, source, log_uniform(rng, 0.8, 4))
        inside = cv2.blur((piece.tissue == TISSUE).astype(np.float32), (2, 2))[..., None]
        lumps = (1 + 0.25 * fractal(rng, piece.tissue.shape, 0.6 * canvas.mm, 0.8)).clip(0.3)[..., None]
        dye = np.array(SPECIAL_DYES["blood"]) * rng.uniform(0.8, 1.3, 3) * rng.uniform(0.8, 2.4)
        clot = replace(piece, density=(piece.density + inside * lumps * dye).astype(np.float32))
        canvas.lay(clot.stamp(np.eye(3, dtype=np.float32)), somewhere(rng, area))


def along_the_edge(rng: Generator, canvas: Canvas, glass: Box, source: TissueSource) -> None:
    """Crumbs, and perhaps a larger piece, within a few millimetres of where the glass ends."""

    def near_an_edge() -> Array:
        place = somewhere(rng, glass)
        side = int(rng.choice(4, p=(0.15, 0.35, 0.15, 0.35)))  # in the order of a box's four numbers
        inwards = 1 if side < 2 else -1
        place[side % 2] = glass[side] + inwards * rng.uniform(0, 2.5) * canvas.mm
        return place

    count = int(rng.integers(3, 12))
    centres = [near_an_edge() for _ in range(count)]
    diameters_mm = [log_uniform(rng, 0.3, 1.6) for _ in range(count)]
    shards(rng, canvas, centres, diameters_mm, source)
    if chance(rng, 0.5):
        piece = wedge(rng, canvas.mm, source, log_uniform(rng, 2, 9))
        canvas.lay(piece.stamp(restain(rng, piece.typical_density())), near_an_edge())


def shards(
    rng: Generator, canvas: Canvas, centres: list[Array], diameters_mm: list[float], source: TissueSource
) -> None:
    """Crumbs of tissue that floated away from the rest."""
    side = int(4 * max(diameters_mm) * canvas.mm) + 12
    fabric = source.fabric(rng, canvas.mm, (side, side))
    typical = fabric.typical_density()
    stain = restain(rng, typical)
    stain *= max(1.0, 0.14 / max(typical * float(stain.sum()) / 3, 0.02))  # a crumb of fat cannot be seen
    for centre, diameter in zip(centres, diameters_mm, strict=True):
        sheet = np.zeros((side, side), np.uint8)
        paint(sheet, loop(rng, diameter * canvas.mm / 2, rng.uniform(0.05, 0.6), rng.uniform(0.5, 1)) + side / 2)
        canvas.lay(fabric.cut_to(sheet).stamp(stain), centre)


LAYOUTS: dict[str, Callable[[Generator, Canvas, Box, TissueSource], None]] = {
    "section": section,
    "biopsy": biopsy,
    "tma": tma,
    "smear": smear,
}
