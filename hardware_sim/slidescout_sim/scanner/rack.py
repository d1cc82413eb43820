"""Seeded racks of slides. Slide `n` of a seed is always the same."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from slidescout.errors import BadSettings
from slidescout.labelled import Labelled, find_entries, read_pair
from slidescout_sim.render.camera import CameraModel
from slidescout_sim.render.slide import SlideSpec, random_specimen, render
from slidescout_sim.render.tissue import DrawnTissue, RealTissue, TissueSource

LOOKS = {
    "back-lit": CameraModel(jpeg_quality=92),
    "vignetted": CameraModel(vignette=0.3, tint=(0.96, 0.98, 1), noise=2, blur_um=20),
    "front-lit": CameraModel(exposure=0.88, vignette=0.12, shadow_um=200, glare=0.06, gamma=0.9, noise=1.5),
    "dim and yellow": CameraModel(exposure=0.62, tint=(1, 0.95, 0.8), band=0.15, noise=2.5, blur_um=25),
    "grey": CameraModel(grey=True, vignette=0.2, noise=1.5),
}


class Slide(NamedTuple):
    name: str
    specimen: str
    look: str
    barcode: str
    truth: Labelled


class Rack:
    def __init__(self, seed: int, source: TissueSource | None = None) -> None:
        self.seed, self.source = seed, source or DrawnTissue()

    def slide(self, index: int) -> Slide:
        rng = np.random.default_rng([self.seed, index])
        specimen, look, barcode = random_specimen(rng), str(rng.choice(list(LOOKS))), f"SIM{rng.integers(10**9):09}"
        truth = render(rng, SlideSpec(specimen, LOOKS[look], barcode=barcode, source=self.source))
        return Slide(f"slide-{index:04}", specimen, look, barcode, truth)


def real_tissue(folder: Path, split: str | None, category: str | None) -> RealTissue:
    """Sections from a folder of images with masks."""
    entries = [e for e in find_entries(folder) if split in (None, e.split) and category in (None, e.category)]
    if not entries:
        raise BadSettings(f"{folder} has no image of that split and category")
    return RealTissue([read_pair(entry.file, entry.um_per_px) for entry in entries])
