"""A preview with a model's prediction, as a layered TIFF to correct and train on."""

import cv2

from slidescout import Planner
from slidescout.data import ARTIFACT_KINDS, PlanOptions, traits_of
from slidescout.imaging import Array, above, size_of
from slidescout_training.data.annotation import layered_tiff


def draft(planner: Planner, rgb: Array, um_per_px: float | None, with_artifacts: bool) -> bytes:
    """Artifact layers are added only on request: left uncorrected, they would teach the model its own mistakes."""
    analysis = planner.analyse(rgb, PlanOptions(um_per_px=um_per_px))
    detection = analysis.detection
    masks = {"mask": analysis.mask() > 0}
    for kind in ARTIFACT_KINDS:
        if with_artifacts and kind in detection.scores:
            found = above(cv2.resize(detection.scores[kind], size_of(rgb)), detection.thresholds.artifact)
            masks[traits_of(kind).layer_words[0]] = found
    return layered_tiff(rgb, masks)
