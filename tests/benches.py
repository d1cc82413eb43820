"""A simulated scanner with small, plain slides of 50 x 25 mm, and a planner that is told their masks."""

import cv2
import numpy as np

from helpers import ToldDetector, discs
from slidescout import Config, Planner
from slidescout.data import Artifact
from slidescout.labelled import TISSUE, Labelled
from slidescout_sim.scanner.microscope import SimulatedMicroscope
from slidescout_sim.scanner.optics import Mounted
from slidescout_sim.scanner.preview_lens import PreviewLens
from slidescout_sim.scanner.tray import Tray
from slidescout_sim.scoring.scan import carry_out
from slidescout_sim.scoring.true_masks import TrueDetector

UM_PER_PX = 100
SLIDE_PX = (500, 250)
BIOPSY = discs((200, 125, 16))
NOTHING = discs()


def drawn_slide(tissue=BIOPSY, pen=NOTHING):
    picture = np.full((*tissue.shape, 3), 230, np.uint8)
    picture[tissue] = 120
    picture[pen] = 60
    return Labelled(picture, tissue * np.uint8(TISSUE), pen * np.uint8(Artifact.PEN), UM_PER_PX)


class Bench:
    """Several slides lie in slots A, B and so on. The planner takes each for `told`, or else for the first."""

    def __init__(self, *slides, told=None, seed=0, scanner=None, **settings):
        slides = slides or [drawn_slide()]
        width, height = SLIDE_PX
        size_px = (width, height * len(slides))
        lens = PreviewLens(size_px, UM_PER_PX, 0, np.diag([UM_PER_PX, UM_PER_PX, 1.0]), np.eye(2, 3))
        rng = np.random.default_rng(seed)
        corners_px = [np.array([0, height * slot]) for slot in range(len(slides))]
        mounted = [Mounted(rng, slide, slide.image, lens, at) for slide, at in zip(slides, corners_px, strict=True)]
        self.tray = Tray([], mounted, cv2.vconcat([slide.image for slide in slides]))
        self.slide = mounted[0]

        settings.setdefault("calibration", {"px_to_um": UM_PER_PX * np.eye(2, 3), "image_size": size_px})
        if len(slides) > 1:
            boxes_px = [(0, top, width, top + height) for _, top in corners_px]
            slots = [{"name": name, "box_px": box} for name, box in zip("ABCD", boxes_px, strict=False)]
            settings["holder"] = {"slots": slots}
        self.config = Config(scanner={"z_travel_um": (-300, 300), **(scanner or {})}, **settings)
        told = told or slides[0]
        self.planner = Planner(self.config, TrueDetector(ToldDetector, told, told.image))

    def microscope(self, kind=SimulatedMicroscope, **options):
        return kind(np.random.default_rng(0), self.tray, self.config.scanner, **options)

    def plan(self, **options):
        return self.planner.plan(self.tray.preview, **options)

    def scan(self, plan=None, fit=None):
        return carry_out(self.microscope(), self.slide, plan or self.plan(), self.config, fit)


class Recording(SimulatedMicroscope):
    """Notes each place that the stage is sent to, with the focus drive's height on the way there."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.moves = []
        self.heights_um = []

    def move_to(self, x_um, y_um):
        self.moves.append((x_um, y_um, self._z_um))
        super().move_to(x_um, y_um)

    def focus_to(self, z_um):
        self.heights_um.append(z_um)
        super().focus_to(z_um)


class Images(dict):
    """A store that keeps each tile's image."""

    def has(self, tile):
        return tile in self

    def start(self, surface, blank):
        self.blank = blank

    def put(self, tile, image):
        self[tile] = image.pixels
