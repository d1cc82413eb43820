"""Grids of cells over a slide, and polygons filled on them by the cells' centres."""

from typing import NamedTuple

import numpy as np
import shapely

from slidescout.data import Point
from slidescout.imaging import Array, Floats, Indices, Points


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


def paint_polygon(canvas: Array, edges: Floats, value: int) -> None:
    """Along each row, every edge that is crossed switches between outside and inside.

    OpenCV's own fill also sets the pixels that an edge only touches, which would grow every class by half a pixel.
    """
    height, width = canvas.shape
    starts, ends = edges
    first_rows = _next_centre(np.minimum(starts[:, 1], ends[:, 1]), height)
    row_counts = _next_centre(np.maximum(starts[:, 1], ends[:, 1]), height) - first_rows
    edge = np.repeat(np.arange(len(starts)), row_counts)
    if not edge.size:
        return
    crossings_before = np.cumsum(row_counts) - row_counts
    rows = first_rows[edge] + np.arange(len(edge)) - crossings_before[edge]
    run, rise = (ends[edge] - starts[edge]).T
    crossing_x = starts[edge, 0] + (rows + 0.5 - starts[edge, 1]) * run / rise
    columns = _next_centre(crossing_x, width)

    top = rows.min()
    left = columns.min()
    window = canvas[top : rows.max() + 1, left : columns.max()]
    switches = np.zeros((window.shape[0], window.shape[1] + 1), bool)
    np.logical_xor.at(switches, (rows - top, columns - left), True)
    inside = np.logical_xor.accumulate(switches, axis=1)
    window[inside[:, :-1]] = value


def _next_centre(positions: Floats, count: int) -> Indices:
    """The first cell whose centre is not before each position, from 0 to `count`."""
    return np.asarray(np.ceil(positions - 0.5).clip(0, count), np.intp)
