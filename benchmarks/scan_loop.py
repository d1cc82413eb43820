"""What the scan loop adds to each tile, with hardware that takes no time: python benchmarks/scan_loop.py"""

import tempfile
import time

import cv2
import numpy as np
from common import show

from slidescout import Config, Planner
from slidescout.scanning import scan_slide, scan_tray
from slidescout_sim.render.slide import SlideSpec, render

SECTION_SEED = 3
CAMERAS_PX = {"1.4 MP": (1200, 1200), "5 MP": (2240, 2240)}
WRITTEN_FIELD_UM = 2400  # so that few tiles are written


class InstantMicroscope:
    def __init__(self, preview, size_px):
        self._preview = preview
        self._at_um = (0.0, 0.0)
        rng = np.random.default_rng(0)
        width, height = size_px
        cells = cv2.resize(rng.normal(170, 25, (height // 12 + 1, width // 12 + 1, 3)), size_px)
        self._image = (cells + rng.normal(0, 2, cells.shape)).clip(0, 255).astype(np.uint8)
        self._blanks_left = 2

    def take_preview(self):
        return self._preview

    def position_um(self):
        return self._at_um

    def move_to(self, x_um, y_um):
        self._at_um = (x_um, y_um)

    def focus_to(self, z_um):
        pass

    def autofocus(self):
        return 0.002 * self._at_um[0]

    def take_image(self):
        """The first images are of blank fields."""
        self._blanks_left -= 1
        return self._image if self._blanks_left < 0 else np.full_like(self._image, 235)


class Discarding:
    def has(self, tile):
        return False

    def start(self, surface, blank):
        pass

    def put(self, tile, image):
        pass


def planner_for(slide, field_um):
    height, width = slide.image.shape[:2]
    calibration = {"px_to_um": (slide.um_per_px * np.eye(2, 3)).tolist(), "image_size": (width, height)}
    scanner = {"field_um": (field_um, field_um), "z_travel_um": (-300, 300), "keep_out_um": [(0, 0, 15_000, 25_000)]}
    return Planner(Config.load(calibration=calibration, scanner=scanner))


def show_per_tile(name, scan):
    start = time.perf_counter()
    cpu_start = time.process_time()
    tiles = scan().tiles_taken
    show(f"{name}, over {tiles} tiles", 1000 * (time.perf_counter() - start) / tiles)
    show(f"{name}, in CPU time", 1000 * (time.process_time() - cpu_start) / tiles)


def time_unwritten(name, slide, size_px):
    planner = planner_for(slide, 800)
    plan = planner.plan(slide.image)
    microscope = InstantMicroscope(slide.image, size_px)
    show_per_tile(name, lambda: scan_slide(microscope, plan, planner.config, Discarding()))


def time_written(name, slide, size_px):
    planner = planner_for(slide, WRITTEN_FIELD_UM)
    microscope = InstantMicroscope(slide.image, size_px)
    with tempfile.TemporaryDirectory() as out:
        show_per_tile(name, lambda: next(scan_tray(microscope, planner, out)))


def main():
    slide = render(np.random.default_rng(SECTION_SEED), SlideSpec("section"))
    time_unwritten("A tile's focus, limits and route", slide, (32, 32))
    for camera, size_px in CAMERAS_PX.items():
        time_unwritten(f"A {camera} tile, corrected and checked for focus", slide, size_px)
        time_written(f"A {camera} tile, also compressed and written", slide, size_px)


if __name__ == "__main__":
    main()
