"""Grids of cells over a slide, and the edges of polygons."""

from typing import NamedTuple

import numpy as np
import shapely

from slidescout.data import Point
from slidescout.imaging import Floats, Points


class Grid(NamedTuple):
    origin: Point
    """The first cell's top-left corner, in level-0 pixels."""
    cell: Point
    """A cell's width and height, in level-0 pixels."""

    @property
    def cell_px2(self) -> float:
        return self.cell[0] * self.cell[1]

    def point_at(self, column: float, row: float) -> Point:
        return self.origin[0] + column * self.cell[0], self.origin[1] + row * self.cell[1]

    def along(self, axis: int, position_px: float) -> float:
        """An x (axis 0) or a y (axis 1), in cells."""
        return (position_px - self.origin[axis]) / self.cell[axis]

    def to_cells(self, points_px: Points) -> Points:
        return np.asarray((points_px - self.origin) / self.cell)


def edges_of(polygon: shapely.Geometry) -> Floats:
    """The start points, and the end points, of the edges of every ring."""
    rings = shapely.get_rings(shapely.get_parts(polygon))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    is_edge = ring[:-1] == ring[1:]
    return np.stack([points[:-1][is_edge], points[1:][is_edge]])
