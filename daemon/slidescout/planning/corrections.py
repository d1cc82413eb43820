"""Draw an operator's corrections on a grid that spans the slide's part of the preview."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.corrections import AnyCorrection, Correction, FocusCorrection, MaskCorrection, SuspectCorrection
from slidescout.detection.found import Detection
from slidescout.detection.prepare import GLASS_CODE
from slidescout.files.corrections import decode_correction_mask
from slidescout.imaging import (
    Array,
    Grey,
    Mask,
    Points,
    Size,
    above,
    compose,
    dilate,
    erode,
    rescale,
    rescale_labels,
    size_of,
    stretch,
    transform,
)
from slidescout.imaging.boxes import PixelBox

_UNTOUCHED, _ADDED, _EXCLUDED, _DISMISSED = range(4)
_VALUES = {"add": _ADDED, "take": _ADDED, "exclude": _EXCLUDED, "dismiss": _DISMISSED}
_OVERSAMPLING = 2
_VISIBLE_CODES = 20  # over the glass's: about 3% of the light
_FURTHEST_DRAWN = 2**20  # OpenCV's lines overflow beyond
_EDGES_AT_ONCE = 2000  # bounds the memory that their crossings take


class Corrected(NamedTuple):
    """Twice as fine as the cells."""

    added: Mask
    excluded: Mask

    def on_cells(self) -> tuple[Mask, Mask]:
        """A cell that an outline cuts through counts as added, and not as excluded: it may hold tissue."""
        width, height = size_of(self.added)
        cells = (width // _OVERSAMPLING, height // _OVERSAMPLING)
        added_share = rescale(self.added * np.uint8(255), cells)
        excluded_share = rescale(self.excluded * np.uint8(255), cells)
        return added_share > 0, excluded_share == 255


def draw_corrections(
    corrections: Sequence[AnyCorrection], detection: Detection, box: PixelBox, image_size: Size, pixel_map: PixelMap
) -> Corrected | None:
    """On the detection's cells, which span the `box` of the preview. Later ones lie on top.

    `pixel_map` is the whole preview's.
    """
    areas = [correction for correction in corrections if not isinstance(correction, FocusCorrection)]
    if not areas:
        return None
    columns, rows = size_of(detection.glass)
    size = (_OVERSAMPLING * columns, _OVERSAMPLING * rows)
    from_px = cv2.invertAffineTransform(compose(box.to_picture, stretch(size, box.size)))
    drawn = np.full(size[::-1], _UNTOUCHED, np.uint8)
    for correction in areas:
        if isinstance(correction, MaskCorrection):
            added, excluded = decode_correction_mask(correction.mask_png, image_size)
            drawn[_coverage(excluded[box.window], size) == 255] = _EXCLUDED
            drawn[_coverage(added[box.window], size) > 0] = _ADDED
            continue
        for rings_px in _polygons_px(correction, pixel_map):
            rings = [transform(from_px, ring_px) for ring_px in rings_px]
            _draw_polygon(drawn, rings, _VALUES[correction.action])
    # A small suspect's outline is a box, which may take in plain tissue beside it.
    plain_tissue = above(rescale_labels(detection.scores["tissue"], size), detection.thresholds.mask)
    return Corrected(drawn == _ADDED, (drawn == _EXCLUDED) | (drawn == _DISMISSED) & ~plain_tissue)


def visible_matter(grey: Grey) -> Mask:
    """What an outline may have been drawn round, by the cells' darkness. Anything under three cells wide is dust."""
    return dilate(erode(grey > GLASS_CODE + _VISIBLE_CODES, 1), 1)


def _polygons_px(correction: Correction | SuspectCorrection, pixel_map: PixelMap) -> Iterator[list[Points]]:
    """Each as its outline, then its holes."""
    if isinstance(correction, Correction):
        yield [np.array(ring) for ring in correction.rings()]
        return
    for suspect in correction.suspects:
        yield [pixel_map.to_px(ring) for ring in (suspect.outline_um, *suspect.holes_um)]


def _draw_polygon(drawn: Array, rings: list[Points], value: int) -> None:
    _fill(drawn, rings, value)
    if value == _ADDED:  # so that the thinnest sliver counts
        outline = rings[0].round().clip(-_FURTHEST_DRAWN, _FURTHEST_DRAWN).astype(np.int32)
        cv2.polylines(drawn, [outline], True, _ADDED)


def _coverage(mask: Mask, size: Size) -> Grey:
    """From 0 to 255."""
    return cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA)


def _fill(drawn: Array, rings: list[Points], value: int) -> None:
    """By the even-odd rule. OpenCV's own fill takes time in the square of the points, where edges cross."""
    starts = np.concatenate(rings)
    ends = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings])
    limits = drawn.shape[::-1]
    left, top = np.ceil(starts.min(axis=0)).clip(0, limits).astype(int)
    right, bottom = np.ceil(starts.max(axis=0)).clip(0, limits).astype(int)
    if left == right or top == bottom:
        return
    crossings = np.zeros((bottom - top, right - left + 1), np.uint8)
    for first in range(0, len(starts), _EDGES_AT_ONCE):
        edges = np.s_[first : first + _EDGES_AT_ONCE]
        _count_crossings(crossings, starts[edges] - (left, top), ends[edges] - (left, top))
    inside = np.bitwise_xor.accumulate(crossings[:, :-1] & 1, axis=1).view(bool)
    np.copyto(drawn[top:bottom, left:right], np.uint8(value), where=inside)


def _count_crossings(crossings: Array, starts: Points, ends: Points) -> None:
    """Count each edge in every row that it crosses, at the first pixel to its right."""
    height, width = crossings.shape
    first_rows = np.ceil(np.minimum(starts[:, 1], ends[:, 1])).clip(0, height).astype(int)
    counts = np.ceil(np.maximum(starts[:, 1], ends[:, 1])).clip(0, height).astype(int) - first_rows
    rows = np.arange(counts.sum()) + np.repeat(first_rows - counts.cumsum() + counts, counts)
    run, rise = (ends - starts).T
    slopes = run / np.where(counts > 0, rise, 1)
    x = np.repeat(starts[:, 0] - slopes * starts[:, 1], counts) + np.repeat(slopes, counts) * rows
    np.add.at(crossings.ravel(), rows * width + np.ceil(x).clip(0, width - 1).astype(int), np.uint8(1))
