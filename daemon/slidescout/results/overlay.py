"""The picture of a plan that an operator reviews. It shows one slide, and the label is hidden."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.artifacts import ARTIFACT_KINDS, traits_of
from slidescout.data.plan import Plan
from slidescout.data.record import Point
from slidescout.detection.found import Detection
from slidescout.imaging import above
from slidescout.imaging.geometry import affine_scale, box_corners, stretch
from slidescout.imaging.resize import rescale, rescale_labels, size_of
from slidescout.imaging.types import Mask, Rgb, Size
from slidescout.planner import Analysis

Colour = tuple[int, int, int]

HIDDEN = traits_of("not_glass").colour
_TISSUE = (0, 170, 60)
_TILE = (40, 100, 230)
_FOCUS = (255, 225, 0)
_BLANK = (0, 205, 215)
_LEFT_OUT = (255, 0, 255)
_SCANNED_SUSPECT = (255, 0, 130)
_LISTED_SUSPECT = (150, 90, 40)
_PAGE = (28, 30, 34)
_TEXT = (235, 235, 235)
_ARTIFACTS: dict[str, Colour] = {kind: traits_of(kind).colour for kind in ARTIFACT_KINDS if kind != "not_glass"}
_VERDICTS = {
    "ok": (120, 230, 140),
    "review": (255, 200, 60),
    "no_tissue": (220, 220, 220),
    "bad_preview": (255, 110, 110),
}
_LEGEND = {
    "tissue": _TISSUE,
    "tiles": _TILE,
    "focus": _FOCUS,
    "blank": _BLANK,
    **_ARTIFACTS,
    "suspect": _SCANNED_SUSPECT,
    "listed": _LISTED_SUSPECT,
    "left out": _LEFT_OUT,
    "hidden": HIDDEN,
}

FOOTER_PX = 60
_LONG_SIDE_PX = (1100, 2000)
_LEAST_WIDTH_PX = 1080  # room for the legend
_FRACTION_BITS = 3
_TILE_OPACITY = 0.35
_LEFT_OUT_PADDING_UM = 400  # or the box round a speck would hide it
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FONT_SCALE = 0.48
_BAR_LENGTHS_MM = (20, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.005)
_LONGEST_BAR_PX = 110


def draw_overlay(analysis: Analysis) -> Rgb:
    box = analysis.box
    size = _overlay_size(analysis)
    picture = rescale(analysis.detection.picture, size).copy()
    _outline_findings(picture, analysis.detection)
    pixel_map = PixelMap.of(analysis.plan).after(box.to_picture).after(stretch(size, box.size))
    _outline_suspects(picture, analysis.plan, pixel_map)
    picture = with_label_hidden(picture, analysis.detection.hidden())  # after the outlines, which trace writing
    _draw_plan(picture, analysis.plan, pixel_map)

    width, height = size
    padding_px = max(0, _LEAST_WIDTH_PX - width)
    page = cv2.copyMakeBorder(picture, 0, FOOTER_PX, 0, padding_px, cv2.BORDER_CONSTANT, value=_PAGE)
    footer = page[height:]
    _write_summary(footer, analysis.plan)
    _draw_legend(footer)
    _draw_scale_bar(footer, px_per_mm=1000 / affine_scale(pixel_map.affine))
    return page


def with_label_hidden(picture: Rgb, hidden: Mask) -> Rgb:
    """A copy. `hidden` spans the picture, at any resolution."""
    cover = np.empty(picture.shape, np.uint8)
    cv2.rectangle(cover, (0, 0), size_of(picture), HIDDEN, cv2.FILLED)
    shown = rescale_labels((~hidden).view(np.uint8), size_of(picture))
    return cv2.copyTo(picture, shown, cover)


def _overlay_size(analysis: Analysis) -> Size:
    longest_px = int(np.clip(max(analysis.detection.picture.shape), *_LONG_SIDE_PX))
    width, height = (max(1, round(side * longest_px / max(analysis.box.size))) for side in analysis.box.size)
    return width, height


def _outline_findings(picture: Rgb, detection: Detection) -> None:
    for name, colour in (*_ARTIFACTS.items(), ("tissue", _TISSUE)):
        if name not in detection.scores:
            continue
        cut = detection.thresholds.mask if name == "tissue" else detection.thresholds.artifact
        found = above(cv2.resize(detection.scores[name], size_of(picture)), cut)
        contours, _ = cv2.findContours(found.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, contours, -1, colour, 2 if name == "tissue" else 1)


def _outline_suspects(picture: Rgb, plan: Plan, pixel_map: PixelMap) -> None:
    for decision, colour in (("listed", _LISTED_SUSPECT), ("scanned", _SCANNED_SUSPECT)):
        outlines_um = (suspect.outline_um for suspect in plan.suspects if suspect.decision == decision)
        _draw_outlines(picture, pixel_map, outlines_um, colour)


def _draw_plan(picture: Rgb, plan: Plan, pixel_map: PixelMap) -> None:
    tiled = picture.copy()
    tiles_um = [tile for region in plan.regions for tile in region.tiles_um]
    _draw_boxes(tiled, pixel_map, tiles_um, plan.field_um, _TILE)
    cv2.addWeighted(tiled, _TILE_OPACITY, picture, 1 - _TILE_OPACITY, 0, picture)
    _draw_outlines(picture, pixel_map, (region.outline_um for region in plan.regions), _TILE)

    blanks_um = [(field.x_um, field.y_um) for field in plan.compensation]
    _draw_boxes(picture, pixel_map, blanks_um, plan.field_um, _BLANK, thickness=2)
    bounds_um = np.reshape([piece.bounds_um for piece in plan.left_out], (-1, 2, 2))
    sizes_um = bounds_um[:, 1] - bounds_um[:, 0] + _LEFT_OUT_PADDING_UM
    _draw_boxes(picture, pixel_map, bounds_um.mean(axis=1), sizes_um, _LEFT_OUT)

    points_um = [(point.x_um, point.y_um) for region in plan.regions for point in region.focus_points]
    for centre_px in pixel_map.to_px(np.reshape(points_um, (-1, 2))).round().astype(int).tolist():
        cv2.circle(picture, centre_px, 5, (0, 0, 0), cv2.FILLED, cv2.LINE_AA)
        cv2.circle(picture, centre_px, 3, _FOCUS, cv2.FILLED, cv2.LINE_AA)


def _draw_boxes(
    picture: Rgb, pixel_map: PixelMap, centres_um: ArrayLike, size_um: ArrayLike, colour: Colour, thickness: int = 1
) -> None:
    corners_px = pixel_map.to_px(box_corners(centres_um, size_um))
    fixed_point = (corners_px * 2**_FRACTION_BITS).round().astype(np.int32)
    cv2.polylines(picture, list(fixed_point), True, colour, thickness, cv2.LINE_8, _FRACTION_BITS)


def _draw_outlines(picture: Rgb, pixel_map: PixelMap, outlines_um: Iterable[list[Point]], colour: Colour) -> None:
    outlines_px = [pixel_map.to_px(outline_um).round().astype(np.int32) for outline_um in outlines_um]
    cv2.polylines(picture, outlines_px, True, colour, 1)


def _write_summary(footer: Rgb, plan: Plan) -> None:
    slot, verdict, rest = plan.summary().rpartition(f"{plan.verdict} (")
    x = _write(footer, slot, 10, 22) if slot else 10
    x = _write(footer, plan.verdict, x, 22, _VERDICTS[plan.verdict])
    _write(footer, verdict.removeprefix(plan.verdict) + rest, x, 22)


def _draw_legend(footer: Rgb) -> None:
    x = 10
    for name, colour in _LEGEND.items():
        cv2.rectangle(footer, (x, 38), (x + 10, 48), colour, cv2.FILLED)
        x = _write(footer, name, x + 15, 48) + 14


def _draw_scale_bar(footer: Rgb, px_per_mm: float) -> None:
    fitting = (length_mm for length_mm in _BAR_LENGTHS_MM if length_mm * px_per_mm <= _LONGEST_BAR_PX)
    length_mm = next(fitting, _BAR_LENGTHS_MM[-1])
    end = footer.shape[1] - 75
    cv2.rectangle(footer, (end - round(length_mm * px_per_mm), 41), (end - 1, 45), _TEXT, cv2.FILLED)
    _write(footer, f"{length_mm:g} mm", end + 7, 48)


def _write(footer: Rgb, text: str, x: int, y: int, colour: Colour = _TEXT) -> int:
    """Gives the x at which the text ends."""
    cv2.putText(footer, text, (x, y), _FONT, _FONT_SCALE, colour, 1, cv2.LINE_AA)
    (width, _), _ = cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)
    return x + width
