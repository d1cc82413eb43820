"""Batches of a lab's own slides."""

from dataclasses import replace
from functools import cached_property

from numpy.random import Generator

from slidescout.detection import Model, find_slide, flatten
from slidescout.labelled import Labelled
from slidescout_sim.render.texture import chance
from slidescout_training.data.batches import Batches
from slidescout_training.data.dataset import Sample
from slidescout_training.data.prepared import glass_alone
from slidescout_training.evaluation.scoring import load_finder
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.recipe import Recipe
from slidescout_training.tuning.furnishing import Furnisher

_BY_THE_FINDER_CHANCE = 0.8


class LabBatches(Batches):
    """Most are flattened as the daemon will. In a new look, the finder's bare glass can be far from the masks'."""

    def __init__(self, samples: list[Sample], recipe: Recipe, overlays: OverlayAugmenter | None, rank: int) -> None:
        super().__init__(samples, recipe, overlays, rank)
        self.maker = Furnisher(samples, recipe)

    @cached_property
    def _finder(self) -> Model:
        """Each worker process loads its own."""
        return load_finder(self.recipe.finder_model, threads=1)

    def _prepared(self, rng: Generator, slide: Labelled) -> Labelled:
        if not chance(rng, _BY_THE_FINDER_CHANCE):
            return super()._prepared(rng, slide)
        bare = find_slide(self._finder, slide.image, slide.um_per_px).bare
        flat = replace(slide, image=flatten(slide.image, slide.um_per_px, bare))
        return glass_alone(flat, rng.uniform(0.5, 4))
