"""A lab's scenes with crumbs of its own tissue strewn on them: a few dozen slides hold too few to learn from."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.labelled import Labelled
from slidescout_sim.render.canvas import Canvas
from slidescout_sim.render.texture import blur, log_uniform, loop, paint
from slidescout_sim.render.tissue import RealTissue
from slidescout_training.data.dataset import Sample
from slidescout_training.data.scenes import SceneMaker
from slidescout_training.recipe import Recipe

_MOST_CRUMBS = 8
_DIAMETER_MM = (0.2, 1.5)
_FAINTEST_DENSITY = 0.1  # a paler crumb cannot be seen, and would teach the network to guess
_SOFTNESS_PX = 0.6


class CrumbStrewer(SceneMaker):
    def __init__(self, samples: list[Sample], recipe: Recipe) -> None:
        super().__init__(samples, recipe)
        self._source = RealTissue([sample.slide for sample in samples])

    def real(self, rng: Generator) -> Sample:
        sample = super().real(rng)
        return replace(sample, slide=self._strewn(rng, sample.slide))

    def _strewn(self, rng: Generator, slide: Labelled) -> Labelled:
        is_free = (slide.tissue_labels == 0) & (slide.artifacts != Artifact.NOT_GLASS)
        places = np.flatnonzero(is_free)
        canvas = Canvas.of(slide)
        side = int(2 * _DIAMETER_MM[1] * canvas.mm)
        fabric = self._source.fabric(rng, canvas.mm, (side, side))
        if not len(places) or fabric.typical_density() < _FAINTEST_DENSITY:
            return slide
        for place in rng.choice(places, rng.integers(_MOST_CRUMBS + 1)):
            radius_px = log_uniform(rng, *_DIAMETER_MM) * canvas.mm / 2
            outline = loop(rng, radius_px, wobble=rng.uniform(0.05, 0.6), squash=rng.uniform(0.5, 1))
            sheet = np.zeros((side, side), np.uint8)
            paint(sheet, outline + side / 2)
            crumb = fabric.cut_to(blur(sheet, _SOFTNESS_PX))
            y, x = divmod(int(place), is_free.shape[1])
            canvas.lay(crumb.stamp(np.eye(3, dtype=np.float32)), (x, y))
        return canvas.labelled()
