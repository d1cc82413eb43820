"""Scores of a tissue mask. Unsure pixels count for nothing, and against nothing."""

from typing import NamedTuple

import numpy as np

from slidescout.imaging import Mask
from slidescout.labelled import Labelled


class MaskScores(NamedTuple):
    sensitivity: float
    precision: float
    f1: float
    iou: float


def score_mask(found: Mask, truth: Labelled) -> MaskScores:
    """Where there is no tissue and none is claimed, every score is 1."""
    hits = int(np.count_nonzero(found & truth.tissue))
    missed = int(np.count_nonzero(truth.tissue)) - hits
    false = int(np.count_nonzero(found & (truth.tissue_labels == 0)))
    if not hits:
        return MaskScores(*[float(not missed and not false)] * 4)
    return MaskScores(
        sensitivity=hits / (hits + missed),
        precision=hits / (hits + false),
        f1=2 * hits / (2 * hits + missed + false),
        iou=hits / (hits + missed + false),
    )
