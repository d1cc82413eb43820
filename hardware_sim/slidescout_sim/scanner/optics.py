"""The slide as the objective meets it: the truth in stage coordinates, with heights."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from slidescout.data import Artifact
from slidescout.imaging import (
    Affine,
    Array,
    Mask,
    Points,
    Window,
    compose,
    dilate,
    frame_corners,
    pieces_of,
    size_of,
    transform,
)
from slidescout.labelled import TISSUE, Labelled

DEPTH_OF_FIELD_UM = 1.0
"""A tile is sharp within this distance of the tissue, above or below."""
COVERSLIP_UM = 170.0
_RASTER_UM = 25.0

_AUTOFOCUS_WINDOW_UM = (250.0, 250.0)
_AUTOFOCUS_NOISE_UM = 0.15
_LEAST_TISSUE_SHARE = 0.1  # of the window, for autofocus to succeed
_ON_TOP = (Artifact.PEN, Artifact.DIRT, Artifact.PRINT, Artifact.EDGE, Artifact.NOT_GLASS)

_LOWEST_SEAT_UM = 900
_HIGHEST_SEAT_UM = 1100
_TILT_UM_PER_MM = 3.0
# Two waves of bow, then two of warp.
_WAVE_AMPLITUDES_UM = np.array([2.0, 2.0, 0.35, 0.35])
_WAVE_LENGTHS_MM = np.array([70.0, 50.0, 14.0, 11.0])
_PIECE_LEVEL_UM = 1.0
_ONE_PIECE_UM = 150  # parts closer than twice this hang together, and lie level


class _Relief:
    """The height of the glass: where it is seated, and its tilt, bow and warp."""

    def __init__(self, rng: Generator) -> None:
        self._tilt_um_per_mm = rng.uniform(-1, 1, 2) * _TILT_UM_PER_MM
        self._seat_um = rng.uniform(_LOWEST_SEAT_UM, _HIGHEST_SEAT_UM)
        headings = rng.uniform(0, 2 * np.pi, len(_WAVE_LENGTHS_MM))
        self._phases = rng.uniform(0, 2 * np.pi, len(_WAVE_LENGTHS_MM))
        directions = np.stack([np.cos(headings), np.sin(headings)])
        self._radians_per_mm = 2 * np.pi * directions / _WAVE_LENGTHS_MM

    def height_um(self, at_mm: Points) -> float:
        waves = np.sin(at_mm @ self._radians_per_mm + self._phases)
        return float(self._seat_um + at_mm @ self._tilt_um_per_mm + waves @ _WAVE_AMPLITUDES_UM)


class Mounted:
    """Its pictures are rasters along the stage's axes."""

    def __init__(self, rng: Generator, truth: Labelled, px_to_um: Affine) -> None:
        corners_um = transform(px_to_um, frame_corners(size_of(truth.image)))
        self._origin_um = corners_um.min(axis=0)
        um_to_raster = np.column_stack([np.eye(2), -self._origin_um]) / _RASTER_UM
        self.from_px = compose(um_to_raster, px_to_um)
        size = np.ceil(np.ptp(corners_um, axis=0) / _RASTER_UM).astype(int).tolist()

        def resampled(labels: Array, outside: int) -> Array:
            return cv2.warpAffine(labels, self.from_px, size, flags=cv2.INTER_NEAREST, borderValue=outside)

        self.picture = cv2.warpAffine(truth.image, self.from_px, size)
        self.tissue: Mask = resampled(truth.tissue_labels, outside=0) == TISSUE
        self.artifacts = resampled(truth.artifacts, outside=int(Artifact.NOT_GLASS))
        self._level_um = _piece_levels_um(rng, self.tissue)
        self._relief = _Relief(rng)

    def window(self, centre_um: Points, size_um: ArrayLike) -> Window:
        """The part of the raster that a field shows."""
        from_origin_um = centre_um - self._origin_um
        half_um = np.divide(size_um, 2)
        first = np.ceil((from_origin_um - half_um) / _RASTER_UM)
        after = np.floor((from_origin_um + half_um) / _RASTER_UM) + 1
        left, top, right, bottom = np.concatenate([first, after]).clip(min=0).astype(int).tolist()
        return slice(top, bottom), slice(left, right)

    def glass_height_um(self, at_um: Points) -> float:
        """Tissue lies at this height plus its piece's own level."""
        return self._relief.height_um((at_um - self._origin_um) / 1000)

    def in_focus(self, window: Window, at_um: Points, z_um: float) -> Mask:
        """Where any tissue in the window would be sharp, in a tile taken at that place and height."""
        off_um = self._level_um[window] + (self.glass_height_um(at_um) - z_um)
        return np.asarray(np.abs(off_um) <= DEPTH_OF_FIELD_UM)

    def is_bare_glass(self, window: Window) -> bool:
        tissue = self.tissue[window]
        return bool(tissue.size and not tissue.any() and not self.artifacts[window].any())

    def autofocus(self, rng: Generator, at_um: Points) -> float | None:
        """It locks on to anything on top of the coverslip, and fails on bare glass and through a bubble."""
        window = self.window(at_um, _AUTOFOCUS_WINDOW_UM)
        artifacts = self.artifacts[window]
        glass_um = self.glass_height_um(at_um) + rng.normal(0, _AUTOFOCUS_NOISE_UM)
        if np.isin(artifacts, _ON_TOP).any():
            return glass_um + COVERSLIP_UM
        clear = self.tissue[window] & (artifacts != Artifact.BUBBLE)
        if not clear.size or clear.mean() < _LEAST_TISSUE_SHARE:
            return None
        return glass_um + float(self._level_um[window][clear].mean())


def _piece_levels_um(rng: Generator, tissue: Mask) -> Array:
    """For each pixel, how far its piece lies above the glass."""
    pieces = pieces_of(dilate(tissue, _ONE_PIECE_UM / _RASTER_UM))
    by_label_um = _PIECE_LEVEL_UM * rng.uniform(-1, 1, len(pieces.areas) + 1).astype(np.float32)
    return np.asarray(by_label_um.take(pieces.labels))
