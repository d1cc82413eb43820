"""Measure the plan's focus points, and then wherever the surface is unsure."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from slidescout.data.plan import FocusPoint, Plan
from slidescout.data.record import Point
from slidescout.data.surface import Height, Surface
from slidescout.planning.visiting_order import short_tour
from slidescout.scanning.microscope import Microscope, OutOfLimits
from slidescout.scanning.progress import Progress
from slidescout.surface.plan_layout import places_of

SurfaceFitter = Callable[[Plan, list[Height]], Surface]


class Focused(NamedTuple):
    heights: list[Height]
    surface: Surface


def find_surface(microscope: Microscope, plan: Plan, fit: SurfaceFitter, progress: Progress) -> Focused:
    """It ends, because the surface names no place twice and only so many in all."""
    heights: list[Height] = []
    points = [point for region in plan.regions for point in region.focus_points]
    while True:
        with progress("focusing", len(points)) as advance:
            for point in _in_visiting_order(points, microscope.position_um()):
                heights.append(_measure(microscope, point))
                advance()
        surface = fit(plan, heights)
        points = surface.measure_instead
        if not points:
            return Focused(heights, surface)


def _in_visiting_order(points: Sequence[FocusPoint], start_um: Point) -> list[FocusPoint]:
    """From the end of the tour that is nearer to the stage."""
    if not points:
        return []
    places_um = places_of(points)
    tour = short_tour(places_um, places_um)
    if math.dist(start_um, places_um[tour[-1]]) < math.dist(start_um, places_um[tour[0]]):
        tour.reverse()
    return [points[index] for index in tour]


def _measure(microscope: Microscope, point: FocusPoint) -> Height:
    try:
        microscope.move_to(point.x_um, point.y_um)
    except OutOfLimits:
        return Height(x_um=point.x_um, y_um=point.y_um, z_um=None)
    return Height(x_um=point.x_um, y_um=point.y_um, z_um=microscope.autofocus())
