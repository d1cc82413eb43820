"""Fill in the artifacts that a lab has not marked, as far as the starting model can be believed.

Left unknown, a new look would never be shown as clean glass, and the network would come to call it dirt.
"""

from collections.abc import Collection
from dataclasses import replace

import cv2
import numpy as np

from slidescout.data import Artifact, ArtifactKind, artifacts_of
from slidescout.detection import Detection, Detector
from slidescout.imaging import Grey, Mask, above, dilate, rescale_labels, size_of
from slidescout.labelled import Labelled
from slidescout_training.data.dataset import Sample, has_unknown_artifacts

_KINDS: tuple[ArtifactKind, ...] = ("edge", "dirt", "bubble", "pen")  # where two overlap, the later is recorded
_MOST_BELIEVED_SHARE = 0.04  # of the usual slide's glass: what covers more is the look itself
_DARK_CODE = 170  # of the network's input: it takes a quarter of the light
_MOST_TISSUE_OFF_GLASS = 0.05


def completed(samples: list[Sample], start: Detector) -> list[Sample]:
    detections = [start.detect(sample.slide.image, sample.slide.um_per_px) for sample in samples]
    believed = [kind for kind in _KINDS if _is_believed(kind, detections)]
    done = []
    for sample, detection in zip(samples, detections, strict=True):
        slide = sample.slide
        if has_unknown_artifacts(slide):
            slide = _with_artifacts(slide, detection, believed)
        done.append(replace(sample, slide=slide))
    return done


def _is_believed(kind: ArtifactKind, detections: list[Detection]) -> bool:
    if kind not in detections[0].scores:
        return False
    shares = []
    for detection in detections:
        hinted = above(detection.scores[kind], detection.thresholds.avoid)
        shares.append(hinted[detection.glass].mean() if detection.glass.any() else 0)
    return bool(np.median(shares) <= _MOST_BELIEVED_SHARE)


def _with_artifacts(slide: Labelled, detection: Detection, believed: Collection[ArtifactKind]) -> Labelled:
    """The glass is clean, but for what is dark and what the model plausibly finds on it."""
    thresholds = detection.thresholds
    tissue = _in_cells(slide.tissue, detection)
    off_glass = ~detection.glass & ~_in_cells(detection.slide.glass, detection)
    if np.count_nonzero(off_glass & tissue) > _MOST_TISSUE_OFF_GLASS * np.count_nonzero(tissue):
        return slide  # the slide was not found, so nothing that was seen on it can be trusted

    artifacts = np.zeros(tissue.shape, np.uint8)
    artifacts[dilate(_dark(detection) & ~dilate(tissue, 1), 1) | ~detection.inner_glass] = Artifact.UNSURE
    # Where the model overlooked tissue, the artifact that it saw there was its mistake.
    plausible = ~tissue | above(detection.scores["tissue"], thresholds.mask)
    for kind in believed:
        artifacts[plausible & above(detection.scores[kind], thresholds.avoid)] = Artifact.UNSURE
    for kind in believed:
        artifacts[plausible & above(detection.scores[kind], thresholds.artifact)] = artifacts_of(kind)[0]
    artifacts[off_glass & ~tissue] = Artifact.NOT_GLASS
    return replace(slide, artifacts=_in_pixels(artifacts, slide))


def _dark(detection: Detection) -> Mask:
    return np.asarray(cv2.cvtColor(detection.darkness, cv2.COLOR_RGB2GRAY) > _DARK_CODE)


def _in_cells(mask: Mask, detection: Detection) -> Mask:
    return rescale_labels(mask.view(np.uint8), size_of(detection.glass)).view(bool)


def _in_pixels(cells: Grey, slide: Labelled) -> Grey:
    return rescale_labels(cells, size_of(slide.image))
