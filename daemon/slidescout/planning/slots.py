"""What only a holder's slot gives reason for: it holds no slide, or its box cuts through the tissue."""

from dataclasses import replace

import cv2
import numpy as np

from slidescout.data.reasons import ReasonCode
from slidescout.detection.found import CELL_UM, Detection
from slidescout.imaging import Grey, Mask, Rgb, above, erode, fill_holes, pieces_of, rescale, rescale_mask, size_of
from slidescout.imaging.colour import colourfulness
from slidescout.planning.masks import SlideMasks
from slidescout.planning.objects import STAIN_CONTRAST_CODES
from slidescout.settings.holder import Slot

_COARSE_CELL_UM = 300  # averages the sensor's noise away, and keeps a coverslip's edge
_LEAST_STEP_SHARE = 0.03  # of the light, over three coarse cells: steeper than any lamp's shading
_LEAST_STEP_LEVELS = 3
_DARKEST_OPENING = 40  # of 255. In the dark a slide would not show
_WHITE = 254
_SHORTEST_OPENING_UM = 64_000  # a label leaves less than this of a slide clear
_SHORTEST_OPENING_SHARE = 0.85  # of a box that is shorter than a slide
_BROAD_SHARE = 0.7  # of its greatest width, which leaves room for the clips
_MOST_COVERED_SHARE = 0.02  # of the opening: dust on the lamp
_RIM_UM = 1500  # the holder casts its shadow so far into the opening
_LEAST_CUT_UM = 500


def is_empty_slot(detection: Detection, all_slots: list[Slot], preview: Rgb) -> bool:
    """`detection` is that of one slot's box."""
    return _is_empty(detection) and not _is_all_white(all_slots, preview)


def as_empty_slot(detection: Detection, slot: Slot) -> Detection:
    """In an empty slot no other fault matters."""
    return replace(detection, faults=[ReasonCode.EMPTY_SLOT.because(f"there is no slide in slot {slot.name}")])


def check_slot(detection: Detection, slot: Slot, preview: Rgb) -> Detection:
    """The detection of a slot's box, with a fault if the box cuts through tissue."""
    if _cut_um(detection, slot, preview) < _LEAST_CUT_UM:
        return detection
    message = f"tissue runs out of the box of slot {slot.name}: seat the slide and the holder, or widen box_px"
    return replace(detection, faults=[*detection.faults, ReasonCode.SLOT_CUTS_TISSUE.because(message)])


def without_glass(masks: SlideMasks) -> SlideMasks:
    """For an empty slot: nothing to scan by any profile, and no place for a blank field."""
    return replace(masks.blinded(), glass=np.zeros_like(masks.glass))


def _is_empty(detection: Detection) -> bool:
    """An empty slot is one even, lit opening as long as a slide: no label, coverslip or tissue breaks it."""
    columns, rows = size_of(detection.glass)
    shrink = CELL_UM / _COARSE_CELL_UM
    size = max(1, round(columns * shrink)), max(1, round(rows * shrink))
    grey = cv2.cvtColor(rescale(detection.picture, size), cv2.COLOR_RGB2GRAY)
    opening = _largest_even_area(grey)
    filled = fill_holes(opening)
    if _broad_length(filled) < min(_SHORTEST_OPENING_UM / _COARSE_CELL_UM, _SHORTEST_OPENING_SHARE * max(size)):
        return False
    inside = erode(filled, _RIM_UM / _COARSE_CELL_UM)
    if not inside.any() or 1 - opening[inside].mean() > _MOST_COVERED_SHARE:
        return False
    return not (_may_be_tissue(detection) & rescale_mask(inside, (columns, rows))).any()


def _broad_length(opening: Mask) -> int:
    """In cells, counting only where it is broad: a strip of glass can run on beside a label."""
    rows, columns = opening.shape
    widths = np.count_nonzero(opening, axis=0 if columns >= rows else 1)
    return int(np.count_nonzero(widths > _BROAD_SHARE * widths.max()))


def _may_be_tissue(detection: Detection) -> Mask:
    """By the network, or by a stain's colour over more than a fringe of one cell. Dust on the lamp is grey."""
    is_coloured = colourfulness(detection.darkness) > STAIN_CONTRAST_CODES
    stained = cv2.erode(is_coloured.view(np.uint8), np.ones((2, 2), np.uint8)).view(bool)
    return np.asarray(stained | above(detection.scores["tissue"], detection.thresholds.scan))


def _largest_even_area(grey: Grey) -> Mask:
    steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    even = (steps < np.maximum(_LEAST_STEP_SHARE * grey, _LEAST_STEP_LEVELS)) & (grey >= _DARKEST_OPENING)
    if not even.any():
        return np.asarray(even)
    areas = pieces_of(even, connectivity=4)
    return np.asarray(areas.labels == areas.areas.argmax() + 1)


def _is_all_white(slots: list[Slot], preview: Rgb) -> bool:
    """An opening may be pure white where glass is not. But if every slot is, the exposure may be hiding slides."""
    samples = (preview[slot.box.window][::8, ::8] for slot in slots)
    return all(np.median(sample) >= _WHITE for sample in samples)


def _cut_um(detection: Detection, slot: Slot, preview: Rgb) -> float:
    """How much of the box's border lies on tissue, leaving out where the preview ends too."""
    tissue = above(detection.scores["tissue"], detection.thresholds.firm)
    width, height = size_of(preview)
    box = slot.box
    sides = [
        (tissue[:, 0], box.x0 > 0),
        (tissue[0], box.y0 > 0),
        (tissue[:, -1], box.x1 < width),
        (tissue[-1], box.y1 < height),
    ]
    return CELL_UM * sum(int(np.count_nonzero(side)) for side, has_more_beyond in sides if has_more_beyond)
