"""From the heights measured on a slide to a height for every tile. docs/focus-surface.md describes the method."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from slidescout.data.plan import Plan
from slidescout.data.record import validated
from slidescout.data.surface import (
    HeightLike,
    PieceFit,
    PieceModel,
    RegionHeights,
    Rejected,
    Surface,
    as_heights,
)
from slidescout.errors import BadRequest, TooLarge
from slidescout.imaging.geometry import spread_across
from slidescout.imaging.types import Points
from slidescout.limits import MAX_FOCUS_POINTS, MAX_SURFACE_PAIRS
from slidescout.settings.scanner import CoverslipSide, Scanner
from slidescout.surface.next_points import choose_next_points
from slidescout.surface.one_thread import one_blas_thread
from slidescout.surface.outliers import Screened, screen
from slidescout.surface.place_heights import PlaceHeights, find_place_heights, unmeasurable_crumbs
from slidescout.surface.plan_layout import Measured, PlanLayout
from slidescout.surface.verdict import judge

_UNSAFE_UM = 100  # a tile that is less sure than this might put the objective into the slide
_LINE_WIDTH_MM = 0.15  # heights that stray less than this from a line say nothing of the tilt across it


@one_blas_thread()
def fit_surface(
    plan: Plan,
    heights: Iterable[HeightLike],
    coverslip_side: CoverslipSide = "higher",
    z_travel_um: tuple[float, float] | None = None,
) -> Surface:
    """The last two are the scanner's settings of those names."""
    settings = {"coverslip_side": coverslip_side, "z_travel_um": z_travel_um}
    scanner = validated(Scanner, settings, "fit_surface", BadRequest)
    given = as_heights(heights)
    layout = PlanLayout(plan)
    _check_size(layout, len(given))

    measured = layout.place(given)
    screened = screen(measured, scanner)
    crumbs = unmeasurable_crumbs(layout.spots, screened)
    at_tiles = find_place_heights(layout.tiles, screened, crumbs, scanner)
    at_spots = find_place_heights(layout.spots.sites, screened, crumbs, scanner)
    regions = _by_region(plan, at_tiles)
    judged = judge(layout, screened, at_tiles, at_spots, regions)
    return Surface(
        verdict=judged.verdict,
        reasons=judged.reasons,
        regions=regions,
        pieces=_piece_fits(layout, screened),
        rejected=_rejected(measured, screened),
        measure_instead=choose_next_points(layout, measured, screened, at_spots, judged.to_review, len(given)),
    )


def _check_size(layout: PlanLayout, height_count: int) -> None:
    if height_count > MAX_FOCUS_POINTS or layout.place_count * height_count > MAX_SURFACE_PAIRS:
        raise TooLarge(
            f"the limits are {MAX_FOCUS_POINTS:,} heights, and {MAX_SURFACE_PAIRS:,} for heights times tiles"
        )


def _by_region(plan: Plan, tiles: PlaceHeights) -> list[RegionHeights]:
    """A region with an unsafe tile gets no heights, which stops even a scan loop that does not read the verdict."""
    starts = np.cumsum([0, *(len(region.tiles_um) for region in plan.regions)])
    regions = []
    for region, (first, after) in zip(plan.regions, pairwise(starts), strict=True):
        uncertainty_um = tiles.uncertainty_um[first:after]
        if (uncertainty_um <= _UNSAFE_UM).all():
            z_um = tiles.z_um[first:after].tolist()
            regions.append(RegionHeights(id=region.id, z_um=z_um, uncertainty_um=uncertainty_um.round(2).tolist()))
        else:
            regions.append(RegionHeights(id=region.id, z_um=None, uncertainty_um=None))
    return regions


def _piece_fits(layout: PlanLayout, heights: Screened) -> list[PieceFit]:
    trusted = heights.sites.at(heights.trusted)
    fits = []
    for piece in layout.pieces(trusted):
        own_mm = trusted.mm[trusted.piece == piece]
        fits.append(PieceFit(piece=piece, points=len(own_mm), model=_model(own_mm)))
    return fits


def _model(places_mm: Points) -> PieceModel:
    if len(places_mm) == 0:
        return "borrowed"
    if len(places_mm) == 1:
        return "constant"
    if spread_across(places_mm) < _LINE_WIDTH_MM:
        return "line"
    return "plane" if len(places_mm) == 3 else "smooth"


def _rejected(measured: Measured, heights: Screened) -> list[Rejected]:
    """In the order in which they were measured."""
    causes = {index: name for name, outliers in heights.outliers.items() for index in np.flatnonzero(outliers)}
    rejected = []
    for index in sorted([*causes, *np.flatnonzero(measured.failed)]):
        x_um, y_um = measured.um[index].tolist()
        cause = causes.get(index)
        rejected.append(Rejected(x_um=x_um, y_um=y_um, reason="outlier" if cause else "failed", cause=cause))
    return rejected
