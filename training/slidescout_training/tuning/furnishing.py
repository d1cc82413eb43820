"""A lab's scenes, with further specimens and dirt laid on their glass.

A few dozen slides hold few crumbs and few stains. From them alone, the network would learn that in this look
whatever they lack is no tissue.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact, Box
from slidescout.imaging import Mask, dilate, size_of
from slidescout.labelled import TISSUE, UNSURE_TISSUE, Labelled
from slidescout_sim.render.canvas import Canvas, Stamp
from slidescout_sim.render.slide import SlideSpec, lay_specimen, soil
from slidescout_sim.render.specimens import somewhere
from slidescout_sim.render.texture import blur, chance, log_uniform, loop, paint
from slidescout_sim.render.tissue import RealTissue
from slidescout_training.data.dataset import Sample
from slidescout_training.data.scenes import SceneMaker
from slidescout_training.recipe import Recipe

_SPECIMEN_SHARES = {"biopsy": 0.6, "section": 0.3, "tma": 0.1}
_SPECIMEN_CHANCE = 0.75
_DIRT_CHANCE = 0.5
_MOST_CRUMBS = 8
_CRUMB_MM = (0.2, 1.5)
_SOFTNESS_PX = 0.5
_FAINTEST_LIGHT = 235  # of 255: what takes less may not show in the look, and would teach the network to guess
_FAINT_REACH_UM = 300


class Furnisher(SceneMaker):
    def __init__(self, samples: list[Sample], recipe: Recipe) -> None:
        super().__init__(samples, recipe)
        self._own_tissue = RealTissue([sample.slide for sample in samples])

    def real(self, rng: Generator) -> Sample:
        sample = super().real(rng)
        canvas = Canvas.of(sample.slide)
        canvas.lay(self._additions(rng, sample.slide))
        return replace(sample, slide=canvas.labelled())

    def _additions(self, rng: Generator, slide: Labelled) -> Stamp:
        glass = slide.artifacts != Artifact.NOT_GLASS
        x, y, width, height = cv2.boundingRect(glass.view(np.uint8))
        area = (x, y, x + width, y + height)
        added = Canvas(size_of(glass), slide.um_per_px)
        if chance(rng, _SPECIMEN_CHANCE):
            specimen = str(rng.choice(list(_SPECIMEN_SHARES), p=list(_SPECIMEN_SHARES.values())))
            lay_specimen(rng, added, area, SlideSpec(specimen))
        self._strew_crumbs(rng, added, area)
        added.tissue[_too_faint(added)] = UNSURE_TISSUE
        if chance(rng, _DIRT_CHANCE):
            soil(rng, added, area, with_pen=True)

        light = blur(added.light, _SOFTNESS_PX)
        light[~glass] = 255
        if not np.ptp(slide.image[::16, ::16], axis=2).any():  # the lab's camera is grey
            light = cv2.transform(light, np.full((3, 3), 1 / 3))
        return Stamp(light, added.tissue * glass, added.artifacts * glass)

    def _strew_crumbs(self, rng: Generator, canvas: Canvas, area: Box) -> None:
        """Of the lab's own tissue, in its own stain."""
        side = int(2 * _CRUMB_MM[1] * canvas.mm)
        fabric = self._own_tissue.fabric(rng, canvas.mm, (side, side))
        for _ in range(rng.integers(_MOST_CRUMBS + 1)):
            radius_px = log_uniform(rng, *_CRUMB_MM) * canvas.mm / 2
            outline = loop(rng, radius_px, wobble=rng.uniform(0.05, 0.6), squash=rng.uniform(0.5, 1))
            sheet = np.zeros((side, side), np.uint8)
            paint(sheet, outline + side / 2)
            canvas.lay(fabric.cut_to(sheet).stamp(np.eye(3, dtype=np.float32)), somewhere(rng, area))


def _too_faint(canvas: Canvas) -> Mask:
    is_visible = cv2.cvtColor(canvas.light, cv2.COLOR_RGB2GRAY) < _FAINTEST_LIGHT
    return np.asarray((canvas.tissue == TISSUE) & ~dilate(is_visible, _FAINT_REACH_UM / 1000 * canvas.mm))
