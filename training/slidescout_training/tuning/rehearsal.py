"""Keep what the starting model knew. A lab has none of its training images, so it teaches on rendered slides.

Its own answers are the targets, and not the slides' truth: drawn tissue is too tame to learn real tissue from.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import Dataset

from slidescout.detection import Output
from slidescout.imaging import Array
from slidescout_sim.render.canvas import Canvas
from slidescout_sim.render.slide import SlideSpec, lay_specimen
from slidescout_training.data.batches import Batches
from slidescout_training.data.dataset import Sample
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.recipe import Recipe, preset

_OVERVIEWS = 40
_OVERVIEW_SPECIMENS = ("section", "biopsy", "section", "tma", "section", "biopsy", "section", "smear")
_OVERVIEW_SIZE_PX = (800, 600)
_OVERVIEW_UM_PER_PX = 40
_OVERVIEW_GLASS = 245
_SCENE_SETTINGS = {"rendered_share", "restyled_share"}

_HALF_COVERED = 127
_EMPHASIS_UNIT = 16
_LEAST_TISSUE_LOGIT = -1.5  # what the teacher only just scans is given room to spare
_SUREST_LOGIT = 7.0  # 8-bit scores tell nothing apart beyond it
_LOGIT_WEIGHT = 0.05
_ARTIFACT_WEIGHT = 0.4
_FORGETTING_WEIGHT = 3.0  # to see less tissue than the teacher is worse than to see more


def is_rehearsal(step: int, share: float) -> bool:
    """Such steps are spread evenly."""
    return int((step + 1) * share) > int(step * share)


class WithRehearsal(Dataset[tuple[Array, Array]]):
    """The lab's batches, in turn with rendered ones as varied as those that the shipped model learnt from."""

    def __init__(self, own: Batches, recipe: Recipe, overlays: OverlayAugmenter | None, rank: int) -> None:
        self._own = own
        self._share = recipe.rehearsal_share
        shipped = Recipe.model_validate(preset("shipped") | {"data": recipe.data, "out": recipe.out})
        varied = recipe.model_copy(update=shipped.model_dump(include=_SCENE_SETTINGS))
        self._rendered = Batches(_overviews(recipe.seed), varied, overlays, rank)

    def __getitem__(self, step: int) -> tuple[Array, Array]:
        return self._rendered[step] if is_rehearsal(step, self._share) else self._own[step]


def _overviews(seed: int) -> list[Sample]:
    """Drawn specimens on clean glass, in place of the real overviews."""
    rng = np.random.default_rng([seed, _OVERVIEWS])
    samples = []
    for index in range(_OVERVIEWS):
        specimen = _OVERVIEW_SPECIMENS[index % len(_OVERVIEW_SPECIMENS)]
        canvas = Canvas(_OVERVIEW_SIZE_PX, _OVERVIEW_UM_PER_PX, _OVERVIEW_GLASS)
        lay_specimen(rng, canvas, (0, 0, *_OVERVIEW_SIZE_PX), SlideSpec(specimen))
        samples.append(Sample(specimen, specimen, canvas.labelled()))
    return samples


def imitation_loss(logits: Tensor, taught: Tensor, encoded: Tensor, outputs: tuple[Output, ...]) -> Tensor:
    """How far `logits` lie from the teacher's. `encoded` is the truth, as `targets.encode` writes it.

    Plans hinge on probabilities of a few in a hundred, which cross-entropy hardly feels. So logits count too.
    """
    tissue = outputs.index("tissue")
    is_tissue = encoded[:, tissue] > _HALF_COVERED
    emphasis = (encoded[:, len(outputs)] / _EMPHASIS_UNIT).clamp(min=1)
    logits = logits.float()
    taught = taught.float().clone()
    taught[:, tissue] = torch.where(is_tissue, taught[:, tissue].clamp(min=_LEAST_TISSUE_LOGIT), taught[:, tissue])

    chances = taught.sigmoid()
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, chances, reduction="none")
    entropy = functional.binary_cross_entropy_with_logits(taught, chances, reduction="none")
    distance = functional.smooth_l1_loss(_bounded(logits), _bounded(taught), reduction="none")
    errors = cross_entropy - entropy + _LOGIT_WEIGHT * distance
    weights = torch.full_like(errors, _ARTIFACT_WEIGHT)
    sees_less = logits[:, tissue] < taught[:, tissue]
    weights[:, tissue] = torch.where(sees_less, _FORGETTING_WEIGHT * emphasis, emphasis)
    return (errors * weights).sum(dim=1).mean()


def _bounded(logits: Tensor) -> Tensor:
    return logits.clamp(-_SUREST_LOGIT, _SUREST_LOGIT)
