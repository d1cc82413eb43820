"""What a run can teach: to see tissue and artifacts, to see them in a new look too, or to find the slide."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from slidescout.detection import Detector
from slidescout.errors import BadSettings
from slidescout.imaging import Array
from slidescout_training.data.batches import Batches
from slidescout_training.data.dataset import Sample, Splits
from slidescout_training.data.scenes import SceneMaker
from slidescout_training.evaluation.rendered import rendered_slides
from slidescout_training.evaluation.scoring import load_finder
from slidescout_training.finder import batches as finder_batches
from slidescout_training.finder.validation import FinderValidation
from slidescout_training.fitting.judgement import TorchNetwork, Validation
from slidescout_training.fitting.optimiser import reduced_precision
from slidescout_training.fitting.run_folder import START, finest_um_per_px, load_samples
from slidescout_training.fitting.validation import TissueValidation
from slidescout_training.model import checkpoint, targets
from slidescout_training.model.checkpoint import Checkpoint
from slidescout_training.overlays.artifact_slides import cut_from_folder
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.overlays.bank import Overlay, OverlayBank
from slidescout_training.recipe import Recipe
from slidescout_training.tuning.completion import completed
from slidescout_training.tuning.lab_batches import LabBatches
from slidescout_training.tuning.rehearsal import WithRehearsal, imitation_loss, is_rehearsal

_RENDERED_FOR_EACH_IMAGE = 8  # in validation, at a rendered share of 1
_MOST_RENDERED = 150


class Batch(NamedTuple):
    step: int
    images: Tensor
    encoded: Tensor


class Task(Protocol):
    def batches(self, rank: int) -> Dataset[tuple[Array, Array]]: ...

    def validation(self) -> Validation: ...

    def loss(self, logits: Tensor, batch: Batch) -> Tensor: ...


class _SeeTissue:
    def __init__(self, recipe: Recipe, splits: Splits) -> None:
        self._recipe = recipe
        self._splits = splits

    def batches(self, rank: int) -> Dataset[tuple[Array, Array]]:
        samples = load_samples(self._splits.train, self._recipe)
        return Batches(samples, self._recipe, self._training_overlays(samples), rank)

    def validation(self) -> TissueValidation:
        """The held-out slides, with overlays as in training, and slides rendered from their tissue."""
        recipe = self._recipe
        samples = load_samples(self._splits.validation, recipe)
        if recipe.compares:
            return TissueValidation([*samples, *rendered_slides(recipe.compare_on)], recipe)
        rng = np.random.default_rng(0)
        maker = SceneMaker(samples, recipe)
        if overlays := self._overlays(samples):
            samples = [replace(one, slide=overlays(one.slide, one.overlay_kinds, rng)) for one in samples]
        count = min(_MOST_RENDERED, round(_RENDERED_FOR_EACH_IMAGE * len(samples) * recipe.rendered_share))
        rendered = [maker.rendered(rng) for _ in range(count)]
        return TissueValidation(samples + rendered, recipe)

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        return targets.loss(logits, batch.encoded, self._recipe.model.outputs)

    def _training_overlays(self, samples: Sequence[Sample]) -> OverlayAugmenter | None:
        overlays = self._overlays(samples)
        if overlays and not overlays.bank.by_kind:
            raise BadSettings(
                "there are no overlays to lay, since no training slide has an artifact marked on bare glass: "
                "give artifact_slides or drawn_overlays, or set 'overlays: null'"
            )
        return overlays

    def _overlays(self, samples: Sequence[Sample]) -> OverlayAugmenter | None:
        recipe = self._recipe
        if not recipe.overlays:
            return None
        bank = OverlayBank.build((sample.slide for sample in samples), recipe.drawn_overlays, seed=recipe.seed)
        bank.add(self._from_artifact_slides)
        return OverlayAugmenter(bank, recipe.overlays)

    @cached_property
    def _from_artifact_slides(self) -> list[Overlay]:
        recipe = self._recipe
        if not recipe.artifact_slides:
            return []
        held_out = [entry.file for entry in self._splits.held_out]
        return cut_from_folder(recipe.artifact_slides, recipe.um_per_px, finest_um_per_px(recipe), held_out)


class _LearnALook(_SeeTissue):
    @cached_property
    def _start(self) -> Checkpoint:
        return checkpoint.load(self._recipe.out / START)

    def batches(self, rank: int) -> WithRehearsal:
        recipe = self._recipe
        samples = load_samples(self._splits.train, recipe)
        overlays = self._training_overlays(samples)
        start = Detector(TorchNetwork(self._start.net, self._start.info), load_finder(recipe.finder_model))
        own = LabBatches(completed(samples, start), recipe, overlays, rank)
        return WithRehearsal(own, recipe, overlays, rank)

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        if not is_rehearsal(batch.step, self._recipe.rehearsal_share):
            return super().loss(logits, batch)
        with torch.no_grad(), reduced_precision(logits.device):
            taught = self._start.net.to(logits.device)(batch.images)
        return imitation_loss(logits, taught, batch.encoded, self._recipe.model.outputs)


class _FindSlides:
    def __init__(self, recipe: Recipe, splits: Splits) -> None:
        self._recipe = recipe
        self._splits = splits

    def batches(self, rank: int) -> finder_batches.FinderBatches:
        return finder_batches.FinderBatches(load_samples(self._splits.train, self._recipe), self._recipe, rank)

    def validation(self) -> FinderValidation:
        return FinderValidation(load_samples(self._splits.validation, self._recipe), self._recipe)

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        return finder_batches.loss(logits, batch.encoded, self._recipe.model.outputs)


def task_for(recipe: Recipe, splits: Splits) -> Task:
    if recipe.model.finds_slides:
        return _FindSlides(recipe, splits)
    return _LearnALook(recipe, splits) if recipe.rehearses else _SeeTissue(recipe, splits)
