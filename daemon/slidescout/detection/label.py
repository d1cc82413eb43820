"""Where the label is. It can name a patient, so pictures hide it; its barcode is read only when asked for."""

import cv2
import numpy as np

from slidescout.data.plan import Barcode
from slidescout.detection.detector import CELL_UM, Detection
from slidescout.imaging.masks import dilate, erode
from slidescout.imaging.pieces import pieces_of
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Array

_WHOLE_SLIDE_UM = 50_000  # a longer picture may have a label at an end
_LABEL_UM = 30_000  # from the picture's end, with the holder
_LEAST_LABEL_UM = 22_000
_MARKED_SHARE = 0.25  # of the slide's width: more label, print and pen than this is a label
_WRITTEN_SHARE = 0.06  # of an end's area: a white label can show as no more than its writing
_RIM_UM = 500
_LEAST_CODE_CELLS = 50  # a label is at least 5 mm each way; the holder is narrower
_TISSUE_SURROUND_UM = 1500


def label_cells(detection: Detection) -> Array:
    """The detection's cells that may show a label. Doubt hides more."""
    found = {name: plane > int(255 * detection.thresholds.avoid) for name, plane in detection.scores.items()}
    tissue = detection.scores["tissue"] > int(255 * detection.thresholds.mask)
    solid = erode(found.get("not_glass", np.zeros_like(tissue)) & ~tissue, 2)  # a sliver has no room for writing
    hidden = dilate(solid, 2 + _RIM_UM / CELL_UM)
    marked = (
        hidden | found.get("dirt", False) | (found.get("pen", False) & ~dilate(tissue, _TISSUE_SURROUND_UM / CELL_UM))
    )
    if max(hidden.shape) * CELL_UM < _WHOLE_SLIDE_UM:
        return hidden if "not_glass" in found else ~dilate(tissue, _TISSUE_SURROUND_UM / CELL_UM)
    lengthwise = np.transpose if hidden.shape[0] > hidden.shape[1] else np.asarray
    depth, least = int(_LABEL_UM / CELL_UM), int(_LEAST_LABEL_UM / CELL_UM)
    middle = np.s_[min(hidden.shape) // 5 : min(hidden.shape) - min(hidden.shape) // 5]
    # Dirt is not writing if the rest of the slide is as dirty.
    dirtiness = lengthwise(marked & ~hidden)[middle, least:-least].mean()
    ends = [[lengthwise(mask)[:, ::direction][:, :depth] for mask in (hidden, marked)] for direction in (1, -1)]
    label_found = any(end[middle, :least].mean() > 0.8 for end, _ in ends)  # a slide has only one
    for end, marks in ends:
        writing = (marks & ~end)[middle, :least].mean() > _WRITTEN_SHARE + dirtiness
        end[:, : np.flatnonzero(end[middle].mean(axis=0) > _MARKED_SHARE).max(initial=-1) + 1] = True
        if "not_glass" not in found:
            end[:] = True
        elif writing and not label_found:
            end[:, :least] = True
    return hidden


def read_barcode(rgb: Array, detection: Detection) -> Barcode | None:
    """The first code in the larger label areas."""
    import zxingcpp  # most plans never need it

    hidden = label_cells(detection)
    solid = cv2.morphologyEx(
        hidden.view(np.uint8), cv2.MORPH_OPEN, np.ones((_LEAST_CODE_CELLS,) * 2, np.uint8), borderValue=0
    )
    pieces, scale = pieces_of(solid.view(bool)), np.tile(np.divide(size_of(rgb), size_of(hidden)), 2)
    for x, y, width, height in (pieces.boxes[np.argsort(-pieces.areas)] * scale).astype(int):
        for code in zxingcpp.read_barcodes(cv2.cvtColor(rgb[y : y + height, x : x + width], cv2.COLOR_RGB2GRAY)):
            return Barcode(format=code.format.name, text=code.text)
    return None
