"""Whole pictures to train on: real slides with ordinary augmentation, and rendered ones."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.imaging import Array, dilate, rescale_labels, size_of
from slidescout.labelled import Labelled
from slidescout_sim.render.camera import CameraModel, photograph
from slidescout_sim.render.canvas import Canvas, Stamp
from slidescout_sim.render.slide import SlideSpec, random_specimen, render, soil
from slidescout_sim.render.stains import density_of, light_of, restain
from slidescout_sim.render.texture import chance, log_uniform
from slidescout_sim.render.tissue import DrawnTissue, RealTissue, Section
from slidescout_training.data.dataset import Sample
from slidescout_training.recipe import Recipe

RENDERED = "rendered"
_COUNTERSTAIN_DENSITY = (0.025, 0.09)  # of a section with a weak counterstain and nothing else


class SceneMaker:
    def __init__(self, samples: list[Sample], recipe: Recipe) -> None:
        self.samples, self.recipe = samples, recipe
        self.um_per_px = recipe.model.um_per_px or 50.0
        sizes = Counter(sample.category for sample in samples)
        weights = np.array([sizes[sample.category] ** -0.5 for sample in samples])  # rare categories come up more
        self._odds = weights / weights.sum()
        self._real_tissue = RealTissue([sample.slide for sample in samples]) if recipe.rendered_share else None

    def make(self, rng: Generator) -> Sample:
        if chance(rng, self.recipe.rendered_share):
            return self.rendered(rng)
        return self.augmented(rng, self.samples[rng.choice(len(self.samples), p=self._odds)])

    def rendered(self, rng: Generator) -> Sample:
        um_per_px = self.um_per_px * log_uniform(rng, 0.85, 1.25)
        size_mm = np.array([rng.uniform(56, 75) if chance(rng, 0.25) else rng.uniform(75, 84), rng.uniform(24.5, 30)])
        width, height = (size_mm * 1000 / um_per_px).astype(int).tolist()
        source = self._real_tissue if self._real_tissue and chance(rng, 0.87) else DrawnTissue()
        order = SlideSpec(
            random_specimen(rng), CameraModel.random(rng), (width, height), um_per_px, None, chance(rng, 0.15), source
        )
        if chance(
            rng, 0.1
        ):  # the hardest kind, which chance alone would seldom give: no colour to tell crumbs from dirt
            harsh = replace(order.look, grey=True, gamma=log_uniform(rng, 1.2, 4))
            order = replace(order, specimen="biopsy", look=harsh, filthy=True)
        return Sample(RENDERED, RENDERED, replace(render(rng, order), um_per_px=self.um_per_px))

    def augmented(self, rng: Generator, sample: Sample) -> Sample:
        restyled = chance(rng, self.recipe.restyled_share)
        zoom = log_uniform(rng, 0.6, 1.7) if restyled else log_uniform(rng, 0.8, 1.25)
        slide = replace(sample.slide.at_scale(self.um_per_px / zoom), um_per_px=self.um_per_px)
        return replace(sample, slide=self._restyled(rng, slide) if restyled else slide)

    def _restyled(self, rng: Generator, slide: Labelled) -> Labelled:
        glass = slide.glass()
        cutting = Section(density_of(slide.image, glass), slide.tissue_labels, slide.artifacts)
        through_camera, unmarked = chance(rng, 0.35), not slide.marked.any()
        if unmarked and chance(rng, 0.1 if through_camera else 0.3):
            cutting = cutting.immunostained(rng, 1000 / slide.um_per_px)
        typical = cutting.typical_density()
        stain = restain(rng, typical)
        if unmarked and not through_camera and typical > _COUNTERSTAIN_DENSITY[1] and chance(rng, 0.25):
            stain *= min(1.0, log_uniform(rng, *_COUNTERSTAIN_DENSITY) / (typical * float(stain.sum()) / 3 + 1e-3))
        stained = light_of(cv2.transform(cutting.density, stain), rng.uniform(236, 251))
        canvas = Canvas(size_of(slide.image), slide.um_per_px)
        canvas.lay(Stamp(stained, slide.tissue_labels, slide.artifacts))
        if self.recipe.rendered_share and chance(rng, 0.2):
            soil(rng, canvas, (0, 0, *size_of(slide.image)), with_pen=True)
        if self.recipe.rendered_share and chance(rng, 0.3):
            _blank_unscanned(rng, canvas)
        if through_camera:
            canvas.light = photograph(rng, canvas.light, slide.um_per_px, CameraModel.random(rng))
        return canvas.labelled()


def _blank_unscanned(rng: Generator, canvas: Canvas) -> None:
    """Overviews of scans are white or black, in blocks, wherever the scanner took no tile."""
    height, width = canvas.shape
    block = log_uniform(rng, 0.15, 3) * canvas.mm
    occupied: Array = dilate(canvas.tissue > 0, log_uniform(rng, 0.1, 1.5) * canvas.mm).astype(np.float32)
    cells = cv2.resize(
        occupied, (max(1, int(width / block)), max(1, int(height / block))), interpolation=cv2.INTER_AREA
    )
    unscanned = rescale_labels((cells == 0).view(np.uint8), (width, height)).view(bool) & (canvas.tissue == 0)
    if chance(rng, 0.2):
        canvas.cover(unscanned * np.uint8(255), np.zeros(3))
    else:
        canvas.light[unscanned], canvas.artifacts[unscanned] = 255, 0
