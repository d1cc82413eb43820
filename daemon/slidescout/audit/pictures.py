"""The report's pictures of one slide: the macro, the scan as it lies on it, and the missed pieces. No label shows."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.audit.auditor import Findings
from slidescout.audit.records import MissedPiece
from slidescout.audit.scan_content import with_margin
from slidescout.detection import CELL_UM, Detector
from slidescout.detection.prepare import is_upright
from slidescout.files import encode_jpeg
from slidescout.files.scan_overview import OVERVIEW_UM_PER_PX, ScanOverview
from slidescout.imaging import (
    Affine,
    Mask,
    Rgb,
    Size,
    above,
    compose,
    dilate,
    frame_corners,
    outlines,
    rescale,
    rescale_labels,
    scaled_size,
    size_of,
    stretch,
    transform,
)
from slidescout.results import HIDDEN

Marks = dict[tuple[int, int, int], Mask]
"""Masks that span the macro, by the colour of their outlines."""

_LONG_SIDE_PX = 900
_JPEG_QUALITY = 72
_SCAN_BOX = (40, 100, 230)
_MISSED = (235, 30, 30)
_DOUBT = (255, 160, 0)
_NOT_SCANNED = (205, 215, 235)
_MARK_RIM_PX = 3  # or the outline would hide a small piece
_MOST_CLOSE_UPS = 6
_SHEET_HEIGHT_PX = 260
_GUTTER_PX = 4
_CLOSE_UP_ROOM = 1.5  # times the piece's length
_SMALLEST_CLOSE_UP_SHARE = 0.04  # of the macro's length, so about 3 mm
_TISSUE_RIM_UM = 500


class Pictures(NamedTuple):
    """JPEG files."""

    macro: bytes
    scan: bytes
    missed: bytes | None


def draw_pictures(findings: Findings, detector: Detector) -> Pictures:
    hidden = findings.detection.hidden()
    size = _picture_size(findings.macro)
    macro = _hiding(findings.macro, hidden)
    marks = _marks(findings)
    marked = _marked(rescale(macro, size), marks)
    if findings.placement:
        to_picture = compose(stretch(size_of(macro), size), findings.placement.to_macro)
        corners_px = transform(to_picture, frame_corners(size_of(findings.scan.rgb)))
        cv2.polylines(marked, [corners_px.round().astype(np.int32)], True, _SCAN_BOX, 1, cv2.LINE_AA)
        scan = _marked(_hiding(_laid(findings.scan, to_picture, size), hidden), marks)
    else:
        scan = _tissue_alone(findings.scan.rgb, detector)
    pieces = findings.audit.pieces + findings.audit.doubts
    return Pictures(_jpeg(marked), _jpeg(scan), _jpeg(_close_ups(macro, pieces, marks)) if pieces else None)


def _marks(findings: Findings) -> Marks:
    """Only what the audit lists."""
    marks: Marks = {}
    if findings.missed and findings.audit.doubts:
        marks[_DOUBT] = findings.missed.doubts_mask
    if findings.missed and findings.audit.pieces:
        marks[_MISSED] = findings.missed.mask
    return marks


def _picture_size(rgb: Rgb) -> Size:
    return scaled_size(rgb, _LONG_SIDE_PX / max(size_of(rgb)))


def _jpeg(picture: Rgb) -> bytes:
    return encode_jpeg(np.rot90(picture) if is_upright(picture) else picture, _JPEG_QUALITY)


def _hiding(rgb: Rgb, hidden: Mask) -> Rgb:
    cover = cv2.merge([np.full(rgb.shape[:2], value, np.uint8) for value in HIDDEN])
    return cv2.copyTo(cover, rescale_labels(hidden.view(np.uint8), size_of(rgb)), rgb.copy())


def _marked(rgb: Rgb, marks: Marks) -> Rgb:
    marked = rgb.copy()
    for colour, mask in marks.items():
        resized = cv2.resize(mask * np.uint8(255), size_of(rgb), interpolation=cv2.INTER_AREA) > 0
        cv2.polylines(marked, outlines(dilate(resized, _MARK_RIM_PX)), True, colour, 2)
    return marked


def _laid(scan: ScanOverview, to_picture: Affine, size: Size) -> Rgb:
    shown = scan.rgb.copy()
    shown[~scan.stored] = _NOT_SCANNED
    return cv2.warpAffine(shown, to_picture, size, borderValue=_NOT_SCANNED)


def _tissue_alone(scan: Rgb, detector: Detector) -> Rgb:
    """A scan can take in the label. With no place on the macro it is not known where, so only its tissue is shown."""
    padded = with_margin(scan)
    detection = detector.detect(padded, OVERVIEW_UM_PER_PX)
    tissue = above(detection.scores["tissue"], detection.thresholds.mask)
    hidden = detection.hidden() | ~dilate(tissue, _TISSUE_RIM_UM / CELL_UM)
    shown = _hiding(padded, hidden)
    return rescale(shown, _picture_size(shown))


def _close_ups(macro: Rgb, pieces: list[MissedPiece], marks: Marks) -> Rgb:
    """The first few pieces, row after row."""
    shown = pieces[:_MOST_CLOSE_UPS]
    down = 1 if len(shown) < 3 else 2
    across = max(down, math.ceil(len(shown) / down))
    pitch_px = _SHEET_HEIGHT_PX // down
    sheet = np.full((down * pitch_px, across * pitch_px, 3), 255, np.uint8)
    for index, piece in enumerate(shown):
        row, column = divmod(index, across)
        close_up = _close_up(macro, piece, marks, pitch_px - _GUTTER_PX)
        from_corner = sheet[row * pitch_px :, column * pitch_px :]
        from_corner[: len(close_up), : len(close_up)] = close_up
    return sheet


def _close_up(macro: Rgb, piece: MissedPiece, marks: Marks, side_px: int) -> Rgb:
    corners_px = np.reshape(piece.bounds_px, (2, 2))
    length_px = np.ptp(corners_px, axis=0).max()
    span_px = max(_CLOSE_UP_ROOM * length_px, _SMALLEST_CLOSE_UP_SHARE * max(size_of(macro)))
    corner_px = corners_px.mean(axis=0) - span_px / 2
    enlarging = side_px / span_px * np.column_stack([np.eye(2), -corner_px])
    size = (side_px, side_px)
    enlarged: Marks = {}
    for colour, mask in marks.items():
        to_close_up = compose(enlarging, stretch(size_of(mask), size_of(macro)))
        enlarged[colour] = cv2.warpAffine(mask.view(np.uint8), to_close_up, size).view(bool)
    close_up = _marked(cv2.warpAffine(macro, enlarging, size, flags=cv2.INTER_CUBIC, borderValue=HIDDEN), enlarged)
    return np.rot90(close_up) if is_upright(macro) else close_up
