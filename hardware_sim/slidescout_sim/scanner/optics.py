"""The slide as the objective meets it: the truth in stage coordinates, with heights."""

import math
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from slidescout.data import Artifact
from slidescout.imaging import Array, Mask, Points, Rgb, Size, Window, pieces_of, size_of
from slidescout.labelled import Labelled
from slidescout_sim.scanner.preview_lens import PreviewLens, best_affine
from slidescout_sim.scanner.relief import GlassRelief, tissue_levels_um

DEPTH_OF_FIELD_UM = 1.0
"""A tile is sharp within this distance of the tissue, above or below."""
COVERSLIP_UM = 170.0
RASTER_UM = 25.0

_NODE_PITCH = 32  # the lens is followed exactly at every so many pixels of the raster, and linearly between them
_AUTOFOCUS_WINDOW_UM = (250.0, 250.0)
_AUTOFOCUS_NOISE_UM = 0.15
_LEAST_TISSUE_SHARE = 0.1  # of the window, for autofocus to succeed
_IS_ON_TOP = np.isin(np.arange(256), (Artifact.PEN, Artifact.DIRT, Artifact.PRINT, Artifact.EDGE, Artifact.NOT_GLASS))
_BARE_SAMPLE = np.s_[::8, ::8]
_GLASS_PERCENTILE = 80


class Mounted:
    """Its pictures are rasters along the stage's axes. `corner_px` is where its own picture starts in the preview."""

    def __init__(self, rng: Generator, truth: Labelled, light: Rgb, lens: PreviewLens, corner_px: Points) -> None:
        along = np.linspace(0, 1, 9)
        samples_px = np.stack(np.meshgrid(along, along), axis=2).reshape(-1, 2) * size_of(truth.image)
        samples_um = lens.to_um(samples_px + corner_px)
        self.origin_um = samples_um.min(axis=0)
        self.end_um = samples_um.max(axis=0)
        self.middle_um = (self.origin_um + self.end_um) / 2
        self.from_px = best_affine(samples_px, (samples_um - self.origin_um) / RASTER_UM)
        """To the raster, near enough for a picture."""
        sources_px = self._sources_px(lens, corner_px)

        def resampled(labels: Array, outside: int) -> Array:
            return cv2.remap(labels, sources_px, None, cv2.INTER_NEAREST, borderValue=outside)

        pieces = pieces_of(truth.tissue)
        self.piece_areas_mm2 = pieces.areas * (truth.um_per_px / 1000) ** 2
        self.piece_labels = resampled(pieces.labels.astype(np.float32), outside=0).astype(np.int32)
        """Piece `i` of the preview's mask is `i + 1`."""
        self.tissue: Mask = self.piece_labels > 0
        self.artifacts = resampled(truth.artifacts, outside=int(Artifact.NOT_GLASS))
        self.light: Rgb = cv2.remap(light, sources_px, None, cv2.INTER_LINEAR)
        self.levels_um = tissue_levels_um(rng, self.tissue, RASTER_UM)
        self._glass = GlassRelief(rng)

    @cached_property
    def glass_level(self) -> float:
        is_glass = self.artifacts[_BARE_SAMPLE] == 0
        return float(np.percentile(self.light[_BARE_SAMPLE][is_glass], _GLASS_PERCENTILE))

    def window(self, centre_um: Points, size_um: ArrayLike) -> Window:
        """The part of the raster that a field shows."""
        x_um, y_um = (centre_um - self.origin_um).tolist()
        width_um, height_um = np.asarray(size_um).tolist()
        return _span(y_um, height_um), _span(x_um, width_um)

    def glass_height_um(self, at_um: Points) -> float:
        """Tissue lies at this height plus its own level."""
        return self._glass.height_um((at_um - self.middle_um) / 1000)

    def on_top(self, window: Window) -> Mask:
        """Where something lies on top of the coverslip."""
        return np.asarray(_IS_ON_TOP[self.artifacts[window]])

    def in_focus(self, window: Window, at_um: Points, z_um: Array | float) -> Mask:
        """Where any tissue in the window would be sharp, in a tile taken at that place and those heights."""
        off_um = self.levels_um[window] + (self.glass_height_um(at_um) - z_um)
        return np.asarray(np.abs(off_um) <= DEPTH_OF_FIELD_UM)

    def is_bare_glass(self, window: Window) -> bool:
        tissue = self.tissue[window]
        return bool(tissue.size and not tissue.any() and not self.artifacts[window].any())

    def autofocus(self, rng: Generator, at_um: Points) -> float | None:
        """It locks on to anything on top of the coverslip, and fails on bare glass and through a bubble."""
        window = self.window(at_um, _AUTOFOCUS_WINDOW_UM)
        glass_um = self.glass_height_um(at_um) + rng.normal(0, _AUTOFOCUS_NOISE_UM)
        if self.on_top(window).any():
            return glass_um + COVERSLIP_UM
        clear = self.tissue[window] & (self.artifacts[window] != Artifact.BUBBLE)
        if not clear.size or clear.mean() < _LEAST_TISSUE_SHARE:
            return None
        return glass_um + float(self.levels_um[window][clear].mean())

    def _sources_px(self, lens: PreviewLens, corner_px: Points) -> Array:
        """For each pixel of the raster, the place in the slide's picture that it shows."""
        width, height = np.ceil((self.end_um - self.origin_um) / RASTER_UM).astype(int).tolist()
        size: Size = (width, height)
        columns = np.arange(0, width + _NODE_PITCH, _NODE_PITCH)
        rows = np.arange(0, height + _NODE_PITCH, _NODE_PITCH)
        nodes_um = self.origin_um + RASTER_UM * np.stack(np.meshgrid(columns, rows), axis=2)
        nodes_px = (lens.to_px(nodes_um) - corner_px).astype(np.float32)
        return cv2.warpAffine(nodes_px, _NODE_PITCH * np.eye(2, 3), size, borderMode=cv2.BORDER_REPLICATE)


def _span(centre_um: float, length_um: float) -> slice:
    first = math.ceil((centre_um - length_um / 2) / RASTER_UM)
    after = math.floor((centre_um + length_um / 2) / RASTER_UM) + 1
    return slice(max(0, first), max(0, after))
