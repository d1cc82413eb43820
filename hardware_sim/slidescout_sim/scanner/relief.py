"""The heights on a slide. The glass is smooth, as the focus surface assumes; the tissue on it is not."""

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.imaging import Array, Mask, Points, dilate, pieces_of
from slidescout_sim.render.texture import chance

_SEAT_UM = (-150, 50)  # each slot has its own
_TILT_UM_PER_MM = 3.0
# Two waves of bow, then two of warp.
_WAVE_AMPLITUDES_UM = np.array([2.0, 2.0, 0.35, 0.35])
_WAVE_LENGTHS_MM = np.array([70.0, 50.0, 14.0, 11.0])

_PIECE_LEVEL_UM = 1.0
_ONE_PIECE_UM = 150  # parts closer than twice this hang together, and lie level
_LEAST_CREASED_MM2 = 10  # a smaller piece lies flat
_SECTION_UM = (4, 8)  # a fold or a step rises by the section's thickness
_FOLD_CHANCE = 0.25
_FOLD_LENGTH_UM = (1500, 6000)
_FOLD_WIDTH_UM = (100, 400)
_STEP_CHANCE = 0.1


class GlassRelief:
    """Where the glass is seated, and its tilt, bow and warp."""

    def __init__(self, rng: Generator) -> None:
        self._tilt_um_per_mm = rng.uniform(-1, 1, 2) * _TILT_UM_PER_MM
        self._seat_um = rng.uniform(*_SEAT_UM)
        headings = rng.uniform(0, 2 * np.pi, len(_WAVE_LENGTHS_MM))
        self._phases = rng.uniform(0, 2 * np.pi, len(_WAVE_LENGTHS_MM))
        directions = np.stack([np.cos(headings), np.sin(headings)])
        self._radians_per_mm = 2 * np.pi * directions / _WAVE_LENGTHS_MM

    def height_um(self, from_middle_mm: Points) -> float:
        waves = np.sin(from_middle_mm @ self._radians_per_mm + self._phases)
        return float(self._seat_um + from_middle_mm @ self._tilt_um_per_mm + waves @ _WAVE_AMPLITUDES_UM)


def tissue_levels_um(rng: Generator, tissue: Mask, um_per_px: float) -> Array:
    """For each pixel, how far the tissue lies above the glass: its piece's own level, and any fold or step."""
    pieces = pieces_of(dilate(tissue, _ONE_PIECE_UM / um_per_px))
    by_label_um = _PIECE_LEVEL_UM * rng.uniform(-1, 1, len(pieces.areas) + 1).astype(np.float32)
    levels_um = by_label_um.take(pieces.labels)
    areas_mm2 = pieces.count_in(tissue) * (um_per_px / 1000) ** 2
    for index in np.flatnonzero(areas_mm2 >= _LEAST_CREASED_MM2).tolist():
        window = pieces.window(index)
        piece = pieces.alone(index) & tissue[window]
        thickness_um = rng.uniform(*_SECTION_UM)
        if chance(rng, _FOLD_CHANCE):
            levels_um[window][piece & _fold(rng, piece, um_per_px)] += thickness_um
        if chance(rng, _STEP_CHANCE):
            levels_um[window][_beyond_step(rng, piece)] += thickness_um
    return np.asarray(levels_um)


def _fold(rng: Generator, piece: Mask, um_per_px: float) -> Mask:
    """A narrow, straight ridge."""
    middle_px = _somewhere_on(rng, piece)
    half_px = _any_direction(rng) * rng.uniform(*_FOLD_LENGTH_UM) / um_per_px / 2
    start_px, end_px = np.round([middle_px - half_px, middle_px + half_px]).astype(int).tolist()
    sheet = np.zeros(piece.shape, np.uint8)
    cv2.line(sheet, start_px, end_px, 1, max(1, round(rng.uniform(*_FOLD_WIDTH_UM) / um_per_px)))
    return sheet.view(bool)


def _beyond_step(rng: Generator, piece: Mask) -> Mask:
    """The smaller side of a line across the piece, where it has lifted from the glass."""
    x_px, y_px = _somewhere_on(rng, piece)
    normal_x, normal_y = _any_direction(rng)
    rows = np.arange(piece.shape[0])[:, None]
    columns = np.arange(piece.shape[1])
    is_beyond = (columns - x_px) * normal_x + (rows - y_px) * normal_y > 0
    sides: list[Mask] = [piece & is_beyond, piece & ~is_beyond]
    return min(sides, key=lambda side: int(side.sum()))


def _somewhere_on(rng: Generator, piece: Mask) -> Points:
    row, column = divmod(rng.choice(np.flatnonzero(piece)), piece.shape[1])
    return np.array([column, row], float)


def _any_direction(rng: Generator) -> Points:
    heading = rng.uniform(0, 2 * np.pi)
    return np.array([np.cos(heading), np.sin(heading)])
