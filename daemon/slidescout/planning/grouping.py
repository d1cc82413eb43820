"""Group a lattice's fields into regions. Labels are by row and column: a number for each region, and 0 for no tile."""

import cv2
import numpy as np

from slidescout.imaging.boxes import Spans, cover_boxes
from slidescout.imaging.masks import positions
from slidescout.imaging.pieces import boxes_round, pieces_of, runs_of
from slidescout.imaging.types import Array, Mask
from slidescout.planning.lattice import Lattice
from slidescout.planning.stage_limits import allowed
from slidescout.settings.scanner import Scanner


def group_fields(needed: Mask, merge_um: float, scanner: Scanner) -> Array:
    """Fields that touch share a region, as do those with less than the merging distance of empty fields between."""
    step_x_um, step_y_um = scanner.step_um
    columns = max(1, round(merge_um / step_x_um))
    rows = max(1, round(merge_um / step_y_um))
    merged = cv2.dilate(needed.view(np.uint8), np.ones((rows, columns), np.uint8)).view(bool)
    return np.asarray(pieces_of(merged).labels * needed)


def group_into_boxes(labels: Array, lattice: Lattice, scanner: Scanner) -> Array:
    """Grow regions to their bounding boxes until none touch; then cut them into boxes that clear the keep-outs."""
    filled = _bounding_boxes(labels)
    while True:
        grown = _bounding_boxes(pieces_of(filled).labels)
        if np.array_equal(grown, filled):
            break
        filled = grown
    centres_um = lattice.centres_um(positions(filled))
    filled[filled] = allowed(centres_um, scanner)
    return _cut_into_boxes(filled)


def _bounding_boxes(labels: Array) -> Mask:
    """The mask of every region's bounding box. A region's fields need not touch."""
    runs = runs_of(labels > 0)
    regions = labels[runs.y, runs.x] - 1
    left, top, width, height = boxes_round(runs, regions, int(labels.max())).T
    return cover_boxes(labels.shape, Spans(left, left + width), Spans(top, top + height))


def _cut_into_boxes(fields: Mask) -> Array:
    """A run of fields joins the box above it if that has just the same columns, and else starts a new box."""
    labels = np.zeros(fields.shape, np.intp)
    label_of_run: dict[tuple[int, int, int], int] = {}
    count = 0
    for x, y, length in np.column_stack(runs_of(fields)).tolist():
        label = label_of_run.get((x, y - 1, length))
        if label is None:
            count += 1
            label = count
        label_of_run[x, y, length] = label
        labels[y, x : x + length] = label
    return labels
