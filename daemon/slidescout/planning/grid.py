"""The planes that positions live in.

px:   preview pixels; (0, 0) is the centre of the top-left one.
cell: the planning grid, about 100 um a cell. Its axes are the stage's, however the camera is turned.
um:   the plan's frame.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from slidescout.data.record import Box
from slidescout.detection.detector import CELL_UM
from slidescout.imaging.geometry import compose, stretch, transform
from slidescout.imaging.pieces import Pieces, pieces_of
from slidescout.imaging.types import Array


@dataclass(frozen=True)
class Grid:
    size: tuple[int, int]
    origin_um: Array
    """The centre of cell (0, 0)."""
    cell_um: Array
    from_image: Array | None = None
    """The affine from the detection's cells to these, unless they are the same."""

    @classmethod
    def over(cls, cells: tuple[int, int], image_size: tuple[int, int], px_to_um: Array) -> Self:
        to_um = compose(px_to_um, stretch(cells, image_size))
        scale = np.diag(to_um)
        if to_um[0, 1] == to_um[1, 0] == 0 and scale.min() > 0 and scale.max() < 1.05 * scale.min():
            return cls(cells, to_um[:, 2], scale)
        corners = transform(to_um, np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * cells - 0.5)
        origin = corners.min(axis=0) + CELL_UM / 2
        width, height = np.ceil(np.ptp(corners, axis=0) / CELL_UM - 1e-6).astype(int).clip(1).tolist()
        to_cells = np.column_stack([np.eye(2), -origin]) / CELL_UM
        return cls((width, height), origin, np.full(2, CELL_UM), compose(to_cells, to_um))

    @property
    def cell_mm2(self) -> float:
        return float(self.cell_um.prod()) / 1e6

    def cells(self, length_um: float) -> float:
        return length_um / float(self.cell_um.mean())

    def area_mm2(self, mask: Array) -> float:
        return int(np.count_nonzero(mask)) * self.cell_mm2

    def to_um(self, cells: Array) -> Array:
        return np.asarray(self.origin_um + cells * self.cell_um)

    def to_cells(self, um: Array) -> Array:
        return np.asarray((um - self.origin_um) / self.cell_um)

    def patches(self, mask: Array, least_mm2: float = 0) -> list[tuple[Box, float]]:
        """The bounds and area of each piece of a mask."""
        if self.area_mm2(mask) < max(least_mm2, self.cell_mm2):
            return []
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        pieces = pieces_of(mask[y : y + height, x : x + width])
        return self.measure(
            pieces._replace(boxes=pieces.boxes + np.array([x, y, 0, 0])), pieces.areas * self.cell_mm2 >= least_mm2
        )

    def measure(self, pieces: Pieces, chosen: Array) -> list[tuple[Box, float]]:
        corner, size = pieces.boxes[chosen, :2] - 0.5, pieces.boxes[chosen, 2:]
        bounds = np.hstack([self.to_um(corner), self.to_um(corner + size)]).round(1)
        return list(zip(bounds.tolist(), (pieces.areas[chosen] * self.cell_mm2).round(3).tolist(), strict=True))

    def spans(self, low_um: Array, high_um: Array, axis: int) -> tuple[Array, Array]:
        """Along one axis, the first cell that each range touches, and the one after its last."""
        low, high = ((end - self.origin_um[axis]) / self.cell_um[axis] + 0.5 for end in (low_um, high_um))
        first, after = np.floor(low + 1e-6), np.ceil(high - 1e-6)
        return first.clip(0, self.size[axis]).astype(int), after.clip(0, self.size[axis]).astype(int)

    def carry(self, values: Array) -> Array:
        """Bring a picture over from the detection's cells."""
        if self.from_image is None:
            return values
        return cv2.warpAffine(values, self.from_image, self.size, borderMode=cv2.BORDER_REPLICATE)

    def carry_mask(self, mask: Array, outside: bool = False) -> Array:
        """Bring a mask over. It can only grow, so nothing is lost between cells."""
        if self.from_image is None:
            return mask
        return np.asarray(
            cv2.warpAffine(mask * np.uint8(255), self.from_image, self.size, borderValue=255 * outside) > 0
        )
