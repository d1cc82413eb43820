"""The planes that positions live in.

px:   preview pixels; (0, 0) is the centre of the top-left one.
cell: the planning grid, about 100 um a cell. Its axes are the stage's, however the camera is turned.
um:   the plan's frame.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.record import Box
from slidescout.detection.found import CELL_UM
from slidescout.imaging.boxes import PixelBox, Spans
from slidescout.imaging.geometry import compose, frame_corners, frame_lattice
from slidescout.imaging.pieces import Pieces, pieces_of
from slidescout.imaging.types import Affine, Array, Floats, Indices, Mask, Points, Size

UM2_PER_MM2 = 1e6
_LONGEST_CELL = 1.05  # in its own widths: the masks' discs must stay round
_SLACK_CELLS = 1e-6  # a position that is on a cell's edge, but for rounding, does not touch the next cell
_KNOT_CELLS = 8


@dataclass(frozen=True)
class Grid:
    size: Size
    origin_um: Points
    """The centre of cell (0, 0)."""
    cell_um: Floats
    """A cell's width and height."""
    part: PixelBox
    """The detection's cells that it is made from."""
    from_image: Affine | None = None
    """The affine from those cells to these, if one does it and they are not the same."""
    sources: tuple[Array, Array] | None = None
    """Through a lens: for each cell, its x and y among those cells."""

    @classmethod
    def over(cls, part: PixelBox, detection_map: PixelMap) -> Self:
        """The grid for a part of a detection: its own cells, if they are square and lie along the stage's axes."""
        cells = part.size
        cell_map = detection_map.after(part.to_picture)
        to_um = cell_map.affine
        if not cell_map.lens and _is_upright_and_square(to_um):
            return cls(cells, to_um[:, 2], np.diag(to_um), part)
        border = frame_lattice(cells) if cell_map.lens else frame_corners(cells)  # a lens bends the sides
        border_um = cell_map.to_um(border - 0.5)
        origin_um = border_um.min(axis=0) + CELL_UM / 2
        extent_cells = np.ptp(border_um, axis=0) / CELL_UM
        width, height = np.ceil(extent_cells - _SLACK_CELLS).astype(int).clip(min=1).tolist()
        grid = cls((width, height), origin_um, np.full(2, CELL_UM), part)
        if cell_map.lens:
            return replace(grid, sources=_sources(grid, cell_map))
        to_cells = np.column_stack([np.eye(2), -origin_um]) / CELL_UM
        return replace(grid, from_image=compose(to_cells, to_um))

    @property
    def cell_mm2(self) -> float:
        return float(self.cell_um[0] * self.cell_um[1]) / UM2_PER_MM2

    def cells(self, length_um: float) -> float:
        """A length, in cells."""
        mean_side_um = float(self.cell_um[0] + self.cell_um[1]) / 2
        return length_um / mean_side_um

    def area_mm2(self, mask: Mask) -> float:
        return int(np.count_nonzero(mask)) * self.cell_mm2

    def areas_mm2(self, pieces: Pieces) -> Floats:
        return np.asarray(pieces.areas * self.cell_mm2)

    def to_um(self, cells: Array) -> Points:
        return np.asarray(self.origin_um + cells * self.cell_um)

    def to_cells(self, um: Points) -> Points:
        return np.asarray((um - self.origin_um) / self.cell_um)

    def patches(self, mask: Mask, least_mm2: float = 0) -> list[tuple[Box, float]]:
        """The bounds and area of each component of a mask."""
        if self.area_mm2(mask) < max(least_mm2, self.cell_mm2):
            return []
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        cropped = pieces_of(mask[y : y + height, x : x + width])
        pieces = cropped._replace(boxes=cropped.boxes + np.array([x, y, 0, 0]))
        return self.measure(pieces, pieces.areas * self.cell_mm2 >= least_mm2)

    def measure(self, pieces: Pieces, chosen: Mask | Indices) -> list[tuple[Box, float]]:
        """The bounds and area of the chosen pieces."""
        low_cells = pieces.boxes[chosen, :2] - 0.5
        high_cells = low_cells + pieces.boxes[chosen, 2:]
        bounds_um = np.hstack([self.to_um(low_cells), self.to_um(high_cells)]).round(1)
        areas_mm2 = (pieces.areas[chosen] * self.cell_mm2).round(3)
        return list(zip(bounds_um.tolist(), areas_mm2.tolist(), strict=True))

    def spans(self, low_um: Floats, high_um: Floats, axis: int) -> Spans:
        """Along one axis, the cells that each range touches."""
        low_cells = (low_um - self.origin_um[axis]) / self.cell_um[axis] + 0.5
        high_cells = (high_um - self.origin_um[axis]) / self.cell_um[axis] + 0.5
        return self.clip_spans(np.floor(low_cells + _SLACK_CELLS), np.ceil(high_cells - _SLACK_CELLS), axis)

    def clip_spans(self, first: Floats, after: Floats, axis: int) -> Spans:
        """Ranges of whole cells, cut to the grid."""
        count = float(self.size[axis])
        return Spans(first.clip(0.0, count).astype(np.intp), after.clip(0.0, count).astype(np.intp))

    def resample(self, values: Array) -> Array:
        """Resample a picture from the detection's cells."""
        return self._warped(values[self.part.window], cv2.INTER_LINEAR)

    def resample_masks(self, masks: Sequence[Mask], outside: bool = False) -> list[Mask]:
        """Resample up to eight masks, as the bits of one picture. They can only grow, so nothing is lost between cells.

        `outside` is their value beyond the detection's cells.
        """
        parts = [mask[self.part.window] for mask in masks]
        if self.from_image is None and self.sources is None:
            return [np.ascontiguousarray(part) for part in parts]
        bits = np.zeros(parts[0].shape, np.uint8)
        for bit, part in enumerate(parts):
            bits |= part * np.uint8(1 << bit)
        # A new cell takes from the four old ones round its centre. So each of their corners is given the bits of
        # all four that meet there, and the nearest corner is looked up.
        padded: Array = cv2.copyMakeBorder(bits, 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=255 * outside)
        pairs = padded[:-1] | padded[1:]
        corners = pairs[:, :-1] | pairs[:, 1:]
        warped = self._warped(corners, cv2.INTER_NEAREST, first_cell_at=1.5)
        return [warped & np.uint8(1 << bit) > 0 for bit in range(len(parts))]

    def _warped(self, values: Array, interpolation: int, first_cell_at: float = 0) -> Array:
        """`first_cell_at` is where, along both axes of `values`, the centre of the part's first cell is."""
        if self.sources is not None:
            x, y = (source + first_cell_at for source in self.sources)
            return cv2.remap(values, x, y, interpolation, borderMode=cv2.BORDER_REPLICATE)
        if self.from_image is not None:
            to_part = np.array([(1, 0, -first_cell_at), (0, 1, -first_cell_at)], float)
            affine = compose(self.from_image, to_part)
            return cv2.warpAffine(values, affine, self.size, flags=interpolation, borderMode=cv2.BORDER_REPLICATE)
        return np.ascontiguousarray(values)


def _sources(grid: Grid, cell_map: PixelMap) -> tuple[Array, Array]:
    """A lens bends so gently that it is worked out only at every few cells, and interpolated."""
    width, height = grid.size
    columns = np.arange(0, width + _KNOT_CELLS, _KNOT_CELLS)
    rows = np.arange(0, height + _KNOT_CELLS, _KNOT_CELLS)
    knots = np.dstack(np.meshgrid(columns, rows))
    at_knots = cell_map.to_px(grid.to_um(knots)).astype(np.float32)
    everywhere = cv2.warpAffine(at_knots, _KNOT_CELLS * np.eye(2, 3), grid.size, borderMode=cv2.BORDER_REPLICATE)
    x, y = cv2.split(everywhere)
    return x, y


def _is_upright_and_square(to_um: Affine) -> bool:
    if to_um[0, 1] or to_um[1, 0]:
        return False
    shorter_um, longer_um = sorted(np.diag(to_um))
    return bool(shorter_um > 0 and longer_um < _LONGEST_CELL * shorter_um)
