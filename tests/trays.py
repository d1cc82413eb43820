"""A drawn holder with three slots: a slide, none, and another patient's slide."""

from functools import cache

import cv2
import numpy as np

from drawn import CAMERA
from slidescout_sim.render.camera import photograph
from slidescout_sim.render.canvas import Canvas
from slidescout_sim.render.coverslip import coverslip
from slidescout_sim.render.label import label

UM_PER_PX = 50
MM = 20
SLOT_SIZE = (79 * MM, 29 * MM)
SLIDE_BOX = (2 * MM, 2 * MM, 77 * MM, 27 * MM)
CODES = {"A": "CASE-1", "B": None, "C": "CASE-3"}
TISSUE_PX = {"A": (800, 290), "C": (1200, 1400)}
TISSUE_RADIUS_PX = 70
HOLDER = {"slots": [{"name": name, "box_px": [0, 580 * row, 1580, 580 * (row + 1)]} for row, name in enumerate(CODES)]}
SETTINGS = {"um_per_px": UM_PER_PX, "holder": HOLDER}


def slot_picture(code):
    """An opening in a dark holder. If there is a code, a labelled and covered slide with no tissue lies in it."""
    canvas = Canvas(SLOT_SIZE, UM_PER_PX, 255)
    if code:
        rng = np.random.default_rng(3)
        coverslip(rng, canvas, (25 * MM, 3 * MM, 74 * MM, 26 * MM))
        label(rng, canvas, (2 * MM, 2 * MM, 22 * MM, 27 * MM), code)
    x0, y0, x1, y1 = SLIDE_BOX
    light = np.full_like(canvas.light, 30)
    light[y0:y1, x0:x1] = canvas.light[y0:y1, x0:x1]
    return light


@cache
def tray_picture(with_tissue=True):
    light = np.vstack([slot_picture(code) for code in CODES.values()])
    if with_tissue:
        section = np.zeros(light.shape[:2], np.uint8)
        for centre in TISSUE_PX.values():
            cv2.circle(section, centre, TISSUE_RADIUS_PX, 1, cv2.FILLED)
        grain = np.random.default_rng(0).integers(-30, 30, (np.count_nonzero(section), 1))
        light[section > 0] = grain + np.array([190, 110, 180])
    return photograph(np.random.default_rng(0), light, UM_PER_PX, CAMERA)
