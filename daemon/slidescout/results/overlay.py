"""The picture of a plan that an operator reviews. The label is hidden."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from slidescout.data.artifacts import ARTIFACT_KINDS, traits_of
from slidescout.imaging import above
from slidescout.imaging.geometry import affine_scale, box_corners, compose, stretch, transform
from slidescout.imaging.resize import rescale, rescale_labels, size_of
from slidescout.imaging.types import Array
from slidescout.planner import Analysis

Colour = tuple[int, int, int]

HIDDEN = traits_of("not_glass").colour
_TISSUE, _TILE, _FOCUS, _BLANK, _LEFT_OUT = (0, 170, 60), (40, 100, 230), (255, 225, 0), (0, 205, 215), (255, 0, 255)
_SCANNED_SUSPECT, _LISTED_SUSPECT = (255, 0, 130), (150, 90, 40)
_ARTIFACTS: dict[str, Colour] = {kind: traits_of(kind).colour for kind in ARTIFACT_KINDS if kind != "not_glass"}
_VERDICTS = {
    "ok": (120, 230, 140),
    "review": (255, 200, 60),
    "no_tissue": (220, 220, 220),
    "bad_preview": (255, 110, 110),
}
_LONG_SIDE_PX = (1100, 2000)
_LEAST_WIDTH_PX = 1080  # room for the legend
FOOTER_PX = 60
_FRACTION_BITS = 3


def draw_overlay(analysis: Analysis) -> Array:
    plan, detection = analysis.plan, analysis.detection
    longest = int(np.clip(max(detection.picture.shape), *_LONG_SIDE_PX))
    width, height = (max(1, round(side * longest / max(plan.image_size))) for side in plan.image_size)
    size = width, height
    picture = rescale(detection.picture, size).copy()

    hidden = detection.hidden()
    for name, colour in (*_ARTIFACTS.items(), ("tissue", _TISSUE)):
        if name in detection.scores:
            cut = detection.thresholds.mask if name == "tissue" else detection.thresholds.artifact
            found = above(cv2.resize(detection.scores[name], size), cut)
            contours, _ = cv2.findContours(found.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
            cv2.drawContours(picture, contours, -1, colour, 2 if name == "tissue" else 1)
    cover = cv2.merge([np.full((height, width), value, np.uint8) for value in HIDDEN])
    cv2.copyTo(cover, rescale_labels(hidden.view(np.uint8), size), picture)  # after the outlines, which trace writing

    um_to_px = cv2.invertAffineTransform(compose(np.array(plan.px_to_um), stretch(size, plan.image_size)))
    _draw_plan(picture, analysis, um_to_px)
    page = cv2.copyMakeBorder(
        picture, 0, FOOTER_PX, 0, max(0, _LEAST_WIDTH_PX - width), cv2.BORDER_CONSTANT, value=(28, 30, 34)
    )
    _draw_footer(page[height:], analysis, 1000 * affine_scale(um_to_px))
    return page


def _draw_plan(picture: Array, analysis: Analysis, um_to_px: Array) -> None:
    plan = analysis.plan

    def boxes(centres_um: ArrayLike, size_um: ArrayLike, colour: Colour, thickness: int, on: Array = picture) -> None:
        points = (transform(um_to_px, box_corners(centres_um, size_um)) * 2**_FRACTION_BITS).round().astype(np.int32)
        cv2.polylines(on, list(points), True, colour, thickness, cv2.LINE_8, _FRACTION_BITS)

    tiled = picture.copy()
    boxes([tile for region in plan.regions for tile in region.tiles_um], plan.field_um, _TILE, 1, tiled)
    cv2.addWeighted(tiled, 0.35, picture, 0.65, 0, picture)
    outlines = [transform(um_to_px, np.array(region.outline_um)).round().astype(np.int32) for region in plan.regions]
    cv2.polylines(picture, outlines, True, _TILE, 1)
    boxes([(field.x_um, field.y_um) for field in plan.compensation], plan.field_um, _BLANK, 2)
    for decision, colour in (("listed", _LISTED_SUSPECT), ("scanned", _SCANNED_SUSPECT)):
        suspects = (suspect for suspect in plan.suspects if suspect.decision == decision)
        outlines = [transform(um_to_px, np.array(suspect.outline_um)).round().astype(np.int32) for suspect in suspects]
        cv2.polylines(picture, outlines, True, colour, 1)
    bounds = np.reshape([piece.bounds_um for piece in plan.left_out], (-1, 2, 2))
    boxes(bounds.mean(axis=1), bounds[:, 1] - bounds[:, 0] + 400, _LEFT_OUT, 1)
    for point in (point for region in plan.regions for point in region.focus_points):
        centre = transform(um_to_px, np.array([point.x_um, point.y_um])).round().astype(int).tolist()
        cv2.circle(picture, centre, 5, (0, 0, 0), cv2.FILLED, cv2.LINE_AA)
        cv2.circle(picture, centre, 3, _FOCUS, cv2.FILLED, cv2.LINE_AA)


def _draw_footer(footer: Array, analysis: Analysis, px_per_mm: float) -> None:
    plan = analysis.plan

    def write(text: str, x: int, y: int, colour: Colour = (235, 235, 235)) -> int:
        cv2.putText(footer, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.48, colour, 1, cv2.LINE_AA)
        return x + cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.48, 1)[0][0] + 14

    write(
        plan.summary().removeprefix(plan.verdict).strip(), write(plan.verdict, 10, 22, _VERDICTS[plan.verdict]) - 8, 22
    )
    legend = {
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
    x = 10
    for name, colour in legend.items():
        cv2.rectangle(footer, (x, 38), (x + 10, 48), colour, cv2.FILLED)
        x = write(name, x + 15, 48)
    length_mm = next((mm for mm in (20, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02) if mm * px_per_mm <= 110), 0.005)
    start = size_of(footer)[0] - 75 - round(length_mm * px_per_mm)
    cv2.rectangle(footer, (start, 41), (size_of(footer)[0] - 76, 45), (235, 235, 235), cv2.FILLED)
    write(f"{length_mm:g} mm", size_of(footer)[0] - 68, 48)
