"""Carry a plan out: focus, take the blank image, take the tiles. It is judged by the slide's truth alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from slidescout.data import FocusPoint, Height, Plan, Record, Surface
from slidescout.imaging import Array
from slidescout.planning import short_tour
from slidescout.settings import Scanner
from slidescout_sim.scanner.optics import DEPTH_OF_FIELD_UM, Mounted
from slidescout_sim.scanner.stage import Carriage

SurfaceFitter = Callable[[Plan, list[Height]], Surface]
Window = tuple[slice, slice]


class Score(Record):
    tissue_px: int
    in_focus_px: int
    unscanned_px: int
    blank_is_clean: bool
    """False too if the plan has no blank field."""
    tiles: int
    focus_points: int
    scan_seconds: float


@dataclass(frozen=True)
class Scan:
    score: Score
    tiles: list[Window]
    scanned: Array
    sharp: Array
    blank: Window | None


def carry_out(rng: Generator, plan: Plan, slide: Mounted, scanner: Scanner, fit_surface: SurfaceFitter) -> Scan:
    carriage, field, heights = Carriage(scanner), np.array(plan.field_um), list[Height]()

    def focus_at(points: list[FocusPoint]) -> Surface:
        places = np.array([(point.x_um, point.y_um) for point in points])
        for place in places[short_tour(places, places)] if points else ():
            heights.append(Height(x_um=place[0], y_um=place[1], z_um=slide.autofocus(rng, carriage.move(place))))
            carriage.seconds += scanner.focus_seconds
        return fit_surface(plan, heights)

    surface = focus_at([point for region in plan.regions for point in region.focus_points])
    if surface.measure_instead:
        surface = focus_at(surface.measure_instead)

    blank, is_clean = None, False
    if plan.compensation:
        blank = slide.window(carriage.move(np.array([plan.compensation[0].x_um, plan.compensation[0].y_um])), field)
        is_clean = bool(slide.tissue[blank].size and not slide.tissue[blank].any() and not slide.artifacts[blank].any())
        carriage.seconds += scanner.tile_seconds

    tiles, scanned, sharp = [], np.zeros_like(slide.tissue), np.zeros_like(slide.tissue)
    for region, fitted in zip(plan.regions, surface.regions, strict=True):
        for index, centre in enumerate(np.array(region.tiles_um)):
            at = carriage.move(centre)
            carriage.seconds += scanner.tile_seconds
            tiles.append(window := slide.window(at, field))
            scanned[window] = True
            if fitted.z_um:
                sharp[window] |= (
                    np.abs(slide.level_um[window] + (slide.glass_height_um(at) - fitted.z_um[index]))
                    <= DEPTH_OF_FIELD_UM
                )
    score = Score(
        tissue_px=int(np.count_nonzero(slide.tissue)),
        in_focus_px=int(np.count_nonzero(slide.tissue & sharp)),
        unscanned_px=int(np.count_nonzero(slide.tissue & ~scanned)),
        blank_is_clean=is_clean,
        tiles=len(tiles),
        focus_points=len(heights),
        scan_seconds=round(carriage.seconds, 1),
    )
    return Scan(score, tiles, scanned, sharp, blank)
