"""Whether the preview can be trusted at all."""

import cv2
import numpy as np

from slidescout.data.plan import Reason
from slidescout.detection.detector import Detection
from slidescout.imaging.masks import dilate, fill_holes
from slidescout.imaging.resize import rescale_labels, size_of
from slidescout.imaging.types import Array
from slidescout.planning.doubts import Doubt
from slidescout.planning.masks import SlideMasks

_DARKEST_GLASS = 40  # of 255; below it, pale tissue is less than one grey level
_CLIPPED = 254
_BLOWN_GLASS_SHARE = 0.9
_BLOWN_TISSUE_SHARE = 0.3
_REACH_UM = 1000


def _clipped(detection: Detection, survey: SlideMasks) -> Array | None:
    """The cells that are pure white, if most of the glass is."""
    if detection.glass.min() < _CLIPPED:
        return None
    cells = rescale_labels(detection.picture, size_of(detection.darkness))
    clipped = survey.grid.carry_mask(cv2.inRange(cells, np.full(3, _CLIPPED), np.full(3, 255)) > 0)
    bare = ~survey.likely & ~survey.avoid
    return clipped if np.count_nonzero(clipped & bare) >= _BLOWN_GLASS_SHARE * np.count_nonzero(bare) else None


def fault(detection: Detection, survey: SlideMasks) -> Reason | None:
    """Why the preview must be taken again."""
    if detection.glass.max() < _DARKEST_GLASS:
        return Reason(code="too_dark", message="the preview is dark: check the lamp and the exposure")
    if survey.tissue.any() or survey.added.any():
        return None
    if _clipped(detection, survey) is not None:
        return Reason(
            code="blown_out", message="the glass is pure white, so tissue could not be seen: shorten the exposure"
        )
    return None


def overexposure(detection: Detection, survey: SlideMasks) -> list[Doubt]:
    """With white glass, and white within the tissue too, its pale parts may have vanished."""
    clipped = _clipped(detection, survey)
    if clipped is None or not survey.tissue.any():
        return []
    if np.count_nonzero(clipped & survey.tissue) <= _BLOWN_TISSUE_SHARE * np.count_nonzero(survey.tissue):
        return []
    reason = Reason(code="overexposed", message="much of the tissue is pure white; its surroundings are scanned")
    return [Doubt(reason, fill_holes(dilate(survey.likely, survey.grid.cells(_REACH_UM))) & survey.glass)]
