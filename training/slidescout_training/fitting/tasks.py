"""The two things that a run can teach: to see tissue and artifacts, or to find the slide."""

from typing import Protocol

from torch import Tensor
from torch.utils.data import Dataset

from slidescout.imaging import Array
from slidescout_training.data.batches import Batches
from slidescout_training.data.dataset import Sample
from slidescout_training.finder import batches as finder_batches
from slidescout_training.finder.validation import FinderValidation
from slidescout_training.fitting.judgement import Validation
from slidescout_training.fitting.validation import TissueValidation
from slidescout_training.model import targets
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.overlays.bank import OverlayBank
from slidescout_training.recipe import Recipe


class Task(Protocol):
    def batches(self, samples: list[Sample], rank: int) -> Dataset[tuple[Array, Array]]: ...

    def validation(self, samples: list[Sample]) -> Validation: ...

    def loss(self, logits: Tensor, encoded: Tensor) -> Tensor: ...


class _SeeTissue:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def batches(self, samples: list[Sample], rank: int) -> Batches:
        return Batches(samples, self._recipe, self._overlays(samples), rank)

    def validation(self, samples: list[Sample]) -> TissueValidation:
        return TissueValidation(samples, self._recipe, self._overlays(samples))

    def loss(self, logits: Tensor, encoded: Tensor) -> Tensor:
        return targets.loss(logits, encoded, self._recipe.model.outputs)

    def _overlays(self, samples: list[Sample]) -> OverlayAugmenter | None:
        recipe = self._recipe
        if not recipe.overlays:
            return None
        bank = OverlayBank.build((sample.slide for sample in samples), recipe.drawn_overlays, seed=recipe.seed)
        return OverlayAugmenter(bank, recipe.overlays)


class _FindSlides:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe

    def batches(self, samples: list[Sample], rank: int) -> finder_batches.FinderBatches:
        return finder_batches.FinderBatches(samples, self._recipe, rank)

    def validation(self, samples: list[Sample]) -> FinderValidation:
        return FinderValidation(samples, self._recipe)

    def loss(self, logits: Tensor, encoded: Tensor) -> Tensor:
        return finder_batches.loss(logits, encoded, self._recipe.model.outputs)


def task_for(recipe: Recipe) -> Task:
    return _FindSlides(recipe) if recipe.model.finds_slides else _SeeTissue(recipe)
