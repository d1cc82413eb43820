"""What a plan is worth against a slide's truth. The plan must be made with the default settings."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data import Plan, needs_a_person
from slidescout.imaging import Mask, Points
from slidescout.settings import Scanner
from slidescout_training.evaluation.truth import FOCUS_CLEARANCE_UM, Truth, window

_SCANNER = Scanner()
_FOCUS_REACH_UM = 3000

# What each fault costs a lab, in seconds. Lost tissue has no price: it is set well above all the rest.
REVIEW_SECONDS = 60
_LOST_PIECE_SECONDS = 300
_MOST_LOST_COUNTED = 3  # of one slide, or a single unreadable microarray would decide everything
_BAD_FOCUS_SECONDS = 5
_TILE_SECONDS = 0.1


class PlanScores(NamedTuple):
    """Each can be summed over slides."""

    images: int
    images_with_tissue: int
    pieces: int
    lost: int
    """Pieces of 0.05 mm2 or more with over 5% outside the tiles."""
    silent: int
    """Slides that lost a piece, and were not sent to a person."""
    covered: float
    """The share of the slide's tissue that is inside the tiles; 0 if it has none."""
    tiles: int
    tiles_needed: int
    """The fewest that cover the truth on a fixed grid."""
    stray_tiles: int
    focus_points: int
    good_focus_points: int
    reach: float
    """The share of the slide's tissue that is near a good focus point; 0 if it has none."""
    blank_fields: int
    clean_blank_fields: int
    unserved: int
    """Slides with tissue and no focus point, plus those with room and no blank field."""
    reviews: int
    """Slides with tissue whose verdict is not `ok`."""
    slides_not_found: int
    pale_mm2: float
    pale_found_mm2: float
    pale_scanned_mm2: float
    cost_seconds: float

    @property
    def tile_ratio(self) -> float:
        return self.tiles / max(self.tiles_needed, 1)

    @property
    def mean_covered(self) -> float:
        return _share(self.covered, self.images_with_tissue)

    @property
    def mean_reach(self) -> float:
        return _share(self.reach, self.images_with_tissue)

    @property
    def good_focus_share(self) -> float:
        return self.good_focus_points / max(self.focus_points, 1)

    @property
    def pale_found_share(self) -> float:
        return _share(self.pale_found_mm2, self.pale_mm2)

    @property
    def pale_scanned_share(self) -> float:
        return _share(self.pale_scanned_mm2, self.pale_mm2)

    @property
    def mean_cost_seconds(self) -> float:
        return self.cost_seconds / self.images


def total(scores: Iterable[PlanScores]) -> PlanScores:
    return PlanScores(*map(sum, zip(*scores, strict=True)))


def scanned_by(plan: Plan, truth: Truth) -> Mask:
    field_px = _field_px(plan, truth)
    scanned = np.zeros_like(truth.tissue)
    for centre_px in _tiles_px(plan, truth):
        scanned[window(centre_px, field_px)] = True
    return scanned


def score_plan(plan: Plan, found: Mask, truth: Truth) -> PlanScores:
    """`found` is the plan's tissue mask."""
    um_per_px = truth.slide.um_per_px
    field_px = _field_px(plan, truth)
    has_tissue = bool(truth.tissue.any())

    scanned = scanned_by(plan, truth)
    lost = int(np.count_nonzero(truth.lost_pieces(scanned)))
    tiles_px = truth.judged(_tiles_px(plan, truth), field_px)
    needed = truth.tiles_needed(field_px * (1 - np.array(_SCANNER.overlap)))

    focus_um = [(point.x_um, point.y_um) for region in plan.regions for point in region.focus_points]
    focus_px = truth.judged(_in_pixels(focus_um, truth), 1)
    good_focus_px = [point for point in focus_px if truth.is_good_focus(point, FOCUS_CLEARANCE_UM / um_per_px)]

    blanks_um = [(field.x_um, field.y_um) for field in plan.compensation]
    blanks_px = truth.judged(_in_pixels(blanks_um, truth), field_px)
    lacks_focus = has_tissue and not focus_um
    lacks_blank = not blanks_um and truth.has_room_for_a_blank(field_px)

    return PlanScores(
        images=1,
        images_with_tissue=int(has_tissue),
        pieces=truth.piece_count,
        lost=lost,
        silent=int(lost > 0 and not needs_a_person(plan.verdict)),
        covered=_share_of_tissue(scanned, truth),
        tiles=len(tiles_px),
        tiles_needed=needed,
        stray_tiles=sum(truth.is_stray(centre_px, field_px) for centre_px in tiles_px),
        focus_points=len(focus_px),
        good_focus_points=len(good_focus_px),
        reach=_share_of_tissue(_within_reach(good_focus_px, truth), truth),
        blank_fields=len(blanks_px),
        clean_blank_fields=sum(truth.is_blank(centre_px, field_px) for centre_px in blanks_px),
        unserved=lacks_focus + lacks_blank,
        reviews=int(has_tissue and plan.verdict != "ok"),
        slides_not_found=sum(reason.code == "slide_not_found" for reason in plan.reasons),
        pale_mm2=_area_mm2(truth.pale, truth),
        pale_found_mm2=_area_mm2(truth.pale & found, truth),
        pale_scanned_mm2=_area_mm2(truth.pale & scanned, truth),
        cost_seconds=_cost_seconds(plan, lost, len(tiles_px) - needed, focus_px, truth),
    )


def _cost_seconds(plan: Plan, lost: int, needless_tiles: int, focus_px: Points, truth: Truth) -> float:
    """A focus point is priced by the whole pixels round it, wherever in its own pixel it lies."""
    clearance_px = int(FOCUS_CLEARANCE_UM / truth.slide.um_per_px)
    bad_focus = sum(not truth.is_good_focus(point_px, clearance_px) for point_px in focus_px.round())
    return (
        _LOST_PIECE_SECONDS * min(lost, _MOST_LOST_COUNTED)
        + REVIEW_SECONDS * needs_a_person(plan.verdict)
        + _BAD_FOCUS_SECONDS * bad_focus
        + _TILE_SECONDS * needless_tiles
    )


def _in_pixels(points_um: list[tuple[float, float]], truth: Truth) -> Points:
    return np.asarray(np.reshape(points_um, (-1, 2)) / truth.slide.um_per_px)


def _tiles_px(plan: Plan, truth: Truth) -> Points:
    return _in_pixels([tile for region in plan.regions for tile in region.tiles_um], truth)


def _field_px(plan: Plan, truth: Truth) -> Points:
    return np.asarray(np.divide(plan.field_um, truth.slide.um_per_px))


def _within_reach(points_px: list[Points], truth: Truth) -> Mask:
    near = np.zeros(truth.tissue.shape, np.uint8)
    radius_px = round(_FOCUS_REACH_UM / truth.slide.um_per_px)
    for x, y in points_px:
        cv2.circle(near, (round(x), round(y)), radius_px, 1, cv2.FILLED)
    return near.view(bool)


def _area_mm2(mask: Mask, truth: Truth) -> float:
    return int(np.count_nonzero(mask)) * truth.pixel_mm2


def _share_of_tissue(mask: Mask, truth: Truth) -> float:
    tissue_px = int(np.count_nonzero(truth.tissue))
    return int(np.count_nonzero(mask & truth.tissue)) / max(tissue_px, 1)


def _share(part: float, whole: float) -> float:
    """Of nothing, nothing is missed."""
    return part / whole if whole else 1.0
