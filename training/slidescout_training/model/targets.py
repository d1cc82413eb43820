"""What the network should say of a labelled picture, and how much each pixel counts."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from slidescout.data import Artifact, artifacts_of
from slidescout.detection import Output
from slidescout.imaging import Array, dilate, pieces_of, rescale, scaled_size
from slidescout.labelled import UNSURE_TISSUE, Labelled

_SMALL_MM2 = 4.0  # a piece below this counts for more, by the square root of how much smaller it is
_MOST_EMPHASIS = 8
_ARTIFACT_WEIGHT = 0.4


def emphasis(slide: Labelled) -> Array:
    """A whole number for each pixel: 1, or more on and round small pieces, which a loss by area would neglect."""
    pieces = pieces_of(slide.tissue)
    weights = np.sqrt(_SMALL_MM2 / (pieces.areas * (slide.um_per_px / 1000) ** 2)).round().clip(1, _MOST_EMPHASIS)
    on_pieces = np.concatenate([[1], weights]).astype(np.uint8).take(pieces.labels)
    return np.maximum(on_pieces, dilate(on_pieces > 1, 2) * np.uint8(2))


def encode(slide: Labelled, weights: Array, outputs: tuple[Output, ...], stride: int) -> Array:
    """8-bit planes at the output's resolution: each output's cover, then the tissue's weight and the artifacts'."""
    planes = []
    for output in outputs:
        table = np.isin(np.arange(256), artifacts_of(output)) * np.uint8(255)
        planes.append(slide.tissue * np.uint8(255) if output == "tissue" else cv2.LUT(slide.artifacts, table))
    planes.append((slide.tissue_labels != UNSURE_TISSUE) * weights * np.uint8(16))
    planes.append((slide.artifacts != Artifact.UNSURE) * np.uint8(16))
    return np.stack([rescale(plane, scaled_size(plane, 1 / stride)) for plane in planes])


def loss(logits: Tensor, encoded: Tensor, outputs: tuple[Output, ...]) -> Tensor:
    """Cross-entropy, plus Dice on the tissue. An artifact that covers half of a cell claims all of it."""
    tissue = outputs.index("tissue")
    count = len(outputs)
    logits = logits.float().contiguous()
    planes = encoded.float()
    cover = planes[:, tissue] / 255
    weight = planes[:, count] / 16
    known = planes[:, count + 1] / 16
    total = functional.binary_cross_entropy_with_logits(logits[:, tissue], cover, weight)
    found = torch.sigmoid(logits[:, tissue]) * weight.clamp(max=1)
    cover = cover * weight.clamp(max=1)
    dice = (2 * (found * cover).sum((1, 2)) + 50) / ((found * found + cover * cover).sum((1, 2)) + 50)
    total = total + 0.2 * (1 - dice).mean()
    if others := [index for index in range(count) if index != tissue]:
        marked = (planes[:, others] / 128).clamp(max=1)
        errors = functional.binary_cross_entropy_with_logits(logits[:, others], marked, known[:, None] * (1 + marked))
        total = total + _ARTIFACT_WEIGHT * len(others) * errors
    return total
