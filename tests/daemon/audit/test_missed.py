"""A pale rim that the scan lacks may have been cut off, or may be the macro's own blur."""

import cv2
import numpy as np

from slidescout.audit.layers import MacroLayers, ScanLayers
from slidescout.audit.missed import find_missed

EVERYWHERE = np.ones((100, 100), bool)
CORE = cv2.circle(np.zeros((100, 100), np.uint8), (50, 50), 10, 1, cv2.FILLED)
RIGHT = EVERYWHERE & (np.arange(100) >= 58)


def missed_with(filled):
    macro = MacroLayers(
        scores=CORE * 240,
        threshold=0.5,
        darkness=CORE * np.where(RIGHT, 52, 100).astype(np.uint8),
        pen=~EVERYWHERE,
        artifact=~EVERYWHERE,
        glass=EVERYWHERE,
        inner_glass=EVERYWHERE,
        to_macro=np.eye(2, 3),
        px_mm2=0.0025,
    )
    shown = CORE * ~RIGHT
    return find_missed(macro, ScanLayers(EVERYWHERE, EVERYWHERE, filled, ~EVERYWHERE, shown * 100, shown * 240))


def test_beside_a_skipped_tile_it_is_doubted():
    missed = missed_with(filled=RIGHT)
    assert (len(missed.pieces), len(missed.doubts)) == (0, 1)


def test_on_scanned_glass_it_is_let_pass():
    missed = missed_with(filled=~EVERYWHERE)
    assert missed.pieces == missed.doubts == []
