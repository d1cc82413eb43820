"""Keep what a person draws to the glass. A loose loop must not send the objective over the label."""

import cv2
import numpy as np

from slidescout.data.corrections import AnyCorrection, Correction
from slidescout.errors import BadRequest
from slidescout.imaging import Affine, Mask, transform
from slidescout.service.desk.hiding import Unlabelled

_LEAST_CORNERS = 3
_NO_PARENT = -1


def confined(corrections: list[AnyCorrection], unlabelled: Unlabelled) -> list[AnyCorrection]:
    """A polygon that adds more than open glass is replaced by its parts on that glass."""
    kept: list[AnyCorrection] = []
    for correction in corrections:
        if isinstance(correction, Correction) and correction.action == "add":
            kept += _parts_on_glass(correction, unlabelled)
        else:
            kept.append(correction)
    return kept


def _parts_on_glass(polygon: Correction, unlabelled: Unlabelled) -> list[Correction]:
    open_glass = unlabelled.sighting.detection.glass & ~unlabelled.secret_glass()
    added, _ = unlabelled.corrected_cells([polygon])
    if added.any() and not (added & ~open_glass).any():
        return [polygon]
    if parts := _polygons_of(added & open_glass, unlabelled.cells_to_px()):
        return parts
    raise BadRequest("that lies off the glass, or where the picture is hidden")


def _polygons_of(cells: Mask, to_px: Affine) -> list[Correction]:
    contours, hierarchy = cv2.findContours(cells.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings_px = {
        index: transform(to_px, contour[:, 0]).tolist()
        for index, contour in enumerate(contours)
        if len(contour) >= _LEAST_CORNERS
    }
    parents = {index: hierarchy[0, index, 3] for index in rings_px}
    polygons = []
    for index, outline_px in rings_px.items():
        if parents[index] == _NO_PARENT:
            holes_px = [rings_px[hole] for hole, parent in parents.items() if parent == index]
            polygons.append(Correction(action="add", outline_px=outline_px, holes_px=holes_px))
    return polygons
