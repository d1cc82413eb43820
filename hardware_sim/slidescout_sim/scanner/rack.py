"""Seeded racks of slides. Slide `n` of a seed is always the same."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.errors import BadSettings
from slidescout.imaging import Rgb
from slidescout.labelled import Labelled, find_entries, read_pair
from slidescout_sim.render.camera import CameraModel
from slidescout_sim.render.slide import SlideSpec, draw_slide, random_specimen, take_picture
from slidescout_sim.render.tissue import DrawnTissue, RealTissue, TissueSource

LOOKS = {
    "back-lit": CameraModel(jpeg_quality=92),
    "vignetted": CameraModel(vignette=0.3, tint=(0.96, 0.98, 1), noise=2, blur_um=20),
    "front-lit": CameraModel(exposure=0.88, vignette=0.12, shadow_um=200, glare=0.06, gamma=0.9, noise=1.5),
    "dim and yellow": CameraModel(exposure=0.62, tint=(1, 0.95, 0.8), band=0.15, noise=2.5, blur_um=25),
    "grey": CameraModel(grey=True, vignette=0.2, noise=1.5),
}

# The demo's tray: each slide's specimen, and whether it is a hard one.
_DEMO_TRAY = (("section", False), ("biopsy", False), ("tma", False), ("section", True))
DEMO_SLOTS = len(_DEMO_TRAY)
_SOILING = (Artifact.PEN, Artifact.BUBBLE, Artifact.DIRT)
_MOST_SOILED_SHARE = 0.002  # of an ordinary slide's picture: dust, and a small bubble


class Slide(NamedTuple):
    name: str
    specimen: str
    look: str
    barcode: str
    truth: Labelled
    light: Rgb | None = None
    """What passes through it, before the preview camera has added its own faults."""


class Rack:
    def __init__(self, seed: int, source: TissueSource | None = None) -> None:
        self.seed = seed
        self.source = source or DrawnTissue()

    def slide(self, index: int, look: str | None = None) -> Slide:
        """`look` names the camera, which is otherwise left to chance."""
        rng = np.random.default_rng([self.seed, index])
        specimen = random_specimen(rng)
        by_chance = str(rng.choice(list(LOOKS)))
        return self._draw(rng, index, specimen, look or by_chance)

    def _draw(self, rng: Generator, index: int, specimen: str, look: str, filthy: bool = False) -> Slide:
        barcode = f"SIM{rng.integers(10**9):09}"
        spec = SlideSpec(specimen, LOOKS[look], barcode=barcode, source=self.source, filthy=filthy)
        canvas = draw_slide(rng, spec)
        light = canvas.light.copy()
        take_picture(rng, canvas, spec)
        truth = replace(canvas.labelled(), um_per_px=spec.um_per_px)
        return Slide(f"slide-{index:04}", specimen, look, barcode, truth, light)


class DemoRack(Rack):
    """A lab's ordinary trays, each with one filthy slide. It is for showing, and too kind to measure on."""

    def slide(self, index: int, look: str | None = None) -> Slide:
        rng = np.random.default_rng([self.seed, index])
        specimen, is_hard = _DEMO_TRAY[index % DEMO_SLOTS]
        while True:
            slide = self._draw(rng, index, specimen, look or "back-lit", filthy=is_hard)
            if is_hard or np.isin(slide.truth.artifacts, _SOILING).mean() <= _MOST_SOILED_SHARE:
                return slide


def real_tissue(folder: Path, split: str | None, category: str | None) -> RealTissue:
    """Sections from a folder of images with masks."""
    entries = [e for e in find_entries(folder) if split in (None, e.split) and category in (None, e.category)]
    if not entries:
        raise BadSettings(f"{folder} has no image of that split and category")
    return RealTissue([read_pair(entry.file, entry.um_per_px) for entry in entries])
