"""Take the label out of what was seen of a slide, so that the rest can be kept, shown and planned again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.corrections import AnyCorrection
from slidescout.data.plan import Plan, Suspect
from slidescout.data.record import Point
from slidescout.detection.found import CELL_UM, Detection
from slidescout.imaging import (
    Affine,
    Array,
    Indices,
    Mask,
    Points,
    compose,
    dilate,
    erode,
    rescale_labels,
    size_of,
    stretch,
)
from slidescout.imaging.masks import positions
from slidescout.planner import Analysis, Sighting
from slidescout.planning.unseen import Unseen
from slidescout.results.overlay import with_label_hidden

_NARROWEST_WRITING_UM = 1500  # with the half millimetre that is hidden round any label
_BLOCK_UM = 1500  # about a letter's height on a label
_BLACK = 255


class Unlabelled(NamedTuple):
    sighting: Sighting
    hidden: Mask
    """The detection's cells that the picture does not show."""

    def secret_glass(self) -> Mask:
        """The hidden glass that may hold writing."""
        unseen = self.sighting.unseen
        return unseen.glass if unseen else np.zeros_like(self.hidden)

    def cells_to_px(self) -> Affine:
        """From the detection's cells to the whole preview's pixels."""
        box = self.sighting.box
        return compose(box.to_picture, stretch(size_of(self.hidden), box.size))

    def cell_map(self) -> PixelMap:
        """Between the detection's cells and the plan's micrometres."""
        return self.sighting.frame.pixel_map.after(self.cells_to_px())

    def corrected_cells(self, corrections: Sequence[AnyCorrection]) -> tuple[Mask, Mask]:
        """What those add, and what they exclude."""
        if corrected := self.sighting.draw(corrections):
            return corrected.on_cells()
        nowhere = np.zeros_like(self.hidden)
        return nowhere, nowhere

    def visible_suspects(self, plan: Plan) -> list[Suspect]:
        """Nobody can judge one that lies under the hidden part."""
        cell_map = self.cell_map()
        visible = []
        for suspect in plan.suspects:
            corners = _nearest_cells(suspect.outline_um, cell_map, self.hidden)
            columns, rows = corners.T
            middle = round(rows.mean()), round(columns.mean())
            is_out_of_sight = self.hidden[middle] and self.hidden[rows, columns].all()
            if not (is_out_of_sight or self._may_be_writing(corners)):
                visible.append(suspect)
        return visible

    def untraced(self, plan: Plan) -> Plan:
        """With no barcode, and a box in place of each outline that may be a letter's."""
        cell_map = self.cell_map()
        suspects = []
        for suspect in plan.suspects:
            corners = _nearest_cells(suspect.outline_um, cell_map, self.hidden)
            suspects.append(_boxed(suspect) if self._may_be_writing(corners) else suspect)
        return plan.model_copy(update={"barcode": None, "suspects": suspects})

    def _may_be_writing(self, corners: Indices) -> bool:
        """Whether the box round these cells reaches the secret glass."""
        left, top = corners.min(axis=0)
        right, bottom = corners.max(axis=0) + 1
        unseen = self.sighting.unseen
        return unseen is not None and bool(unseen.glass[top:bottom, left:right].any())


def without_label(analysis: Analysis) -> Unlabelled:
    """The detection's planes trace writing too. Off the glass they are blanked, and on it they become coarse blocks."""
    sighting = analysis.sighting
    detection = sighting.detection
    hidden = detection.hidden()
    rgb = with_label_hidden(sighting.rgb, hidden)
    darkness = _where(detection.glass, detection.darkness, np.full_like(detection.darkness, _BLACK))
    detection = replace(detection, picture=rgb, darkness=darkness)
    unseen = None
    secret_glass = _may_hold_writing(hidden, detection.glass)
    if secret_glass.any():
        detection = _in_blocks(detection, secret_glass)
        scanned = _scanned_cells(analysis, Unlabelled(sighting, hidden).cell_map())
        scanned_blocks = _block_maximum(scanned.view(np.uint8), secret_glass).astype(bool)
        unseen = Unseen(secret_glass, scanned_blocks & secret_glass)
    return Unlabelled(replace(sighting, rgb=rgb, detection=detection, unseen=unseen), hidden)


def _may_hold_writing(hidden: Mask, glass: Mask) -> Mask:
    """The hidden glass, but for strips as narrow as its rim, where tissue must be planned as it first was."""
    radius_cells = _NARROWEST_WRITING_UM / 2 / CELL_UM
    return dilate(erode(hidden & glass, radius_cells), radius_cells) & hidden & glass


def _in_blocks(detection: Detection, secret_glass: Mask) -> Detection:
    """A block takes the worst of its cells: the mask loses no tissue, and focus and blank fields keep off artifacts."""

    def coarse(plane: Array) -> Array:
        return _where(secret_glass, _block_maximum(plane, secret_glass), plane)

    # One sure cell makes its block worth scanning, but only a block that is sure all over is plain tissue.
    tissue = detection.scores["tissue"]
    least = 255 - _block_maximum(255 - tissue, secret_glass)
    most = _block_maximum(tissue, secret_glass).clip(max=int(255 * detection.thresholds.mask))
    scores = {name: coarse(plane) for name, plane in detection.scores.items()}
    scores["tissue"] = _where(secret_glass, np.maximum(least, most), tissue)
    fine_tissue = coarse(detection.fine_tissue)
    return replace(detection, scores=scores, fine_tissue=fine_tissue, darkness=coarse(detection.darkness))


def _scanned_cells(analysis: Analysis, cell_map: PixelMap) -> Mask:
    """The plan's scan area, on the detection's cells."""
    assert analysis.scan
    scan, grid = analysis.scan
    scanned = np.zeros_like(analysis.detection.glass)
    columns, rows = _nearest_cells(grid.to_um(positions(scan)), cell_map, scanned).T
    scanned[rows, columns] = True
    return scanned


def _nearest_cells(points_um: Points | list[Point], cell_map: PixelMap, plane: Mask) -> Indices:
    last_cell = np.subtract(size_of(plane), 1)
    return np.asarray(cell_map.to_px(points_um).round().astype(int).clip(0, last_cell))


def _boxed(suspect: Suspect) -> Suspect:
    outline_um = np.array(suspect.outline_um)
    left, top = outline_um.min(axis=0).tolist()
    right, bottom = outline_um.max(axis=0).tolist()
    box_um = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return suspect.model_copy(update={"outline_um": box_um, "holes_um": []})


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
