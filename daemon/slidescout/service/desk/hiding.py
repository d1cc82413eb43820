"""Take the label out of what was seen of a slide, so that the rest can be kept, shown and planned again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.corrections import AnyCorrection
from slidescout.detection.found import CELL_UM, Detection
from slidescout.imaging import Affine, Array, Mask, compose, dilate, erode, rescale_labels, size_of, stretch
from slidescout.planner import Sighting
from slidescout.results.overlay import with_label_hidden

_NARROWEST_WRITING_UM = 1500  # with the half millimetre that is hidden round any label
_BLOCK_UM = 1500  # about a letter's height on a label
_BLACK = 255


class Unlabelled(NamedTuple):
    sighting: Sighting
    hidden: Mask
    """The detection's cells that the picture does not show."""

    def secret_glass(self) -> Mask:
        return _may_hold_writing(self.hidden, self.sighting.detection.glass)

    def cells_to_px(self) -> Affine:
        """From the detection's cells to the whole preview's pixels."""
        box = self.sighting.box
        return compose(box.to_picture, stretch(size_of(self.hidden), box.size))

    def corrected_cells(self, corrections: Sequence[AnyCorrection]) -> tuple[Mask, Mask]:
        """What those add, and what they exclude."""
        if corrected := self.sighting.draw(corrections):
            return corrected.on_cells()
        nowhere = np.zeros_like(self.hidden)
        return nowhere, nowhere


def without_label(sighting: Sighting) -> Unlabelled:
    hidden = sighting.detection.hidden()
    rgb = with_label_hidden(sighting.rgb, hidden)
    detection = _unreadable(sighting.detection, hidden)
    return Unlabelled(replace(sighting, rgb=rgb, detection=replace(detection, picture=rgb)), hidden)


def _may_hold_writing(hidden: Mask, glass: Mask) -> Mask:
    """The hidden glass, but for strips as narrow as its rim, where tissue must be planned as it first was."""
    radius_cells = _NARROWEST_WRITING_UM / 2 / CELL_UM
    return dilate(erode(hidden & glass, radius_cells), radius_cells) & hidden & glass


def _unreadable(detection: Detection, hidden: Mask) -> Detection:
    """The detection's planes trace writing too. Off the glass they are blanked, and on it they become coarse blocks.

    A block takes the worst of its cells, so what cannot be shown stays in the scan, and focus keeps off its artifacts.
    """
    darkness = _where(detection.glass, detection.darkness, np.full_like(detection.darkness, _BLACK))
    secret_glass = _may_hold_writing(hidden, detection.glass)
    if not secret_glass.any():
        return replace(detection, darkness=darkness)

    def coarse(plane: Array) -> Array:
        return _where(secret_glass, _block_maximum(plane, secret_glass), plane)

    def coarse_tissue(plane: Array) -> Array:
        """One sure cell makes its block worth scanning, but only a block that is sure all over is plain tissue."""
        least = 255 - _block_maximum(255 - plane, secret_glass)
        most = _block_maximum(plane, secret_glass).clip(max=int(255 * detection.thresholds.mask))
        return _where(secret_glass, np.maximum(least, most), plane)

    scores = {name: coarse(plane) for name, plane in detection.scores.items()}
    scores["tissue"] = coarse_tissue(detection.scores["tissue"])
    fine_tissue = coarse_tissue(detection.fine_tissue)
    return replace(detection, scores=scores, fine_tissue=fine_tissue, darkness=coarse(darkness))


def _block_maximum(plane: Array, cells: Mask) -> Array:
    """Each pixel gets the highest value among those of its block that lie in the cells. Both span one picture."""
    height, width = plane.shape[:2]
    side_px = max(1, round(_BLOCK_UM / CELL_UM * width / cells.shape[1]))
    counted = _where(cells, plane, np.zeros_like(plane))
    maxima = cv2.dilate(counted, np.ones((side_px, side_px), np.uint8), anchor=(0, 0))[::side_px, ::side_px]
    return np.asarray(maxima.repeat(side_px, axis=0).repeat(side_px, axis=1)[:height, :width])


def _where(cells: Mask, inside: Array, outside: Array) -> Array:
    mask = rescale_labels(cells.view(np.uint8), size_of(outside))
    return cv2.copyTo(np.ascontiguousarray(inside), mask, outside.copy())
