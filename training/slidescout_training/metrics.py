"""Pixel scores of a tissue mask. Unsure pixels are left out."""

from typing import NamedTuple

import numpy as np

from slidescout.arrays import Array
from slidescout_sim.labelled import Labelled


class Scores(NamedTuple):
    sensitivity: float
    precision: float
    f1: float
    iou: float


def score(found: Array, truth: Labelled) -> Scores:
    """A ratio with nothing to count is 1: no tissue to find, or none claimed."""
    hits = np.count_nonzero(found & truth.tissue)
    missed = np.count_nonzero(truth.tissue) - hits
    false = np.count_nonzero(found & (truth.tissue_labels == 0))
    wrong = (missed, false, (missed + false) / 2, missed + false)
    return Scores(*(float(hits / (hits + errors)) if hits + errors else 1.0 for errors in wrong))
