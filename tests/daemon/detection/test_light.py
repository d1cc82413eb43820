import numpy as np
import pytest

from helpers import discs
from slidescout.detection import FLAT_GLASS, flatten

SECTION = discs((250, 125, 100))
Y, X = np.indices(SECTION.shape)
LAMPS = {
    "vignette": 1 - 0.5 * ((X - 200) / 300) ** 2 - 0.2 * ((Y - 125) / 125) ** 2,
    "shadow": 1 - 0.4 * np.exp(-(((X - 60) / 80) ** 2)),
    "dim": np.full(SECTION.shape, 0.35),
}


def lit(lamp, passed):
    return (240 * (LAMPS[lamp] * passed)[..., None] * (1, 0.9, 0.75)).round().astype(np.uint8)


@pytest.mark.parametrize("lamp", LAMPS)
def test_bare_glass_comes_out_level_and_colourless(lamp):
    flat = flatten(lit(lamp, 1 - 0.5 * SECTION), 100, ~SECTION)
    assert np.percentile(np.abs(flat[~SECTION] / FLAT_GLASS - 1), 95) < 0.05


@pytest.mark.parametrize("lamp", LAMPS)
def test_a_large_pale_section_is_not_erased(lamp):
    flat = flatten(lit(lamp, 1 - 0.06 * SECTION), 100, ~SECTION)
    assert np.median(flat[SECTION]) / FLAT_GLASS == pytest.approx(0.94, abs=0.025)


def test_a_bright_label_does_not_darken_the_glass_beside_it():
    picture = lit("dim", 1)
    picture[:, :150] = 255
    flat = flatten(picture, 100, X >= 150)
    assert np.abs(flat[:, 150:].astype(int) - FLAT_GLASS).max() <= 3


def test_a_drawn_line_that_was_taken_for_bare_glass_leaves_no_halo():
    picture = np.full((*SECTION.shape, 3), 220, np.uint8)
    is_line = abs(Y - 14 - X / 200) <= 1
    picture[is_line] = (0, 0, 255)
    flat = flatten(picture, 100, np.ones_like(is_line))
    assert np.abs(flat[~is_line].astype(int) - FLAT_GLASS).max() <= 3
