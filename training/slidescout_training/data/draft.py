"""A preview with a model's prediction, as an OpenRaster file to correct and train on."""

from collections.abc import Mapping

import cv2
import numpy as np

from slidescout import Planner
from slidescout.data import ARTIFACT_KINDS, ArtifactKind, PlanOptions, traits_of
from slidescout.imaging import Mask, Rgb, above, size_of
from slidescout_training.data.layers.layer import OPAQUE, Layer
from slidescout_training.data.layers.open_raster import NewLayer, open_raster
from slidescout_training.data.painted import labelled_from, preview_name

DRAFT_SUFFIX = ".ora"

_MASK_COLOUR = (0, 200, 60)  # no common stain is this green
_ARTIFACT_COLOURS: dict[ArtifactKind, tuple[int, int, int]] = {
    "pen": (235, 30, 30),
    "bubble": (150, 70, 255),
    "dirt": (255, 140, 0),
    "edge": (0, 200, 230),
    "not_glass": (250, 220, 0),
}
"""None is grey, which would not show on a coverslip's edge or a dark label."""
_LAYER_OPACITY = 0.4


def draft(planner: Planner, rgb: Rgb, um_per_px: float | None, with_artifacts: bool) -> bytes:
    """Artifact layers are added only on request: left uncorrected, they would teach the model its own mistakes."""
    analysis = planner.analyse(rgb, PlanOptions(um_per_px=um_per_px))
    detection = analysis.detection
    artifacts = {}
    for kind in ARTIFACT_KINDS:
        if with_artifacts and kind in detection.scores:
            scores = cv2.resize(detection.scores[kind], size_of(rgb))
            artifacts[kind] = above(scores, detection.thresholds.artifact)
    return draft_of(rgb, analysis.mask() > 0, artifacts)


def draft_of(rgb: Rgb, tissue: Mask, artifacts: Mapping[ArtifactKind, Mask]) -> bytes:
    """The preview, locked; and each mask as a translucent layer of its own colour, with the tissue's selected."""
    masks = [_coloured("mask", tissue, _MASK_COLOUR)._replace(is_selected=True)]
    for kind, found in artifacts.items():
        masks.append(_coloured(traits_of(kind).layer_words[0], found, _ARTIFACT_COLOURS[kind]))
    as_read = labelled_from([Layer("preview", rgb), *(Layer(mask.name, mask.rgba) for mask in masks)], None)
    preview = NewLayer(preview_name(as_read), cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA), is_locked=True)
    return open_raster([preview, *masks])


def _coloured(name: str, mask: Mask, colour: tuple[int, int, int]) -> NewLayer:
    rgba = np.zeros((*mask.shape, 4), np.uint8)
    rgba[mask] = (*colour, OPAQUE)
    return NewLayer(name, rgba, _LAYER_OPACITY)
