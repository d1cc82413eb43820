"""The macro and the placed scan, on one grid that spans the macro and is twice as fine as a detection's cells."""

from functools import reduce
from typing import NamedTuple, Self

import cv2
import numpy as np

from slidescout.audit.darkness import macro_darkness
from slidescout.audit.placing import Placement
from slidescout.audit.scan_content import ScanContent
from slidescout.data import ARTIFACT_KINDS
from slidescout.detection import Detection, Detector
from slidescout.imaging import (
    Affine,
    Array,
    Grey,
    Mask,
    Scores,
    Size,
    above,
    affine_scale,
    compose,
    pieces_of,
    rescale_mask,
    scaled_size,
    size_of,
    stretch,
)

_PX_PER_CELL = 2


class MacroLayers(NamedTuple):
    scores: Scores
    """For tissue."""
    threshold: float
    """The model's own, for its mask."""
    darkness: Grey
    pen: Mask
    artifact: Mask
    glass: Mask
    inner_glass: Mask
    to_macro: Affine
    px_mm2: float

    @classmethod
    def of(cls, detection: Detection, macro_size: Size, um_per_px: float) -> Self:
        size = scaled_size(detection.glass, _PX_PER_CELL)

        def found(*kinds: str) -> Mask:
            planes = [detection.scores[kind] for kind in kinds if kind in detection.scores]
            highest = reduce(np.maximum, planes, np.zeros_like(detection.scores["tissue"]))
            return above(cv2.resize(highest, size), detection.thresholds.artifact)

        to_macro = stretch(size, macro_size)
        return cls(
            scores=cv2.resize(detection.scores["tissue"], size),
            threshold=detection.thresholds.mask,
            darkness=cv2.resize(macro_darkness(detection), size),
            pen=found("pen"),
            artifact=found(*ARTIFACT_KINDS),
            glass=rescale_mask(detection.glass, size),
            inner_glass=rescale_mask(detection.inner_glass, size),
            to_macro=to_macro,
            px_mm2=(affine_scale(to_macro) * um_per_px / 1000) ** 2,
        )

    def tissue(self, probability: float | None = None) -> Mask:
        """Less the shadows and coloured fringes on the rims of label and holder, which pass for faint tissue."""
        pieces = pieces_of(above(self.scores, probability or self.threshold))
        return pieces.meeting(self.inner_glass)

    def area_mm2(self, mask: Mask) -> float:
        return round(int(np.count_nonzero(mask)) * self.px_mm2, 2)


class ScanLayers(NamedTuple):
    """As in `ScanContent`. Outside the scan's box all are zero."""

    box: Mask
    scanned: Mask
    filled: Mask
    black: Mask
    stain: Grey
    scores: Scores
    """For tissue."""

    @classmethod
    def of(cls, scan: ScanContent, placement: Placement, macro: MacroLayers, detector: Detector) -> Self:
        to_grid = compose(np.asarray(cv2.invertAffineTransform(macro.to_macro)), placement.to_macro)

        def laid(picture: Array) -> Array:
            return cv2.warpAffine(picture.view(np.uint8), to_grid, size_of(macro.scores)).view(picture.dtype)

        return cls(
            box=laid(np.ones_like(scan.scanned)),
            scanned=laid(scan.scanned),
            filled=laid(scan.filled),
            black=laid(scan.black),
            stain=laid(scan.stain()),
            scores=laid(scan.tissue(detector)),
        )
