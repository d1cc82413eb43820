"""One slide as the page draws it. Every position is in the preview's pixels, and nothing traces the label."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.plan import Plan, Suspect
from slidescout.data.reasons import ReasonCode
from slidescout.imaging import Affine, Array, Grey, Mask, compose, rescale_labels, size_of, stretch, transform
from slidescout.imaging.boxes import PixelBox
from slidescout.planner import Analysis
from slidescout.review.wording import OTHER_LISTED, OTHER_SCANNED, WORDS, Words
from slidescout.service.desk.desk import Desk, Opened
from slidescout.service.desk.work import obstacle_to_approval
from slidescout.settings.config import Config

Json = dict[str, Any]
Rings = list[list[list[float]]]

_OUTLINE_TOLERANCE_PX = 0.7
_LEFT_OUT_BY_REASON = {
    ReasonCode.OUT_OF_REACH: ("out_of_reach",),
    ReasonCode.ALL_LEFT_OUT: ("too_small", "excluded"),
}


def view_of(desk: Desk, opened: Opened, config: Config) -> Json:
    analysis = desk.analysis(opened)
    unlabelled = desk.store.unlabelled(opened.slide)
    hidden = unlabelled.hidden
    plan = analysis.plan
    canvas = _Canvas(PixelMap.of(plan), analysis.box)
    suspects = unlabelled.visible_suspects(plan)
    steps = opened.work.steps
    return {
        "slide": opened.slide,
        "last_step_by": steps[-1].by if steps else None,
        "obstacle": obstacle_to_approval(plan),
        "estimate": plan.estimate,
        "profile": plan.profile,
        "profiles": config.profile_names(),
        "um_per_px": analysis.sighting.frame.um_per_px,
        "box": canvas.edges_of(np.ones_like(hidden)),
        "visible_box": None if hidden.all() else canvas.edges_of(~hidden),
        "findings": _findings(plan, suspects, opened.slide.reasons, canvas),
        "suspects": [{"record": suspect, "rings": canvas.rings_of(suspect)} for suspect in suspects],
        **_layers(analysis, hidden, canvas),
    }


class _Canvas:
    """Turns masks and micrometres into the preview's pixels."""

    def __init__(self, pixel_map: PixelMap, box: PixelBox) -> None:
        self._pixel_map = pixel_map
        self._box = box

    def to_px(self, points_um: ArrayLike) -> list[list[float]]:
        return _rounded(self._pixel_map.to_px(np.reshape(points_um, (-1, 2))))

    def rings_of(self, suspect: Suspect) -> Rings:
        return [self.to_px(ring) for ring in (suspect.outline_um, *suspect.holes_um)]

    def contours_of(self, mask: Mask | Grey) -> Rings:
        """The outlines and holes of a mask that spans the slide's box."""
        contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        to_px = self._from_cells(mask)
        simplified = (cv2.approxPolyDP(contour, _OUTLINE_TOLERANCE_PX, closed=True) for contour in contours)
        return [_rounded(transform(to_px, contour[:, 0])) for contour in simplified]

    def edges_of(self, mask: Mask) -> list[list[float]]:
        """Two opposite corners of the box round such a mask."""
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        corners = np.array([(x, y), (x + width, y + height)]) - 0.5
        return _rounded(transform(self._from_cells(mask), corners))

    def _from_cells(self, mask: Array) -> Affine:
        return compose(self._box.to_picture, stretch(size_of(mask), self._box.size))


def _rounded(points: Array) -> list[list[float]]:
    rows: list[list[float]] = points.round(1).tolist()
    return rows


def _layers(analysis: Analysis, hidden: Mask, canvas: _Canvas) -> Json:
    plan = analysis.plan
    shown = rescale_labels((~hidden).view(np.uint8), analysis.box.size)
    tissue = analysis.mask()[analysis.box.window] * shown
    points_um = [(point.x_um, point.y_um) for region in plan.regions for point in region.focus_points]
    # Through a lens the fields' shapes differ a little, which no screen shows.
    um_to_px = np.linalg.inv(np.array(plan.px_to_um)[:, :2])
    return {
        "tissue": canvas.contours_of(tissue),
        "excluded": canvas.contours_of(analysis.corrected.excluded) if analysis.corrected else [],
        "field_sides": (um_to_px * plan.field_um).T.tolist(),
        "tiles": canvas.to_px([tile for region in plan.regions for tile in region.tiles_um]),
        "blank_fields": canvas.to_px([(field.x_um, field.y_um) for field in plan.compensation]),
        "focus_points": [{"um": um, "px": px} for um, px in zip(points_um, canvas.to_px(points_um), strict=True)],
    }


def _findings(plan: Plan, suspects: list[Suspect], first_codes: list[str], canvas: _Canvas) -> list[Json]:
    """Each reason with what it points at, then the suspects that no reason is about. None is in two findings."""
    unclaimed = {suspect.id: suspect for suspect in suspects}
    findings = []
    reasons = {reason.code: reason for reason in plan.reasons if reason.code in WORDS}
    for code, reason in reasons.items():
        ids = [*reason.suspects]
        if code == ReasonCode.GLARE:
            ids += [suspect.id for suspect in suspects if suspect.looks_like == "glare"]
        own = [unclaimed.pop(suspect_id) for suspect_id in ids if suspect_id in unclaimed]
        left_out = _LEFT_OUT_BY_REASON.get(ReasonCode(code), ())
        boxes = [canvas.to_px(piece.bounds_um) for piece in plan.left_out if piece.reason in left_out]
        findings.append(_finding(code, WORDS[code], ReasonCode(code).verdict != "ok", own, boxes))
    findings.sort(key=lambda finding: bool(finding["suspects"]))  # or cards would push the short ones out of sight

    scanned = [suspect for suspect in unclaimed.values() if suspect.decision == "scanned"]
    listed = [suspect for suspect in unclaimed.values() if suspect.decision == "listed"]
    if scanned:
        # A few answers clear that reason. Its other suspects stay where the operator is working.
        is_cleared = ReasonCode.UNCERTAIN_TISSUE in set(first_codes) - reasons.keys()
        findings.insert(0 if is_cleared else len(findings), _finding("scanned", OTHER_SCANNED, False, scanned))
    if listed:
        findings.append(_finding("listed", OTHER_LISTED, False, listed))
    return findings


def _finding(code: str, words: Words, is_doubt: bool, suspects: list[Suspect], boxes: Sequence[Any] = ()) -> Json:
    """The suspects with most at stake come first."""
    ranked = sorted(suspects, key=lambda suspect: -suspect.area_mm2 * suspect.tissue_probability)
    ids = [suspect.id for suspect in ranked]
    return {"code": code, **words._asdict(), "is_doubt": is_doubt, "suspects": ids, "boxes": boxes}
