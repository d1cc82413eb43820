"""The fixed set of whole pictures that a run is judged on after each epoch."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import nn

from slidescout.detection import ModelInfo, pad, to_model_scale, to_network_input
from slidescout.imaging import Array, glass_colour, size_of
from slidescout.labelled import Labelled
from slidescout_training.data.dataset import Sample
from slidescout_training.data.scenes import SceneMaker
from slidescout_training.evaluation.metrics import score
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.recipe import Recipe


class Judged(NamedTuple):
    sample: Sample
    found: Array
    iou: float


def validation_set(samples: list[Sample], recipe: Recipe, overlays: OverlayAugmenter | None) -> list[Sample]:
    """The held-out slides, with overlays as in training, and slides rendered from their tissue."""
    rng, maker = np.random.default_rng(0), SceneMaker(samples, recipe)
    real = [replace(s, slide=overlays(s.slide, s.overlay_kinds, rng)) if overlays else s for s in samples]
    count = min(60, round(len(samples) * recipe.rendered_share / max(1 - recipe.rendered_share, 0.1)))
    chosen = [*real, *(maker.rendered(rng) for _ in range(count))]
    return [replace(s, slide=_at_model_scale(s.slide, recipe.model)) for s in chosen]


def _at_model_scale(slide: Labelled, info: ModelInfo) -> Labelled:
    return slide.resized(size_of(to_model_scale(slide.image, slide.um_per_px, info)))


def network_input(slide: Labelled, info: ModelInfo) -> Array:
    """Of a slide that is at the model's scale."""
    return pad(to_network_input(slide.image, glass_colour(slide.image)), info.multiple)[None]


@torch.no_grad()
def judge(net: nn.Module, samples: list[Sample], info: ModelInfo) -> list[Judged]:
    net.eval()
    device, judged = next(net.parameters()).device, []
    for sample in samples:
        image, (height, width) = network_input(sample.slide, info), sample.slide.tissue_labels.shape
        tissue = net(torch.from_numpy(image).to(device))[0, info.outputs.index("tissue")].sigmoid().cpu().numpy()
        found = cv2.resize(tissue, size_of(image[0]))[:height, :width] > info.thresholds.mask
        judged.append(Judged(sample, found, score(found, sample.slide).iou))
    return judged
