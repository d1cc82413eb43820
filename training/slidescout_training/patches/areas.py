"""Annotated areas that patches are drawn from. Coordinates are level-0 pixels from the top-left corner."""

import math
from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple, Self

import numpy as np
import shapely

from slidescout.data import Box, Point
from slidescout.imaging import (
    Array,
    Floats,
    Indices,
    Mask,
    Points,
    Window,
    distance_inside,
    erode,
    fill_polygon,
    pieces_of,
)
from slidescout_training.patches.raster import Grid, edges_of


class Area(ABC):
    label: str

    @property
    @abstractmethod
    def box(self) -> Box: ...

    @property
    @abstractmethod
    def size_px2(self) -> float: ...

    @abstractmethod
    def draw_point(self, rng: Random) -> Point:
        """A point inside, all being equally likely."""

    @abstractmethod
    def deepest_point(self) -> Point:
        """Where a patch fits best, or nearly so."""

    @abstractmethod
    def share_of(self, box: Box) -> float:
        """The annotation score: how much of the box lies inside."""

    @abstractmethod
    def paint(self, canvas: Array, grid: Grid, value: int) -> None:
        """Set the pixels whose centres lie inside."""

    @abstractmethod
    def outline_points(self, step_px: float) -> Points:
        """Points along every edge, as close as the area's resolution allows up to this step."""

    @abstractmethod
    def parts(self) -> Sequence[Self]:
        """Its connected pieces."""

    @abstractmethod
    def shared_px2(self, other: Self) -> float: ...

    @abstractmethod
    def without(self, others: Sequence[Self]) -> Self: ...


def _size_px2(box: Box) -> float:
    left, top, right, bottom = box
    return (right - left) * (bottom - top)


class _Triangles(NamedTuple):
    corners: Array
    running_px2: list[float]


class PolygonArea(Area):
    def __init__(self, label: str, polygon: shapely.Geometry) -> None:
        self.label = label
        self.polygon = polygon

    @property
    def box(self) -> Box:
        left, top, right, bottom = self.polygon.bounds
        return left, top, right, bottom

    @property
    def size_px2(self) -> float:
        return float(self.polygon.area)

    @cached_property
    def _triangles(self) -> _Triangles:
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(self.polygon))
        closed_rings = shapely.get_coordinates(triangles).reshape(-1, 4, 2)
        return _Triangles(closed_rings[:, :3], np.cumsum(shapely.area(triangles)).tolist())

    @cached_property
    def _edges(self) -> Floats:
        return edges_of(self.polygon)

    def draw_point(self, rng: Random) -> Point:
        corners, running_px2 = self._triangles
        chosen = bisect(running_px2, rng.random() * running_px2[-1], hi=len(running_px2) - 1)
        (ax, ay), (bx, by), (cx, cy) = corners[chosen].tolist()
        # Two cuts of the unit interval give three weights that are uniform over a triangle.
        low, high = sorted((rng.random(), rng.random()))
        x = low * ax + (high - low) * bx + (1 - high) * cx
        y = low * ay + (high - low) * by + (1 - high) * cy
        return x, y

    def deepest_point(self) -> Point:
        x, y = shapely.maximum_inscribed_circle(self.polygon).coords[0]
        return x, y

    def share_of(self, box: Box) -> float:
        inside_px2 = float(shapely.clip_by_rect(self.polygon, *box).area)
        return min(1.0, inside_px2 / _size_px2(box))

    def paint(self, canvas: Array, grid: Grid, value: int) -> None:
        starts, ends = grid.to_cells(self._edges) - 0.5  # from the first cell's centre
        fill_polygon(canvas, starts, ends, value)

    def outline_points(self, step_px: float) -> Points:
        outline = shapely.segmentize(self.polygon.boundary, step_px)
        return np.asarray(shapely.get_coordinates(outline))

    def parts(self) -> list[Self]:
        return [type(self)(self.label, part) for part in shapely.get_parts(self.polygon)]

    def shared_px2(self, other: Self) -> float:
        return float((self.polygon & other.polygon).area)

    def without(self, others: Sequence[Self]) -> Self:
        taken = shapely.union_all([other.polygon for other in others])
        return type(self)(self.label, self.polygon - taken)


class MaskArea(Area):
    """A boolean mask, each of whose cells is `cell` level-0 pixels wide and high.

    `shared_px2` and `without` are for masks on one grid.
    """

    def __init__(self, label: str, mask: Mask, cell: Point = (1, 1), origin: Point = (0, 0)) -> None:
        self.label = label
        self.mask = mask
        self.grid = Grid(origin, cell)
        self._running_count: list[int] = np.cumsum(np.count_nonzero(mask, axis=1)).tolist()

    @property
    def box(self) -> Box:
        rows, columns = self.mask.shape
        return (*self.grid.origin, *self.grid.point_at(columns, rows))

    @property
    def size_px2(self) -> float:
        return self._running_count[-1] * self.grid.cell_px2

    def draw_point(self, rng: Random) -> Point:
        row = bisect(self._running_count, rng.randrange(self._running_count[-1]))
        columns = np.flatnonzero(self.mask[row])
        column = int(columns[rng.randrange(len(columns))])
        return self.grid.point_at(column + rng.random(), row + rng.random())

    def deepest_point(self) -> Point:
        depth = distance_inside(np.pad(self.mask, 1))[1:-1, 1:-1]
        row, column = np.unravel_index(depth.argmax(), depth.shape)
        return self.grid.point_at(int(column) + 0.5, int(row) + 0.5)

    def holds(self, point: Point) -> bool:
        column = math.floor(self.grid.along(0, point[0]))
        row = math.floor(self.grid.along(1, point[1]))
        rows, columns = self.mask.shape
        return 0 <= row < rows and 0 <= column < columns and bool(self.mask[row, column])

    def share_of(self, box: Box) -> float:
        left, top, right, bottom = box
        columns, widths = self._cells_between(0, left, right)
        rows, heights = self._cells_between(1, top, bottom)
        window = self.mask[rows, columns]
        cells = heights.sum() * widths.sum() if window.all() else heights @ window @ widths
        return min(1.0, float(cells) * self.grid.cell_px2 / _size_px2(box))

    def _cells_between(self, axis: int, low_px: float, high_px: float) -> tuple[slice, Floats]:
        """The cells that a range meets on one axis, and how much of each."""
        count = self.mask.shape[1 - axis]
        low = min(max(self.grid.along(axis, low_px), 0), count)
        high = min(max(self.grid.along(axis, high_px), 0), count)
        edges = np.arange(math.floor(low), math.ceil(high) + 1).clip(low, high)
        return slice(math.floor(low), math.ceil(high)), edges[1:] - edges[:-1]

    def paint(self, canvas: Array, grid: Grid, value: int) -> None:
        columns, own_columns = self._cells_under(0, grid, canvas.shape[1])
        rows, own_rows = self._cells_under(1, grid, canvas.shape[0])
        inside = self.mask[np.ix_(own_rows, own_columns)]
        canvas[rows, columns][inside] = value

    def _cells_under(self, axis: int, grid: Grid, count: int) -> tuple[slice, Indices]:
        """On one axis: the pixels of a canvas whose centres lie over this mask, and the cell under each."""
        centres_px = grid.origin[axis] + (np.arange(count) + 0.5) * grid.cell[axis]
        cells = np.floor((centres_px - self.grid.origin[axis]) / self.grid.cell[axis]).astype(np.intp)
        first, after = np.searchsorted(cells, [0, self.mask.shape[1 - axis]])
        return slice(first, after), cells[first:after]

    def outline_points(self, step_px: float) -> Points:
        inner = erode(np.pad(self.mask, 1), 1)[1:-1, 1:-1]
        rows, columns = np.nonzero(self.mask & ~inner)
        centres = np.column_stack([columns, rows]) + 0.5
        return np.asarray(centres * self.grid.cell + self.grid.origin)

    def parts(self) -> list[Self]:
        pieces = pieces_of(self.mask)
        return [
            type(self)(self.label, pieces.alone(index), self.grid.cell, self.grid.point_at(column, row))
            for index, (column, row, _, _) in enumerate(pieces.boxes.tolist())
        ]

    def shared_px2(self, other: Self) -> float:
        shared = self.mask[self._window_of(other)] & other.mask[other._window_of(self)]
        return int(np.count_nonzero(shared)) * self.grid.cell_px2

    def without(self, others: Sequence[Self]) -> Self:
        mask = self.mask.copy()
        for other in others:
            mask[self._window_of(other)] &= ~other.mask[other._window_of(self)]
        return type(self)(self.label, mask, self.grid.cell, self.grid.origin)

    def _window_of(self, other: Self) -> Window:
        """The cells of this mask that the other's box covers."""
        corners = self.grid.to_cells(np.reshape(other.box, (2, 2)))
        (left, top), (right, bottom) = np.rint(corners).clip(0).astype(int)
        return slice(top, bottom), slice(left, right)
