"""The stream of training batches. Batch `n` depends on the seed, the rank and `n` alone, so a run can resume."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from slidescout.data import ARTIFACT_KINDS, artifacts_of
from slidescout.detection import FLAT_GLASS, to_network_input
from slidescout.imaging import Array, size_of
from slidescout.labelled import Labelled
from slidescout_sim.render.texture import chance
from slidescout_training.data.dataset import Sample
from slidescout_training.data.prepared import PALE_LIGHT, flattened, glass_alone
from slidescout_training.data.scenes import SceneMaker
from slidescout_training.model import targets
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.patches.areas import MaskArea
from slidescout_training.patches.sampler import PatchSampler
from slidescout_training.patches.slides import ImageSlide
from slidescout_training.patches.sources import Source
from slidescout_training.recipe import BatchShape, Recipe

_CELL_PX = 4


class _Scene(NamedTuple):
    source: Source
    overlay_kinds: tuple[str, ...]


def _flipped(rng: Generator, planes: Array) -> Array:
    """One of the flips and turns that keep the picture's shape."""
    if planes.shape[0] == planes.shape[1] and chance(rng, 0.5):
        planes = cv2.transpose(planes)
    return cv2.flip(planes, int(rng.integers(-1, 2))) if chance(rng, 0.75) else planes


def _stacked(slide: Labelled, emphasis: Array) -> Array:
    """Six channels, so that the picture and its labels are cropped and flipped as one."""
    return cv2.merge([*cv2.split(slide.image), slide.tissue_labels, slide.artifacts, emphasis])


class Batches(Dataset[tuple[Array, Array]]):
    def __init__(self, samples: list[Sample], recipe: Recipe, overlays: OverlayAugmenter | None, rank: int = 0) -> None:
        self.recipe = recipe
        self.overlays = overlays
        self.rank = rank
        self.maker = SceneMaker(samples, recipe)
        self._held: dict[int, _Scene] = {}

    def __getitem__(self, step: int) -> tuple[Array, Array]:
        """Prepared images, and their encoded targets."""
        rng = np.random.default_rng([self.recipe.seed, self.rank, 0, step])
        odds = np.array([shape.weight for shape in self.recipe.batches])
        shape = self.recipe.batches[rng.choice(len(odds), p=odds / odds.sum())]
        examples = self._crops(rng, shape, step) if self.recipe.crop_classes else self._wholes(rng, shape, step)
        images, encoded = zip(*examples, strict=True)
        return np.stack(images), np.stack(encoded)

    def _wholes(self, rng: Generator, shape: BatchShape, step: int) -> list[tuple[Array, Array]]:
        examples = []
        samples = self.maker.samples
        for drawn in range(step * shape.count, (step + 1) * shape.count):
            rounds, place = divmod(drawn, len(samples))
            order = np.random.default_rng([self.recipe.seed, self.rank, 2, rounds]).permutation(len(samples))
            rendered = chance(rng, self.recipe.rendered_share)
            sample = self.maker.rendered(rng) if rendered else self.maker.augmented(rng, samples[order[place]])
            slide = sample.slide
            width, height = size_of(slide.image)
            if height > width:
                slide = slide.mapped(cv2.transpose)
            slide = flattened(slide).resized(shape.size_px)
            planes = _stacked(slide, np.ones_like(slide.artifacts))
            examples.append(self._example(rng, planes, slide.um_per_px, sample.overlay_kinds))
        return examples

    def _crops(self, rng: Generator, shape: BatchShape, step: int) -> list[tuple[Array, Array]]:
        oldest = int(step / self.recipe.steps_per_scene)
        numbers = range(oldest, oldest + self.recipe.scenes_held)
        self._held = {number: self._held.get(number) or self._scene(number) for number in numbers}
        # A few scenes a batch keep the sampler quick to set up.
        sources = [self._held[number].source for number in rng.choice(numbers, 2 * shape.count)]
        present = {area.label for source in sources for area in source.areas}
        wanted = self.recipe.crop_classes or {}
        weights: dict[str, float] = {name: weight for name, weight in wanted.items() if name in present and weight}
        sampler = PatchSampler(
            sources,
            shape.size_px,
            epoch_size=shape.count,
            min_score=0,
            seed=int(rng.integers(2**62)),
            weights=weights or {"anywhere": 1},
            off_centre=True,
        )
        examples = []
        for patch in sampler:
            scene = self._held[int(patch.slide)]
            examples.append(self._example(rng, patch.image, self.maker.um_per_px, scene.overlay_kinds))
        return examples

    def _example(self, rng: Generator, planes: Array, um_per_px: float, kinds: tuple[str, ...]) -> tuple[Array, Array]:
        *colours, tissue, artifacts, emphasis = cv2.split(_flipped(rng, planes))
        slide = Labelled(cv2.merge(colours), tissue, artifacts, um_per_px)
        if self.overlays:
            slide = self.overlays(slide, kinds, rng)
        misjudged = FLAT_GLASS * (1 + rng.normal(0, 0.005) + rng.normal(0, 0.002, 3))
        is_grey = not np.ptp(planes[::16, ::16, :3], axis=2).any()
        if is_grey:  # a grey camera sees overlays in grey too
            slide = replace(slide, image=cv2.transform(slide.image, np.full((3, 3), 1 / 3)))
            misjudged = np.full(3, misjudged[0])
        encoded = targets.encode(slide, emphasis, self.recipe.model.outputs, self.recipe.network.stride)
        return to_network_input(slide.image, misjudged), encoded

    def _prepared(self, rng: Generator, slide: Labelled) -> Labelled:
        return flattened(glass_alone(slide, rng.uniform(0.5, 4)), rng)

    def _scene(self, number: int) -> _Scene:
        rng = np.random.default_rng([self.recipe.seed, self.rank, 1, number])
        sample = self.maker.make(rng)
        slide = self._prepared(rng, sample.slide)
        if chance(rng, 0.25):
            slide = slide.mapped(cv2.transpose)
        emphasis = targets.emphasis(slide)
        coarse = np.s_[::_CELL_PX, ::_CELL_PX]
        tissue = slide.tissue[coarse]
        artifacts = slide.artifacts[coarse]
        masks = {
            "anywhere": np.ones_like(tissue),
            "tissue": tissue,
            "small": tissue & (emphasis[coarse] > 2),
            "pale": tissue & (cv2.blur(slide.image[coarse][..., 1], (5, 5)) > PALE_LIGHT * FLAT_GLASS),
        }
        masks |= {kind: np.isin(artifacts, artifacts_of(kind)) for kind in ARTIFACT_KINDS}
        cell = slide.image.shape[1] / tissue.shape[1], slide.image.shape[0] / tissue.shape[0]
        areas = [MaskArea(label, mask, cell) for label, mask in masks.items() if mask.any()]
        return _Scene(Source(ImageSlide(_stacked(slide, emphasis), str(number)), areas), sample.overlay_kinds)
