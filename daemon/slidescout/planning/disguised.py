"""Tissue that passes for an artifact: a crumb that touches one, and a pale piece whose rim is like a bubble's."""

import math

import cv2
import numpy as np

from slidescout.detection.prepare import optical_density
from slidescout.imaging import Mask, dilate, fill_holes, outlines
from slidescout.planning.masks import SlideMasks
from slidescout.planning.objects import Objects

_DENSITY_UNIT = 0.01
_DENSITY_OF_CODE = (optical_density(np.arange(256, dtype=np.uint8)) / _DENSITY_UNIT).clip(0, 255).astype(np.uint8)
# The usual stains absorb more green than red, than blue, and than the two together. Each row is one of those margins.
_GREEN_MARGINS = np.array([(-1, 1, 0), (0, 1, -1), (-0.5, 0.94, -0.5)])
_LEAST_GREEN_MARGINS = np.array([1, 3, 4])
_FRINGE_CELLS = 2
_LEAST_SPOT_CELLS = 3
_LEAST_SPOT_WIDTH_CELLS = 2  # a colour camera makes thin rainbows of every edge
_LARGEST_MM2 = 12.0
_LEAST_RING_MM2 = 0.5
_HINT_OF_TISSUE = 0.01
# Of the circle round it, a free bubble fills more than the first share, and a streak of glue less than the second.
_ROUND_SHARE = 0.9
_STREAK_SHARE = 0.2


def stained_spots(masks: SlideMasks) -> Mask:
    """Pink or purple, cell by cell. Densities add, so a grey line or shadow across a crumb leaves its colour whole."""
    margins = cv2.transform(cv2.LUT(masks.darkness, _DENSITY_OF_CODE), _GREEN_MARGINS)
    is_stained = cv2.inRange(margins, _LEAST_GREEN_MARGINS, np.full(3, 255)) > 0
    spots = Objects.of(is_stained & masks.glass & ~masks.excluded & ~dilate(masks.tissue, _FRINGE_CELLS), masks)
    is_broad = spots.pieces.boxes[:, 2:].min(axis=1) >= _LEAST_SPOT_WIDTH_CELLS
    is_sizeable = is_broad & (spots.pieces.areas >= _LEAST_SPOT_CELLS)
    return spots.pieces.select(is_sizeable & _is_worth_scanning(spots))


def uneven_rings(masks: SlideMasks) -> Mask:
    """What looks like a bubble, with its inside, but is neither round nor a streak."""
    bubbles = masks.artifact("bubble")
    if not bubbles.any():
        return bubbles
    rings = Objects.of(fill_holes(bubbles) & masks.credible & ~masks.tissue & ~masks.excluded, masks)
    chosen = _is_worth_scanning(rings) & (rings.area_mm2 >= _LEAST_RING_MM2)
    for index in np.flatnonzero(chosen).tolist():
        chosen[index] = _STREAK_SHARE < _share_of_its_circle(rings.pieces.alone(index)) < _ROUND_SHARE
    return rings.pieces.select(chosen)


def _is_worth_scanning(objects: Objects) -> Mask:
    return np.asarray((objects.area_mm2 <= _LARGEST_MM2) & (objects.tissue >= _HINT_OF_TISSUE))


def _share_of_its_circle(piece: Mask) -> float:
    (outline,) = outlines(piece)
    _, radius = cv2.minEnclosingCircle(outline)
    return cv2.contourArea(outline) / (math.pi * radius**2)
