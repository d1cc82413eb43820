"""Slides of the kinds that tissue detectors are known to fail on. Each is drawn from a source of tissue."""

from dataclasses import replace

import cv2
import numpy as np

from helpers import cells_um, lost_pieces, tiles_of
from slidescout_sim.render import marks, specimens
from slidescout_sim.render.camera import CameraModel, photograph
from slidescout_sim.render.canvas import Canvas
from slidescout_sim.render.label import label
from slidescout_sim.render.stains import DAB, HAEMATOXYLIN
from slidescout_sim.render.texture import loop, paint, trace
from slidescout_sim.render.tissue import DrawnTissue

UM_PER_PX, SIZE = 25, (3000, 1000)
MM = 1000 / UM_PER_PX
SPARE_TILES = 8  # for the odd speck of dust, which weighs heavily beside a small sample
MIDDLE = np.array([1850.0, 500])


def dyed(cutting, density, colour=None):
    """A stamp of the cutting at a typical optical density, in its own colours or in one dye."""
    matrix = np.eye(3) if colour is None else np.outer(colour / colour.mean(), np.full(3, 1 / 3))
    return cutting.stamp(np.float32(matrix * density / cutting.typical_density()))


def weak_immunostain(rng, canvas, source):
    canvas.lay(dyed(source.section(rng, MM, 16), 0.06, HAEMATOXYLIN * (1, 0.75, 1)), MIDDLE)


def pale_beside_dark_brown(rng, canvas, source):
    canvas.lay(dyed(source.section(rng, MM, 13), 1.3, DAB), MIDDLE - (350, 0))
    canvas.lay(dyed(source.section(rng, MM, 13), 0.07), MIDDLE + np.array([350, 0]))


def faded_with_pen(rng, canvas, source):
    canvas.lay(dyed(source.section(rng, MM, 17), 0.07), MIDDLE)
    canvas.lay(marks.pen_ring(rng, MM, 6), MIDDLE)


def small_beside_a_large_control(rng, canvas, source):
    canvas.lay(dyed(source.section(rng, MM, 19), 0.6), MIDDLE - (250, 0))
    canvas.lay(dyed(source.section(rng, MM, 2), 0.15), MIDDLE + np.array([600, 0]))


def partly_black_background(rng, canvas, source):
    canvas.lay(dyed(source.section(rng, MM, 15), 0.35), MIDDLE)
    x, y, width, height = cv2.boundingRect(canvas.tissue)
    black = np.full(canvas.shape, 255, np.uint8)
    black[max(0, y - 15) : y + height + 200, x - 15 : x + width + 400] = 0
    canvas.cover(black, np.zeros(3))


def yellowed_microarray(rng, canvas, source):
    specimens.tma(rng, canvas, (1100, 80, 2700, 920), source)
    return CameraModel(tint=(1, 0.92, 0.68), vignette=0.15)


def tissue_like_a_bubble(rng, canvas, source):
    sheet = np.zeros((400, 400), np.uint8)
    trace(sheet, loop(rng, 3.5 * MM, 0.05) + 200, 0.45 * MM)
    canvas.lay(dyed(source.fabric(rng, MM, sheet.shape).cut_to(sheet), 0.45), MIDDLE)


def tissue_like_dirt(rng, canvas, source):
    sheet = np.zeros((600, 600), np.uint8)
    for centre in rng.uniform(50, 550, (18, 2)):
        paint(sheet, loop(rng, rng.uniform(0.15, 0.45) * MM, 0.7, 0.7) + centre)
    canvas.lay(dyed(source.fabric(rng, MM, sheet.shape).cut_to(sheet), 0.7, DAB + HAEMATOXYLIN / 2), MIDDLE)


def dark_core_like_a_pen_stroke(rng, canvas, source):
    canvas.lay(dyed(specimens.needle_cores(rng, MM, source, 1), 1.2, HAEMATOXYLIN), MIDDLE)


def large_bubble_beside_a_small_sample(rng, canvas, source):
    canvas.lay(dyed(source.section(rng, MM, 4), 0.35), MIDDLE - (400, 0))
    canvas.lay(marks.bubble(rng, MM, 6, rimless=0), MIDDLE)


def shard_far_from_the_rest(rng, canvas, source):
    canvas.lay(dyed(source.section(rng, MM, 14), 0.4), MIDDLE - (400, 0))
    sheet = np.zeros((40, 40), np.uint8)
    paint(sheet, loop(rng, 0.15 * MM, 0.1) + 20)
    canvas.lay(dyed(source.fabric(rng, MM, sheet.shape).cut_to(sheet), 0.4), (2750, 800))


def tissue_at_the_edge(rng, canvas, source):
    canvas.lay(dyed(source.section(rng, MM, 12), 0.35), (1600, 60))
    canvas.lay(dyed(source.section(rng, MM, 8), 0.35), (2960, 600))


def nearly_all_fat(rng, canvas, source):
    canvas.lay(DrawnTissue(fat=0.95).section(rng, MM, 18).stamp(np.eye(3, dtype=np.float32)), MIDDLE)


def all_tissue(rng, canvas, source):
    canvas.lay(dyed(source.fabric(rng, MM, canvas.shape), 0.4))


KINDS = [
    weak_immunostain,
    pale_beside_dark_brown,
    faded_with_pen,
    small_beside_a_large_control,
    partly_black_background,
    yellowed_microarray,
    tissue_like_a_bubble,
    tissue_like_dirt,
    dark_core_like_a_pen_stroke,
    large_bubble_beside_a_small_sample,
    shard_far_from_the_rest,
    tissue_at_the_edge,
    nearly_all_fat,
    all_tissue,
]


def draw(kind, source, seed):
    rng, canvas = np.random.default_rng(seed), Canvas((700, 500) if kind is all_tissue else SIZE, UM_PER_PX)
    look = kind(rng, canvas, source) or CameraModel(vignette=0.08)
    if kind is not all_tissue:
        canvas.lay(marks.dust(rng, MM, canvas.shape, 2))
        label(rng, canvas, (0, 0, 20 * MM, 25 * MM), None)
    return replace(canvas.labelled(), image=photograph(rng, canvas.light, UM_PER_PX, look))


def tiles_needed(slide, plan):
    return len(np.unique(np.floor(cells_um(slide.tissue_labels > 0, plan) / 720) @ (1, 1j)))


def check(planner, slide):
    """No piece is lost, and the plan is narrow. A review excuses a wider scan, but not any scan."""
    plan = planner.plan(slide.image, slide.um_per_px)
    most = {"ok": 1.5, "review": 2.5}[plan.verdict] * tiles_needed(slide, plan) + SPARE_TILES
    assert lost_pieces(slide.tissue, plan) == 0
    assert len(tiles_of(plan)) <= most


def check_turned_and_mirrored(planner, slide):
    """Nothing turns the picture back, so this is the networks' own spread."""
    counts = []
    for turns in range(8):
        moved = slide.mapped(lambda plane, turns=turns: np.rot90(plane[::-1] if turns > 3 else plane, turns))
        plan = planner.plan(moved.image, slide.um_per_px)
        assert lost_pieces(moved.tissue, plan) == 0
        counts.append(len(tiles_of(plan)))
    assert max(counts) <= 1.2 * min(counts) + SPARE_TILES, counts
