"""Scores of a tissue mask and of focus points. Unsure pixels count for nothing, and against nothing."""

from typing import NamedTuple

import numpy as np

from slidescout.data import Plan
from slidescout.imaging import Array
from slidescout.labelled import Labelled

_FOCUS_CLEARANCE_UM = 150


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


def good_focus_points(plan: Plan, truth: Labelled) -> list[bool]:
    """For each point of an uncalibrated plan, whether it is on tissue with no marked artifact near."""
    marked = truth.marked
    reach = int(_FOCUS_CLEARANCE_UM / truth.um_per_px)
    verdicts = []
    for point in (point for region in plan.regions for point in region.focus_points):
        x = round(point.x_um / truth.um_per_px)
        y = round(point.y_um / truth.um_per_px)
        near = marked[max(0, y - reach) : y + reach + 1, max(0, x - reach) : x + reach + 1]
        verdicts.append(bool(truth.tissue_labels[y, x] and not near.any()))
    return verdicts
