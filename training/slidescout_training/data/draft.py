"""A preview with a model's prediction, as a layered TIFF to correct and train on."""

import cv2

from slidescout.data import PlanOptions
from slidescout.imaging import Array, size_of
from slidescout.planner import Planner
from slidescout_training.data.annotation import layered_tiff

_LAYER_NAMES = {"pen": "pen", "bubble": "bubble", "dirt": "dirt", "edge": "edge", "not_glass": "label"}


def draft(planner: Planner, rgb: Array, um_per_px: float | None, with_artifacts: bool) -> bytes:
    """Artifact layers are added only on request: left uncorrected, they would teach the model its own mistakes."""
    analysis = planner.analyse(rgb, PlanOptions(um_per_px=um_per_px))
    masks, scores = {"mask": analysis.mask() > 0}, analysis.detection.scores
    for output, name in _LAYER_NAMES.items():
        if with_artifacts and output in scores:
            masks[name] = cv2.resize(scores[output], size_of(rgb)) > 255 * analysis.detection.thresholds.artifact
    return layered_tiff(rgb, masks)
