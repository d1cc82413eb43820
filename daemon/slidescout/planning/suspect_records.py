"""One record for each suspect, with an outline that an operator can send back as a correction."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from slidescout.data.plan import LooksLike, Suspect
from slidescout.imaging import Array, Indices, Mask, Points, box_corners, dilate
from slidescout.imaging.pieces import Pieces
from slidescout.planning.grid import Grid
from slidescout.planning.masks import SlideMasks
from slidescout.planning.objects import Objects
from slidescout.planning.suspects import LEAST_SUSPECT_MM2, Suspicions

_FRINGE_UM = 200  # every edge of tissue is a little uncertain, and is no suspect for that
_NO_OPINION = 0.1
_BORDER_CELLS = 1  # an outline runs this far outside, so that excluding it leaves nothing behind
_LARGEST_BOXED_CELLS = 8  # a side: a smaller suspect's outline is its box


class Suspects(NamedTuple):
    records: list[Suspect]
    scanned: Pieces
    order: Indices
    """For each scanned suspect, which of those pieces it is."""

    def scanned_in(self, mask: Mask) -> list[Suspect]:
        if not mask.any():
            return []
        return [self.records[number] for number in np.flatnonzero(self.scanned.count_in(mask)[self.order]).tolist()]

    def listed(self) -> list[Suspect]:
        return [suspect for suspect in self.records if suspect.decision == "listed"]


def describe_suspects(suspicions: Suspicions, scan: Mask, masks: SlideMasks) -> Suspects:
    """The scanned ones come first, and within each group the largest."""
    away_from_tissue = ~dilate(masks.tissue, masks.grid.cells(_FRINGE_UM))
    doubted_scan = scan & (masks.to_scan | suspicions.scanned()) & away_from_tissue
    scanned = Objects.of(doubted_scan, masks)
    listed = Objects.of(suspicions.listed & ~dilate(scan, masks.grid.cells(_FRINGE_UM)), masks)

    scanned_order = _largest_first(scanned)
    records = _records(scanned, scanned_order, "scanned", suspicions, masks.grid, first_id=0)
    records += _records(listed, _largest_first(listed), "listed", suspicions, masks.grid, first_id=len(records))
    return Suspects(records, scanned.pieces, scanned_order)


def _largest_first(objects: Objects) -> Indices:
    order = np.argsort(-objects.area_mm2, kind="stable")
    return np.asarray(order[objects.area_mm2[order] >= LEAST_SUSPECT_MM2])


def _records(
    objects: Objects,
    order: Indices,
    decision: Literal["scanned", "listed"],
    suspicions: Suspicions,
    grid: Grid,
    first_id: int,
) -> list[Suspect]:
    if not len(order):
        return []
    looks = _looks(objects, suspicions)
    corners = objects.pieces.boxes[:, :2]
    sizes = objects.pieces.boxes[:, 2:]
    boxes_um = grid.to_um(box_corners(corners + (sizes - 1) / 2, sizes + 2 * _BORDER_CELLS)).round(1).tolist()
    is_boxed = (sizes.max(axis=1) <= _LARGEST_BOXED_CELLS).tolist()
    areas_mm2 = objects.area_mm2.round(3).tolist()
    chances = objects.tissue.round(2).tolist()
    records = []
    for number, index in enumerate(order.tolist(), first_id):
        outline, *holes = (
            [boxes_um[index]] if is_boxed[index] else (ring.tolist() for ring in _rings(objects, index, grid))
        )
        records.append(
            Suspect(
                id=number,
                outline_um=outline,
                holes_um=holes,
                area_mm2=areas_mm2[index],
                looks_like=looks[index],
                tissue_probability=chances[index],
                decision=decision,
            )
        )
    return records


def _looks(objects: Objects, suspicions: Suspicions) -> list[LooksLike]:
    """Whichever scores highest. What the network has no opinion of looks like tissue."""
    scores: dict[LooksLike, Array] = {"tissue": np.maximum(objects.tissue, _NO_OPINION)}
    for kind, probability in objects.artifacts.items():
        scores[kind] = probability
    causes: dict[LooksLike, Mask] = {
        "stain": suspicions.stain,
        "empty_ring": suspicions.empty_rings,
        "glare": suspicions.glare,
    }
    for name, mask in causes.items():
        if mask.any():  # over half of an object makes it that, whatever the network says
            scores[name] = 2 * objects.pieces.count_in(mask) / objects.pieces.areas
    names = list(scores)
    return [names[best] for best in np.argmax(list(scores.values()), axis=0).tolist()]


def _rings(objects: Objects, index: int, grid: Grid) -> list[Points]:
    """The outline, then the holes."""
    room = _BORDER_CELLS + 1
    own = cv2.copyMakeBorder(objects.pieces.alone(index).view(np.uint8), room, room, room, room, cv2.BORDER_CONSTANT)
    grown = cv2.dilate(own, np.ones((2 * _BORDER_CELLS + 1,) * 2, np.uint8))
    contours, _ = cv2.findContours(grown, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    corner = objects.pieces.boxes[index, :2] - room
    rings = sorted(contours, key=cv2.contourArea, reverse=True)
    return [grid.to_um(ring[:, 0] + corner).round(1) for ring in rings]
