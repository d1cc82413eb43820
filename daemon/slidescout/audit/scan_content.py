"""What a scan's overview shows: how dark it is against its own glass, and where tiles were filled in."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from slidescout.audit.darkness import OPAQUE_CODES, darkness_of
from slidescout.detection import CELL_UM, FLAT_GLASS, Detector
from slidescout.errors import BadImage
from slidescout.files.scan_overview import OVERVIEW_UM_PER_PX, ScanOverview
from slidescout.imaging import (
    Floats,
    Grey,
    Mask,
    Rgb,
    Scores,
    Size,
    dilate,
    erode,
    pieces_of,
    rescale,
    scaled_size,
    size_of,
)

# A skipped tile is filled with one colour. Ink and pale tissue can be as even, but not over so wide an area.
_EVEN_LEVELS = 1
_LEAST_FILL_PX = 9
_LEAST_ODD_FILL_PX = 25  # of a colour that is neither the glass's, nor white, nor black
_GLASS_LIKE_SHARE = 0.98
_BLACK_LEVEL = 8
_WHITE_LEVEL = 253
_SEAM_PX = 3  # JPEG rings beside a filled tile
_GLASS_SPREAD_LEVELS = 4
_LEAST_GLASS_BORDER_SHARE = 0.4
_STRAIGHT_SHARE_OF_A_FILL = 0.6

_GLASS_PERCENTILE = 97
_GLASS_SAMPLE_PX = 20_000
_TOO_DARK_FOR_GLASS_SHARE = 0.97
_DIMMEST_BRIGHT_FIELD = 100

_LANDMARK_CODES = 14  # between cells that touch
_VISIBLE_CODES = 24  # about 4% of the light
_SURROUNDINGS_UM = 300
_LEAST_HOLDER_EDGE_CELLS = 30
_HOLDER_RIM_CELLS = 4
_MARGIN_PX = 32


class ScanContent(NamedTuple):
    """Each picture spans the scan, in the overview's pixels or in cells like a detection's."""

    flat: Rgb
    """With glass in place of whatever was skipped."""
    scanned: Mask
    """Less what was plainly skipped."""
    filled: Mask
    """What may be a skipped tile. In a clean scan, so may all the bare glass."""
    black: Mask
    """What is a black fill, or else opaque."""
    darkness_cells: Grey
    glass_cells: Mask
    """What was scanned, less any holder or label."""

    @classmethod
    def of(cls, overview: ScanOverview) -> Self:
        grey = cv2.cvtColor(overview.rgb, cv2.COLOR_RGB2GRAY)
        scanned = overview.stored & ~_white_fill(grey, overview.stored)
        even = _even(grey, _LEAST_FILL_PX)
        glass = _glass_colour(overview.rgb, scanned, even)
        black = even & (grey <= _BLACK_LEVEL)
        glass_like = cv2.inRange(overview.rgb, _GLASS_LIKE_SHARE * glass, np.full(3, 255.0)) > 0
        filled = (even & glass_like) | black | _even(grey, _LEAST_ODD_FILL_PX)
        flat = cv2.transform(overview.rgb, np.diag(FLAT_GLASS / glass))
        flat[filled | ~scanned] = FLAT_GLASS

        cells = scaled_size(flat, OVERVIEW_UM_PER_PX / CELL_UM)
        darkness_cells = darkness_of(rescale(flat, cells))
        lit = scanned & ~dilate(black, _SEAM_PX)
        lit_cells = rescale(lit * np.uint8(255), cells) == 255
        return cls(flat, scanned, filled, black, darkness_cells, lit_cells & ~_holder(darkness_cells, lit_cells))

    @property
    def size(self) -> Size:
        return size_of(self.flat)

    def stain(self) -> Grey:
        """The darkness of the darkest colour channel, since a macro's camera may be sensitive to just that."""
        red, green, blue = cv2.split(self.flat)
        darkest = cv2.min(cv2.min(red, green), blue)
        return darkness_of(cv2.cvtColor(darkest, cv2.COLOR_GRAY2RGB))

    def tissue(self, detector: Detector) -> Scores:
        """By the network's own look at the scan, which is sharper than the macro, and in colour."""
        padded = with_margin(self.flat)
        scores = detector.detect(padded, OVERVIEW_UM_PER_PX).scores["tissue"]
        return cv2.resize(scores, size_of(padded))[_MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX]

    def landmark_cells(self) -> Mask:
        """Edges and grain. A smooth shadow or tint is no landmark, since the macro's is flattened away."""
        contrast = cv2.morphologyEx(self.darkness_cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return np.asarray((contrast > _LANDMARK_CODES) & erode(self.glass_cells, 1))

    def most_tissue_mm2(self) -> float:
        """Generously: all that shows in the scan, with its surroundings."""
        visible = (self.darkness_cells > _VISIBLE_CODES) & self.glass_cells
        cells = np.count_nonzero(dilate(visible | self.landmark_cells(), _SURROUNDINGS_UM / CELL_UM))
        return float(cells * (CELL_UM / 1000) ** 2)


def with_margin(rgb: Rgb) -> Rgb:
    """Of glass, so that the smallest scan is a picture that the detector takes."""
    margins = (_MARGIN_PX,) * 4
    return cv2.copyMakeBorder(rgb, *margins, cv2.BORDER_CONSTANT, value=(FLAT_GLASS,) * 3)


def _white_fill(grey: Grey, stored: Mask) -> Mask:
    """White glass borders only on things. A white fill borders on darker glass, or ends along the tiles' edges."""
    white = dilate(erode(grey >= _WHITE_LEVEL, 1), 1)
    is_fill = _borders_on_glass(white, grey, stored) or _straight_share(white, stored) > _STRAIGHT_SHARE_OF_A_FILL
    return white if is_fill else np.zeros_like(white)


def _borders_on_glass(white: Mask, grey: Grey, stored: Mask) -> bool:
    border = grey[dilate(white, _SEAM_PX) & ~dilate(white, _SEAM_PX - 1) & stored]
    if not border.size:
        return False
    level = np.median(border)
    is_one_level = np.mean(np.abs(border - level) <= _GLASS_SPREAD_LEVELS) > _LEAST_GLASS_BORDER_SHARE
    return bool(is_one_level and _DIMMEST_BRIGHT_FIELD < level < _WHITE_LEVEL - _GLASS_SPREAD_LEVELS)


def _straight_share(white: Mask, stored: Mask) -> float:
    """Of its outline, what runs along the rows or the columns for half a tile or more."""
    outline_px = 0
    straight_px = 0
    for mask, known in ((white, stored), (white.T, stored.T)):
        edges = np.ascontiguousarray((mask[1:] != mask[:-1]) & known[1:] & known[:-1]).view(np.uint8)
        outline_px += int(np.count_nonzero(edges))
        if edges.size:
            straight = cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones((1, _LEAST_FILL_PX), np.uint8))
            straight_px += int(np.count_nonzero(straight))
    return straight_px / max(outline_px, 1)


def _even(grey: Grey, side_px: int) -> Mask:
    """All the squares of that size that have one grey level."""
    square = np.ones((side_px, side_px), np.uint8)
    is_middle = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square) <= _EVEN_LEVELS
    return cv2.dilate(is_middle.view(np.uint8), square).view(bool)


def _glass_colour(rgb: Rgb, scanned: Mask, even: Mask) -> Floats:
    """The brightest colour that is no fill. It errs to the bright side, so that pale tissue is never taken for it."""
    sample = rgb[~dilate(even | ~scanned, _SEAM_PX)]
    if not len(sample):
        sample = rgb.reshape(-1, 3)
    glass = np.percentile(sample[:: 1 + len(sample) // _GLASS_SAMPLE_PX], _GLASS_PERCENTILE, axis=0)
    evenly_lit = rgb[even & scanned & (rgb[..., 1] >= _DIMMEST_BRIGHT_FIELD)][::_LEAST_FILL_PX]
    if len(evenly_lit):  # where the glass is even right up to the tissue, the sample holds none of it
        even_glass = np.median(evenly_lit, axis=0)
        if glass.mean() < _TOO_DARK_FOR_GLASS_SHARE * even_glass.mean():
            glass = even_glass
    if glass.min() < _DIMMEST_BRIGHT_FIELD:
        raise BadImage("the scan is dark, as a fluorescence scan is: only bright-field scans can be audited")
    return np.asarray(glass)


def _holder(darkness: Grey, lit: Mask) -> Mask:
    """What is opaque and reaches in from outside: a clip or the label, which the macro lights in its own way."""
    opaque = pieces_of(darkness > OPAQUE_CODES)
    rim = ~erode(np.pad(lit, 1), 1)[1:-1, 1:-1]
    return dilate(opaque.select(opaque.count_in(rim) > _LEAST_HOLDER_EDGE_CELLS), _HOLDER_RIM_CELLS)
