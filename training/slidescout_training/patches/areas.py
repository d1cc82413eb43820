"""Annotated areas that patches are drawn from. Coordinates are level-0 pixels from the top-left corner."""

import math
from bisect import bisect
from functools import cached_property
from random import Random
from typing import Protocol

import numpy as np
import shapely

from slidescout.data import Box, Point
from slidescout.imaging import Array, distance_inside, pieces_of


class Area(Protocol):
    @property
    def label(self) -> str: ...

    def draw_point(self, rng: Random) -> Point:
        """A point inside, all being equally likely."""

    def deepest_point(self) -> Point:
        """Where a patch fits best, or nearly so."""

    def share_of(self, box: Box) -> float:
        """The annotation score: how much of the box lies inside."""


class PolygonArea:
    def __init__(self, label: str, polygon: shapely.Geometry) -> None:
        self.label = label
        self.polygon = polygon

    @cached_property
    def _triangles(self) -> tuple[Array, list[float]]:
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(self.polygon))
        return shapely.get_coordinates(triangles).reshape(-1, 4, 2), np.cumsum(shapely.area(triangles)).tolist()

    def draw_point(self, rng: Random) -> Point:
        corners, areas = self._triangles
        (ax, ay), (bx, by), (cx, cy), _ = corners[bisect(areas, rng.random() * areas[-1], hi=len(areas) - 1)].tolist()
        u, v = sorted((rng.random(), rng.random()))
        return u * ax + (v - u) * bx + (1 - v) * cx, u * ay + (v - u) * by + (1 - v) * cy

    def deepest_point(self) -> Point:
        x, y = shapely.maximum_inscribed_circle(self.polygon).coords[0]
        return x, y

    def share_of(self, box: Box) -> float:
        return min(1.0, float(shapely.clip_by_rect(self.polygon, *box).area) / ((box[2] - box[0]) * (box[3] - box[1])))


class MaskArea:
    """A boolean mask, each of whose cells is `cell` level-0 pixels wide and high."""

    def __init__(self, label: str, mask: Array, cell: Point = (1, 1), origin: Point = (0, 0)) -> None:
        self.label = label
        self.mask = mask
        self.cell = cell
        self.origin = origin
        self._before_row: list[int] = np.cumsum(np.count_nonzero(mask, axis=1)).tolist()

    def draw_point(self, rng: Random) -> Point:
        row = bisect(self._before_row, rng.randrange(self._before_row[-1]))
        columns = np.flatnonzero(self.mask[row])
        return self._at(int(columns[rng.randrange(len(columns))]) + rng.random(), row + rng.random())

    def deepest_point(self) -> Point:
        row, column = np.unravel_index(distance_inside(np.pad(self.mask, 1))[1:-1, 1:-1].argmax(), self.mask.shape)
        return self._at(int(column) + 0.5, int(row) + 0.5)

    def holds(self, point: Point) -> bool:
        column, row = (int((point[axis] - self.origin[axis]) // self.cell[axis]) for axis in (0, 1))
        return 0 <= row < self.mask.shape[0] and 0 <= column < self.mask.shape[1] and bool(self.mask[row, column])

    def _at(self, column: float, row: float) -> Point:
        return self.origin[0] + column * self.cell[0], self.origin[1] + row * self.cell[1]

    def share_of(self, box: Box) -> float:
        (columns, across), (rows, down) = (self._span(box[axis], box[axis + 2], axis) for axis in (0, 1))
        window = self.mask[rows, columns]
        inside = down.sum() * across.sum() if window.all() else down @ window @ across
        return min(1.0, float(inside) * self.cell[0] * self.cell[1] / ((box[2] - box[0]) * (box[3] - box[1])))

    def _span(self, low: float, high: float, axis: int) -> tuple[slice, Array]:
        """The cells that a range meets on one axis, and how much of each."""
        cells = self.mask.shape[1 - axis]
        low, high = (min(max((end - self.origin[axis]) / self.cell[axis], 0), cells) for end in (low, high))
        edges = np.arange(math.floor(low), math.ceil(high) + 1).clip(low, high)
        return slice(math.floor(low), math.ceil(high)), edges[1:] - edges[:-1]


def areas_of_mask(label: str, mask: Array, slide_size: tuple[int, int]) -> list[Area]:
    """One area for each piece of a mask that spans the slide, at any resolution."""
    cell = (slide_size[0] / mask.shape[1], slide_size[1] / mask.shape[0])
    pieces = pieces_of(mask)
    return [
        MaskArea(label, pieces.alone(index), cell, (x * cell[0], y * cell[1]))
        for index, (x, y, _, _) in enumerate(pieces.boxes.tolist())
    ]
