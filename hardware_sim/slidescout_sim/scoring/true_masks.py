"""SlideScout's own planner, given the true masks: what a faultless network would be worth."""

import cv2
import numpy as np

from slidescout.data import ARTIFACT_KINDS, artifacts_of
from slidescout.detection import CELL_UM, GLASS_CODE, Detection, Detector, FoundSlide, Thresholds, to_network_input
from slidescout.imaging import Mask, Rgb, Scores, Size, rescale, scaled_size
from slidescout.labelled import Labelled

_HINT = 64  # a score that keeps focus points and blank fields off a cell, but does not list it as an artifact
_HALF = 128
_GLASS_PERCENTILE = 80


class TrueDetector(Detector):
    """Each score is the share of its cell that the thing covers. It borrows networks, and runs neither."""

    def __init__(self, like: Detector, truth: Labelled, light: Rgb) -> None:
        super().__init__(like.network, like.finder)
        self._truth = truth
        self._light = light

    def detect(self, rgb: Rgb, um_per_px: float) -> Detection:
        truth = self._truth
        cells = scaled_size(rgb, um_per_px / CELL_UM)
        scores = {"tissue": _coverage(truth.tissue, cells)}
        for kind in ARTIFACT_KINDS:
            is_of_kind = np.isin(np.arange(256), artifacts_of(kind))
            coverage = _coverage(cv2.LUT(truth.artifacts, is_of_kind.view(np.uint8)).view(bool), cells)
            scores[kind] = np.where(coverage > 0, coverage.clip(min=_HINT), coverage)

        glass = scores["not_glass"] < _HALF
        light = rescale(self._light, cells)
        glass_level = float(np.percentile(light[glass], _GLASS_PERCENTILE))
        darkness = to_network_input(light, glass_level)
        darkness[scores["tissue"] == 0] = GLASS_CODE  # or the planner would suspect a stain that is known to be nothing
        return Detection(
            scores=scores,
            fine_tissue=scores["tissue"],
            darkness=darkness,
            glass=glass,
            inner_glass=glass,
            glare=np.zeros_like(glass),
            picture=rescale(rgb, cells),
            slide=_found(glass),
            faults=[],
            thresholds=Thresholds(),
        )


def _coverage(mask: Mask, cells: Size) -> Scores:
    return cv2.resize(mask * np.uint8(255), cells, interpolation=cv2.INTER_AREA)


def _found(glass: Mask) -> FoundSlide:
    return FoundSlide(
        whole=np.ones_like(glass),
        glass=glass,
        bays=~glass,
        surely_glass=glass,
        may_be_glass=glass,
        bare=glass,
        label=~glass,
        glare=np.zeros_like(glass),
        cell_um=CELL_UM,
        glass_level=255,
        slides=1,
        width_um=None,
        is_sure=True,
        is_whole=True,
        is_label_missing=False,
    )
