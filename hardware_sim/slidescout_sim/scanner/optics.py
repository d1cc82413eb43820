"""The slide as the objective meets it: the truth in stage coordinates, with heights."""

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.imaging import Array, compose, dilate, pieces_of, size_of, transform
from slidescout.labelled import TISSUE, Labelled

DEPTH_OF_FIELD_UM = 1.0
"""A tile is sharp within this distance of the tissue, above or below."""
COVERSLIP_UM = 170.0
_RASTER_UM = 25.0
_WINDOW_UM = np.array([250.0, 250.0])
_FOCUS_NOISE_UM = 0.15
_LEAST_TISSUE_IN_WINDOW = 0.1
_ON_TOP = (Artifact.PEN, Artifact.DIRT, Artifact.PRINT, Artifact.EDGE, Artifact.NOT_GLASS)
_TILT_UM_PER_MM = 3.0
_WAVES = ((2.0, 70.0), (2.0, 50.0), (0.35, 14.0), (0.35, 11.0))  # amplitude in um and length in mm: bow, then warp
_PIECE_LEVEL_UM = 1.0
_ONE_PIECE_UM = 150  # parts closer than twice this hang together, and lie level


class Mounted:
    def __init__(self, rng: Generator, truth: Labelled, px_to_um: Array) -> None:
        corners = transform(px_to_um, np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * size_of(truth.image))
        self._origin_um = corners.min(axis=0)
        self.from_px = compose(np.column_stack([np.eye(2), -self._origin_um]) / _RASTER_UM, px_to_um)
        size = np.ceil(np.ptp(corners, axis=0) / _RASTER_UM).astype(int).tolist()
        self.picture = cv2.warpAffine(truth.image, self.from_px, size)
        labels = cv2.warpAffine(truth.tissue_labels, self.from_px, size, flags=cv2.INTER_NEAREST)
        self.tissue: Array = labels == TISSUE
        outside = int(Artifact.NOT_GLASS)
        self.artifacts = cv2.warpAffine(
            truth.artifacts, self.from_px, size, flags=cv2.INTER_NEAREST, borderValue=outside
        )

        pieces = pieces_of(dilate(self.tissue, _ONE_PIECE_UM / _RASTER_UM))
        self.level_um = (
            rng.uniform(-1, 1, len(pieces.areas) + 1).astype(np.float32).take(pieces.labels) * _PIECE_LEVEL_UM
        )
        self._tilt, self._base_um = rng.uniform(-1, 1, 2) * _TILT_UM_PER_MM, rng.uniform(900, 1100)
        headings, self._phases = rng.uniform(0, 2 * np.pi, (2, len(_WAVES)))
        self._amplitudes, lengths = np.array(_WAVES).T
        self._waves = 2 * np.pi * np.stack([np.cos(headings), np.sin(headings)]) / lengths

    def window(self, centre_um: Array, size_um: Array) -> tuple[slice, slice]:
        low, high = (centre_um - self._origin_um + np.array([[-0.5], [0.5]]) * size_um) / _RASTER_UM
        (x0, y0), (x1, y1) = np.ceil(low).astype(int).tolist(), np.floor(high).astype(int).tolist()
        return slice(max(y0, 0), max(y1 + 1, 0)), slice(max(x0, 0), max(x1 + 1, 0))

    def glass_height_um(self, at_um: Array) -> float:
        """Tissue lies at this height plus its piece's own level."""
        mm = (at_um - self._origin_um) / 1000
        return float(self._base_um + mm @ self._tilt + np.sin(mm @ self._waves + self._phases) @ self._amplitudes)

    def autofocus(self, rng: Generator, at_um: Array) -> float | None:
        """It locks on to anything on top of the coverslip, and fails on bare glass and through a bubble."""
        window = self.window(at_um, _WINDOW_UM)
        tissue, artifacts = self.tissue[window], self.artifacts[window]
        height = self.glass_height_um(at_um) + rng.normal(0, _FOCUS_NOISE_UM)
        if np.isin(artifacts, _ON_TOP).any():
            return height + COVERSLIP_UM
        clear = tissue & (artifacts != Artifact.BUBBLE)
        if not clear.size or clear.mean() < _LEAST_TISSUE_IN_WINDOW:
            return None
        return height + float(self.level_um[window][clear].mean())
