"""Whole-slide files of a drawn slide, whose scans lack what a test chooses."""

from functools import cache

import cv2
import numpy as np

from drawn import ordinary_slide, photographed
from slidescout.imaging import dilate, pieces_of, rescale, scaled_size
from slidescout_sim.archive.writer import WRITERS, Scan
from slidescout_sim.render.camera import CameraModel, photograph
from slidescout_sim.render.tissue import DrawnTissue

UM_PER_PX = 40
MACRO_UM_PER_PX = 60
PX_MM2 = (UM_PER_PX / 1000) ** 2
PLACES_MM = ((35, 13), (49, 14), (63, 13))


class DrawnSlide:
    """Three plainly stained sections in a row. With one seed for all, they are alike to the last pixel."""

    def __init__(self, seeds):
        canvas = ordinary_slide(0, with_tissue=False, um_per_px=UM_PER_PX)
        self.sections = []
        for seed, place_mm in zip(seeds, PLACES_MM, strict=True):
            before = canvas.tissue > 0
            stamp = DrawnTissue(fat=0).section(np.random.default_rng(seed), canvas.mm, 7).stamp(np.eye(3, dtype="f"))
            canvas.lay(stamp, np.multiply(place_mm, canvas.mm))
            self.sections.append((canvas.tissue > 0) & ~before)
        self.tissue = canvas.tissue > 0
        self.macro = rescale(photographed(canvas).image, scaled_size(canvas.light, UM_PER_PX / MACRO_UM_PER_PX))
        self.scan = photograph(np.random.default_rng(1), canvas.light, UM_PER_PX, CameraModel(noise=0.5))

    def write(self, path, scanned=None, macro=None, scan=None):
        """The suffix chooses the maker. Unless given, the scan is of a box round all the tissue."""
        scanned = box_round(self.tissue) if scanned is None else scanned
        path.parent.mkdir(parents=True, exist_ok=True)
        rgb = self.scan if scan is None else scan
        WRITERS[path.suffix](path, Scan(rgb, scanned, UM_PER_PX), self.macro if macro is None else macro)
        return path

    def skipping(self, index):
        """The usual box, less the tiles over one section."""
        return box_round(self.tissue) & ~box_round(self.sections[index])


@cache
def drawn_slide(seeds=(1, 2, 3)):
    return DrawnSlide(seeds)


def box_round(mask, margin_px=15):
    x, y, width, height = cv2.boundingRect(dilate(mask, margin_px).view(np.uint8))
    box = np.zeros_like(mask)
    box[y : y + height, x : x + width] = True
    return box


def area_mm2(mask):
    return pieces_of(mask).areas.sum() * PX_MM2
