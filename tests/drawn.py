"""Whole slides for the tests of detection, with their truth."""

from dataclasses import replace

import numpy as np

from slidescout_sim.render import marks
from slidescout_sim.render.camera import CameraModel, photograph
from slidescout_sim.render.canvas import Canvas
from slidescout_sim.render.coverslip import coverslip
from slidescout_sim.render.holder import holder
from slidescout_sim.render.label import label
from slidescout_sim.render.tissue import DrawnTissue

UM_PER_PX = 40
MM = 1000 / UM_PER_PX
BARCODE = "CASE-2701"
CAMERA = CameraModel(exposure=0.92, vignette=0.1)


def ordinary_slide(seed, with_tissue=True, glass=255, um_per_px=UM_PER_PX, frame_mm=(77, 27)):
    """A canvas: a labelled, covered and slightly dusty slide in its holder, before any camera sees it."""
    rng = np.random.default_rng(seed)
    mm = 1000 / um_per_px
    canvas = Canvas((round(frame_mm[0] * mm), round(frame_mm[1] * mm)), um_per_px, glass)
    corner_mm = np.subtract(frame_mm, (75, 25)) / 2

    def on_slide(*places_mm):
        return tuple(((np.reshape(places_mm, (-1, 2)) + corner_mm) * mm).ravel())

    if with_tissue:
        section = DrawnTissue(fat=0).section(rng, mm, 14)
        canvas.lay(section.stamp(np.eye(3, dtype=np.float32)), on_slide(47, 12.5))
    coverslip(rng, canvas, on_slide(23, 1, 72, 24))
    canvas.lay(marks.dust(rng, mm, canvas.shape, 2))
    holder(rng, canvas, on_slide(0, 0, 75, 25))
    label(rng, canvas, on_slide(0, 0, 20, 25), BARCODE)
    return canvas


def photographed(canvas, camera=CAMERA):
    truth = canvas.labelled()
    image = photograph(np.random.default_rng(0), canvas.light, truth.um_per_px, camera)
    return replace(truth, image=image, um_per_px=round(truth.um_per_px, 6))
