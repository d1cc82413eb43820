"""Measure the plan's focus points, and then wherever the surface is unsure."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from slidescout.data.plan import FocusPoint, Plan
from slidescout.data.surface import Height, Surface
from slidescout.planning.visiting_order import short_tour
from slidescout.scanning.microscope import Microscope, OutOfLimits
from slidescout.scanning.progress import Progress
from slidescout.surface.plan_layout import PlanLayout, places_of
from slidescout.surface.sites import NO_PIECE

SurfaceFitter = Callable[[Plan, list[Height]], Surface]

_MOST_LAST_RESORTS = 8


class Focused(NamedTuple):
    heights: list[Height]
    surface: Surface


def find_surface(microscope: Microscope, plan: Plan, fit: SurfaceFitter, progress: Progress) -> Focused:
    """It ends, because the surface names no place twice and only so many in all."""
    heights: list[Height] = []
    points = [point for region in plan.regions for point in region.focus_points] or _last_resort(plan)
    while True:
        with progress("focusing", len(points)) as advance:
            for point in _in_visiting_order(points):
                heights.append(_measure(microscope, point))
                advance()
        surface = fit(plan, heights)
        points = surface.measure_instead
        if not points:
            return Focused(heights, surface)


def _last_resort(plan: Plan) -> list[FocusPoint]:
    """With nowhere safe to focus, the plan is under review, and its likeliest suspects are better than no scan.

    If they are dirt, the heights are the coverslip's, which is further from the slide, and no tissue is near to blur.
    """
    layout = PlanLayout(plan)
    scanned = [suspect for suspect in plan.suspects if suspect.decision == "scanned" and suspect.outline_um]
    points = []
    for suspect in sorted(scanned, key=lambda suspect: -suspect.tissue_probability):
        middle_um = np.mean(suspect.outline_um, axis=0).round(1)
        piece = layout.piece_at(middle_um)
        if piece != NO_PIECE:
            points.append(FocusPoint(x_um=middle_um[0], y_um=middle_um[1], piece=piece, quality=0))
    return points[:_MOST_LAST_RESORTS]


def _in_visiting_order(points: Sequence[FocusPoint]) -> list[FocusPoint]:
    places_um = places_of(points)
    return [points[index] for index in short_tour(places_um, places_um)] if points else []


def _measure(microscope: Microscope, point: FocusPoint) -> Height:
    try:
        microscope.move_to(point.x_um, point.y_um)
    except OutOfLimits:
        return Height(x_um=point.x_um, y_um=point.y_um, z_um=None)
    return Height(x_um=point.x_um, y_um=point.y_um, z_um=microscope.autofocus())
