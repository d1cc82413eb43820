"""Pictures of where a new model's plans are worse than its start's."""

from collections.abc import Iterable

import cv2
import numpy as np

from slidescout import Planner
from slidescout.imaging import Rgb, dilate, outlines
from slidescout_training.data.dataset import Sample
from slidescout_training.evaluation.plan_scores import scanned_by, score_plan
from slidescout_training.evaluation.scoring import plan_and_mask
from slidescout_training.evaluation.truth import Truth
from slidescout_training.pictures import BLUE, RED, SLIDE_CELL_PX, anonymous, contact_sheet, tint

_RING_UM = 1000  # round a lost piece, which may be too small to see


def regression_sheet(samples: Iterable[Sample], start: Planner, new: Planner) -> bytes:
    """A JPEG with a row for each slide: the start's plan, then the new model's."""
    cells = []
    for number, sample in enumerate(samples, 1):
        truth = Truth(sample.slide)
        cells.append(_cell(truth, start, f"{number}. start"))
        cells.append(_cell(truth, new, f"{number}. new"))
    return contact_sheet(cells, SLIDE_CELL_PX, columns=2)


def _cell(truth: Truth, planner: Planner, title: str) -> tuple[Rgb, str]:
    """The scan's outline is blue. Tissue outside it is red, and a lost piece has a red ring."""
    plan, found = plan_and_mask(planner, truth.slide)
    scanned = scanned_by(plan, truth)
    picture = anonymous(truth.slide)
    line_px = int(np.ceil(picture.shape[1] / SLIDE_CELL_PX[0]))
    tint(picture, truth.tissue & ~scanned, RED)
    cv2.polylines(picture, outlines(scanned), True, BLUE, line_px)
    ringed = dilate(truth.lost_tissue(scanned), _RING_UM / truth.slide.um_per_px)
    cv2.polylines(picture, outlines(ringed), True, RED, line_px)
    scores = score_plan(plan, found, truth)
    bad_focus = scores.focus_points - scores.good_focus_points
    return picture, f"{title}: {plan.verdict}, {scores.lost} lost, {scores.tiles} tiles, {bad_focus} bad focus points"
