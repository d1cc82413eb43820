"""Where a scan does not show what the macro shows, whatever that is."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.audit.darkness import OPAQUE_CODES, most_within
from slidescout.audit.layers import MacroLayers, ScanLayers
from slidescout.imaging import Grey, Mask, above, dilate, erode, pieces_of

FAINTEST_CODES = 16
"""About 2.5% of the light. What is fainter on the macro may be a gap in the tissue."""

_PLAIN_CODES = 50  # where the scan shows real glass, anything fainter is a shadow on the macro

# A pixel is 50 um. Each share is of one darkness against another.
_EDGE_SLACK_PX = 1  # for the error of the placing, and of the tissue's outline
_CUT_REACH_PX = 2
_CUT_SHARE = 0.5
_BLANK_SHARE = 0.3
_HALO_PX = 3  # the macro's lens spreads dark tissue this far
_BODY_SHARE = 0.75
_SLIVER_SHARE = 0.4
_SLIVER_PROBABILITY = 0.78
_SMALL_PIECE_MM2 = 2.0
_SHADOW_PX = 8  # lit from the front, tissue casts a shadow this far
_SHADOW_SHARE = 0.55
_STRAY_CODES = 60  # about a tenth of the light
_STRAY_SHARE = 0.25
_STRAY_REACH_PX = 24


class Gaps(NamedTuple):
    unscanned: Mask
    blank: Mask
    """The scan has pixels there, and they are blank where the macro is dark."""
    surely_blank: Mask
    """Less what the macro's blur, a shadow or a slip of the placing would explain."""
    slivers: Mask
    """Blank edges of plain tissue, beside a skipped tile. Each may be a cut, or only the macro's blur."""

    def within(self, tissue: Mask) -> Mask:
        """What the scan lacks of that tissue."""
        skipped = self.blank & dilate(self.surely_blank & tissue, _HALO_PX)
        return tissue & (self.unscanned | skipped)


def find_gaps(macro: MacroLayers, scan: ScanLayers) -> Gaps:
    is_dark = (macro.darkness >= _PLAIN_CODES) | ((macro.darkness >= FAINTEST_CODES) & dilate(scan.filled, _HALO_PX))
    expected = cv2.convertScaleAbs(macro.darkness, alpha=_BLANK_SHARE) * is_dark
    # Thick ink and opaque tissue are as even in a scan as a skipped tile.
    is_truly_even = macro.pen | (scan.black & (most_within(macro.darkness, _EDGE_SLACK_PX) > OPAQUE_CODES))
    blank = scan.scanned & (scan.stain < expected) & ~is_truly_even
    explained = _halo(macro, scan, expected) | _shadow(macro, scan) | _slipped(macro, scan)
    return Gaps(_unscanned(macro, scan), blank, blank & ~explained, _slivers(macro, scan, blank))


def _unscanned(macro: MacroLayers, scan: ScanLayers) -> Mask:
    """The scan's edge is given some slack, unless the scan itself shows that it cuts through something."""
    is_cut = most_within(scan.stain, _CUT_REACH_PX) > _CUT_SHARE * np.maximum(macro.darkness, FAINTEST_CODES)
    return np.asarray(~dilate(scan.scanned, _EDGE_SLACK_PX) | (~scan.scanned & is_cut))


def _slivers(macro: MacroLayers, scan: ScanLayers, blank: Mask) -> Mask:
    is_plain = above(macro.scores, _SLIVER_PROBABILITY)
    is_solid = macro.darkness >= _SLIVER_SHARE * most_within(macro.darkness, _HALO_PX)
    cores = blank & is_plain & is_solid & dilate(scan.filled, _CUT_REACH_PX)
    return blank & dilate(cores, _EDGE_SLACK_PX) | _small_and_pale(is_plain, macro) & scan.filled


def _small_and_pale(tissue: Mask, macro: MacroLayers) -> Mask:
    """Of such a piece the network sees more than the darkness shows, and a sliver is a large share."""
    pieces = pieces_of(tissue)
    small = pieces.select(pieces.areas * macro.px_mm2 <= _SMALL_PIECE_MM2)
    return np.asarray(small & (most_within(macro.darkness, _HALO_PX) < _PLAIN_CODES))


def _halo(macro: MacroLayers, scan: ScanLayers, expected: Grey) -> Mask:
    """Beside what the scan shows, the macro's blur passes for more of it. A piece's own body is darker than a blur."""
    is_body = macro.darkness >= _BODY_SHARE * most_within(macro.darkness, _HALO_PX)
    is_cut_off = is_body & dilate(scan.filled, _HALO_PX) & (most_within(scan.stain, _EDGE_SLACK_PX) < expected)
    return np.asarray((most_within(scan.stain, _HALO_PX) >= expected) & ~is_cut_off)


def _shadow(macro: MacroLayers, scan: ScanLayers) -> Mask:
    caster = np.minimum(most_within(scan.stain, _SHADOW_PX), most_within(macro.darkness, _SHADOW_PX))
    return np.asarray(macro.darkness <= _SHADOW_SHARE * caster)


def _slipped(macro: MacroLayers, scan: ScanLayers) -> Mask:
    """Near something that only the scan shows, the two may be out of step, as through a lens that distorts."""
    is_stray = (scan.stain > _STRAY_CODES) & (most_within(macro.darkness, _CUT_REACH_PX) < _STRAY_SHARE * scan.stain)
    return most_within(erode(is_stray, 1).view(np.uint8), _STRAY_REACH_PX).view(bool)
