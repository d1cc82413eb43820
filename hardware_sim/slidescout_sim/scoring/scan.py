"""Carry a plan out: focus, take the blank image, take the tiles. It is judged by the slide's truth alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from slidescout.data import FocusPoint, Height, Plan, Record, Surface
from slidescout.imaging import Mask, Window
from slidescout.planning import short_tour
from slidescout.settings import Scanner
from slidescout_sim.scanner.optics import Mounted
from slidescout_sim.scanner.stage import Carriage

SurfaceFitter = Callable[[Plan, list[Height]], Surface]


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
    scanned: Mask
    sharp: Mask
    blank: Window | None


def carry_out(
    rng: Generator, plan: Plan, slide: Mounted, scanner: Scanner, fit_surface: SurfaceFitter, measure_more: bool = True
) -> Scan:
    """`measure_more` is whether to focus again wherever the surface asks for it."""
    scanning = _Scanning(rng, plan, slide, scanner)
    scanning.focus_at([point for region in plan.regions for point in region.focus_points])
    surface = fit_surface(plan, scanning.heights)
    while measure_more and surface.measure_instead:
        scanning.focus_at(surface.measure_instead)
        surface = fit_surface(plan, scanning.heights)
    scanning.take_blank()
    scanning.take_tiles(surface)
    return scanning.result()


class _Scanning:
    """One scan, while it is under way."""

    def __init__(self, rng: Generator, plan: Plan, slide: Mounted, scanner: Scanner) -> None:
        self.heights: list[Height] = []
        self._rng = rng
        self._plan = plan
        self._slide = slide
        self._scanner = scanner
        self._carriage = Carriage(scanner)
        self._blank: Window | None = None
        self._tiles: list[Window] = []
        self._scanned = np.zeros_like(slide.tissue)
        self._sharp = np.zeros_like(slide.tissue)

    def focus_at(self, points: list[FocusPoint]) -> None:
        if not points:
            return
        places_um = np.array([(point.x_um, point.y_um) for point in points])
        for place_um in places_um[short_tour(places_um, places_um)]:
            at_um = self._carriage.move(place_um)
            z_um = self._slide.autofocus(self._rng, at_um)
            self._carriage.seconds += self._scanner.focus_seconds
            self.heights.append(Height(x_um=place_um[0], y_um=place_um[1], z_um=z_um))

    def take_blank(self) -> None:
        if not self._plan.compensation:
            return
        best = self._plan.compensation[0]
        at_um = self._carriage.move(np.array([best.x_um, best.y_um]))
        self._carriage.seconds += self._scanner.tile_seconds
        self._blank = self._slide.window(at_um, self._plan.field_um)

    def take_tiles(self, surface: Surface) -> None:
        """A region that has no heights is scanned all the same, and none of it is sharp."""
        for region, fitted in zip(self._plan.regions, surface.regions, strict=True):
            for index, centre_um in enumerate(np.array(region.tiles_um)):
                at_um = self._carriage.move(centre_um)
                self._carriage.seconds += self._scanner.tile_seconds
                window = self._slide.window(at_um, self._plan.field_um)
                self._tiles.append(window)
                self._scanned[window] = True
                if fitted.z_um:
                    self._sharp[window] |= self._slide.in_focus(window, at_um, fitted.z_um[index])

    def result(self) -> Scan:
        tissue = self._slide.tissue
        score = Score(
            tissue_px=int(np.count_nonzero(tissue)),
            in_focus_px=int(np.count_nonzero(tissue & self._sharp)),
            unscanned_px=int(np.count_nonzero(tissue & ~self._scanned)),
            blank_is_clean=self._blank is not None and self._slide.is_bare_glass(self._blank),
            tiles=len(self._tiles),
            focus_points=len(self.heights),
            scan_seconds=round(self._carriage.seconds, 1),
        )
        return Scan(score, self._tiles, self._scanned, self._sharp, self._blank)
