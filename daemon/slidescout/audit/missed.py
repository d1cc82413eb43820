"""The pieces of tissue that a scan lacks."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.audit.darkness import most_within
from slidescout.audit.gaps import FAINTEST_CODES, Gaps, find_gaps
from slidescout.audit.layers import MacroLayers, ScanLayers
from slidescout.audit.records import MissedPiece, Where
from slidescout.imaging import Floats, Mask, Scores, above, dilate, pieces_of, transform
from slidescout.imaging.pieces import Pieces

_LEAST_PIECE_MM2 = 0.15  # smaller crumbs cannot be told from dirt on a macro
_LEAST_MISSED_SHARE = 0.03  # of a piece,
_MISSED_MM2 = (0.01, 0.15)  # but never less than the first, and never more than the second
_LEAST_DOUBTED_SHARE = 0.02
_LEAST_CUT_PIECE_MM2 = 0.25  # on a smaller one, the outline's error is as large as a cut
_LEAST_CUT_MM2 = 0.04
_SURE_PROBABILITY = 0.78
_FRINGE_PROBABILITY = 0.25
_HINT_PROBABILITY = 0.1
_LEAST_VISIBLE_SHARE = 0.3  # a mere hint on bare glass is noise

_SCANNED_TISSUE_PROBABILITY = 0.8
_CONTINUATION_PX = 16  # 0.8 mm
_CONTINUATION_SHARE = 0.5  # of the darkness of the part that was scanned
_SEAM_PX = 3
_EMPTY_CODES = 4
_GONE_SHARE = 0.8


class Missed(NamedTuple):
    """The masks are on the layers' grid."""

    tissue: Mask
    pieces: list[MissedPiece]
    mask: Mask
    doubts: list[MissedPiece]
    """What was left out too, and may or may not be tissue."""
    doubts_mask: Mask


def find_missed(macro: MacroLayers, scan: ScanLayers) -> Missed:
    gaps = find_gaps(macro, scan)
    continued = _continuations(macro, scan, gaps)
    vouched_for = continued & ~macro.artifact
    tissue = macro.tissue() | vouched_for
    scores = np.maximum(macro.scores, vouched_for * np.uint8(255 * _SCANNED_TISSUE_PROBABILITY))
    sure = _Lack(tissue, gaps.within(tissue), scores, macro, scan, _LEAST_MISSED_SHARE)
    is_cut = (sure.pieces_mm2 >= _LEAST_CUT_PIECE_MM2) & (sure.missed_mm2 >= _LEAST_CUT_MM2)
    is_plain = is_cut | (sure.missed_mm2 >= _LEAST_PIECE_MM2)
    is_sure = sure.is_sizeable & is_plain & (sure.probability >= _SURE_PROBABILITY)
    sure_mask = sure.mask_of(is_sure)

    on_the_rim = above(macro.scores, _SURE_PROBABILITY) & ~macro.inner_glass
    likely = macro.tissue(_FRINGE_PROBABILITY) | continued | on_the_rim
    hints = pieces_of(macro.tissue(_HINT_PROBABILITY))
    lone_hints = hints.select(hints.count_in(tissue) == 0)  # round a piece, a hint is only its blur
    lacking = gaps.within(likely | lone_hints) | (gaps.slivers & tissue)
    possible = _Lack(likely | lone_hints, lacking, scores, macro, scan, _LEAST_DOUBTED_SHARE)
    is_visible = possible.share_in(macro.darkness >= FAINTEST_CODES) >= _LEAST_VISIBLE_SHARE
    is_credible = is_visible | (possible.probability >= macro.threshold)
    is_doubt = possible.is_sizeable & is_credible & (possible.pieces.count_in(sure_mask) == 0)
    return Missed(tissue, sure.records(is_sure), sure_mask, possible.records(is_doubt), possible.mask_of(is_doubt))


def too_large_for(macro: MacroLayers, room_mm2: float) -> Missed:
    """The pieces that a scan with only so much room for tissue lacks, wherever it lies."""
    tissue = macro.tissue()
    pieces = pieces_of(tissue)
    probability = _mean_probability(pieces, tissue, macro.scores)
    is_missed = (pieces.areas * macro.px_mm2 > room_mm2 + _LEAST_PIECE_MM2) & (probability >= _SURE_PROBABILITY)
    missed = np.flatnonzero(is_missed).tolist()
    records = [_record(pieces, index, tissue, "unplaced", probability[index], macro) for index in missed]
    return Missed(tissue, _largest_first(records), pieces.select(is_missed), [], np.zeros_like(tissue))


def _continuations(macro: MacroLayers, scan: ScanLayers, gaps: Gaps) -> Mask:
    """What is plainly tissue in the scan, and what goes on from it, as dark, where the scan ends."""
    seen = above(scan.scores, _SCANNED_TISSUE_PROBABILITY) & scan.scanned & (macro.darkness > FAINTEST_CODES)
    level = most_within(macro.darkness * seen, _CONTINUATION_PX)
    is_as_dark = (level > 0) & (macro.darkness > _CONTINUATION_SHARE * level)
    is_beyond = gaps.unscanned | dilate(seen, _SEAM_PX)
    joined = pieces_of((seen | (is_as_dark & is_beyond)) & macro.glass)
    return joined.meeting(seen)


class _Lack:
    """What the scan lacks of each piece of a mask."""

    def __init__(
        self, tissue: Mask, lacking: Mask, scores: Scores, macro: MacroLayers, scan: ScanLayers, least_share: float
    ) -> None:
        """`lacking` is the part of `tissue` that lies in the scan's gaps."""
        self._macro = macro
        self._box = scan.box
        self.pieces = pieces_of(tissue)
        self._lacking = lacking | self._gone(scan)
        self.probability = _mean_probability(self.pieces, self._lacking, scores)
        self.pieces_mm2 = self.pieces.areas * macro.px_mm2
        self.missed_mm2 = self.pieces.count_in(self._lacking) * macro.px_mm2
        least_mm2 = np.clip(least_share * self.pieces_mm2, *_MISSED_MM2)
        self.is_sizeable: Mask = (self.pieces_mm2 >= _LEAST_PIECE_MM2) & (self.missed_mm2 >= least_mm2)

    def mask_of(self, chosen: Mask) -> Mask:
        return self._lacking & self.pieces.select(chosen)

    def share_in(self, mask: Mask) -> Floats:
        """Of what each piece lacks."""
        return np.asarray(self.pieces.count_in(self._lacking & mask) / self.pieces.count_in(self._lacking).clip(1))

    def records(self, chosen: Mask) -> list[MissedPiece]:
        is_skipped = self.share_in(self._box) > 0.5
        records = []
        for index in np.flatnonzero(chosen).tolist():
            where: Where = "skipped" if is_skipped[index] else "outside"
            records.append(_record(self.pieces, index, self._lacking, where, self.probability[index], self._macro))
        return _largest_first(records)

    def _gone(self, scan: ScanLayers) -> Mask:
        """A piece of which the scan shows next to nothing is missed, however faint it is on the macro."""
        absent = (scan.filled & ~scan.black) | ~scan.scanned
        empty_px = self.pieces.count_in(absent & (scan.stain < _EMPTY_CODES))
        return absent & self.pieces.select(empty_px > _GONE_SHARE * self.pieces.areas)


def _mean_probability(pieces: Pieces, where: Mask, scores: Scores) -> Floats:
    sums = np.bincount(pieces.labels[where], scores[where] / 255, len(pieces.areas) + 1)[1:]
    return np.asarray(sums / pieces.count_in(where).clip(1))


def _record(
    pieces: Pieces, index: int, lacking: Mask, where: Where, probability: float, macro: MacroLayers
) -> MissedPiece:
    piece = pieces.alone(index)
    missed = piece & lacking[pieces.window(index)]
    x, y, width, height = cv2.boundingRect(missed.view(np.uint8))
    corners = pieces.boxes[index, :2] + np.array([(x, y), (x + width - 1, y + height - 1)])
    (x0, y0), (x1, y1) = transform(macro.to_macro, corners).round().tolist()
    return MissedPiece(
        missed_mm2=macro.area_mm2(missed),
        piece_mm2=macro.area_mm2(piece),
        where=where,
        probability=round(probability, 2),
        bounds_px=(x0, y0, x1, y1),
    )


def _largest_first(records: list[MissedPiece]) -> list[MissedPiece]:
    return sorted(records, key=lambda record: -record.missed_mm2)
