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
    fill_polygon,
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
    ends = [np.roll(ring, -1, axis=0) for ring in rings]
    fill_polygon(drawn, np.concatenate(rings), np.concatenate(ends), value)
    if value == _ADDED:  # so that the thinnest sliver counts
        outline = rings[0].round().clip(-_FURTHEST_DRAWN, _FURTHEST_DRAWN).astype(np.int32)
        cv2.polylines(drawn, [outline], True, _ADDED)


def _coverage(mask: Mask, size: Size) -> Grey:
    """From 0 to 255."""
    return cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA)
