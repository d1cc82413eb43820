"""Sum a surface up in one word, with its reasons."""

from collections.abc import Iterator

import numpy as np

from slidescout.data.surface import RegionHeights, SurfaceReason, SurfaceVerdict
from slidescout.surface.outliers import LEAST_TO_CHECK, Screened, off_plane
from slidescout.surface.plan_layout import PlanLayout
from slidescout.surface.plane import on_coverslip, on_plane
from slidescout.surface.sites import MAIN_TERRACE, NO_PIECE
from slidescout.surface.tile_heights import BLURRING_UM, FAR_BEYOND_UM, TileHeights

_UNSURE_UM = 5.0  # a crumb that borrows its height from the tissue round it is surer than this
# Tiles are worth a person's look if they make up this area, or this share of the tiles that show tissue.
_AT_STAKE_MM2 = 5.0
_AT_STAKE_SHARE = 0.1
_MOST_OFF_PLANE_SHARE = 0.1  # and one is always let pass
_USUAL_SLOPE_UM_PER_MM = 6.0
_AUTOFOCUS_SPREAD_UM = 2.0


def judge(
    layout: PlanLayout, heights: Screened, tiles: TileHeights, regions: list[RegionHeights]
) -> tuple[SurfaceVerdict, list[SurfaceReason]]:
    if not len(layout.tiles):
        return "ok", []
    grave = [*_at_odds(heights), *_beyond_travel(heights, tiles)]
    if not heights.trusted.any():
        message = "no height could be used, so no tile has one; focus by hand"
        return "review", [SurfaceReason(code="no_usable_height", message=message), *grave]
    grave += _too_few(layout, heights)
    grave += _unmeasured_pieces(layout, heights)
    grave += _uncertain(layout, tiles)
    grave += _extrapolated(heights, tiles)
    grave += _withheld(regions)
    return "review" if grave else "ok", [*grave, *_steps(heights)]


def _at_odds(heights: Screened) -> Iterator[SurfaceReason]:
    above_um = heights.above_plane_um
    usable = np.count_nonzero(~np.isnan(above_um))
    level = np.count_nonzero(on_plane(above_um))
    higher = np.count_nonzero(on_coverslip(above_um))
    lower = np.count_nonzero(on_coverslip(-above_um))
    if lower or higher > level:
        suspect = level + higher if lower else higher
        message = f"{suspect} of {usable} heights lie a coverslip's thickness above others; clean the slide"
        yield SurfaceReason(code="may_be_on_coverslip", message=f"{message}, and check coverslip_side")
    stray = np.count_nonzero(off_plane(above_um)) - lower
    tolerated = max(1, _MOST_OFF_PLANE_SHARE * usable) if heights.trusted.any() else 0
    if stray > tolerated:
        message = f"{stray} of {usable} heights are far from the plane of the rest; check the slide's seat"
        yield SurfaceReason(code="inconsistent_heights", message=f"{message} and the autofocus")


def _beyond_travel(heights: Screened, tiles: TileHeights) -> Iterator[SurfaceReason]:
    measured = np.count_nonzero(heights.outliers["beyond_z_travel"])
    fitted = np.count_nonzero(tiles.beyond_travel)
    if measured or fitted:
        message = f"outside z_travel_um: {measured} of the heights, and {fitted} of the tiles, which stop at the limit"
        yield SurfaceReason(code="beyond_z_travel", message=message)


def _too_few(layout: PlanLayout, heights: Screened) -> Iterator[SurfaceReason]:
    """A small sample has room for few heights. Those pass if none was lost and they show no unusual slope."""
    trusted = heights.sites.at(heights.trusted)
    if len(trusted) >= LEAST_TO_CHECK:
        return
    z_um = heights.z_um[heights.trusted]
    usual_um = _AUTOFOCUS_SPREAD_UM + _USUAL_SLOPE_UM_PER_MM * trusted.separations_mm(trusted)
    is_steep = (np.abs(z_um[:, None] - z_um) > usual_um).any()
    has_outlier = any(outliers.any() for outliers in heights.outliers.values())
    if is_steep or has_outlier or len(trusted) < len(layout.focus_points):
        message = f"only {len(trusted)} of the heights could be used; it takes {LEAST_TO_CHECK} to show up a wrong one"
        yield SurfaceReason(code="too_few_heights", message=message)


def _unmeasured_pieces(layout: PlanLayout, heights: Screened) -> Iterator[SurfaceReason]:
    pieces, tile_counts = np.unique(layout.tiles.piece, return_counts=True)
    is_sizeable = (pieces != NO_PIECE) & (tile_counts * layout.tile_mm2 >= 2 * _AT_STAKE_MM2)
    for piece in np.setdiff1d(pieces[is_sizeable], heights.sites.piece[heights.trusted]):
        message = f"piece {piece} has no usable height of its own, and follows the other pieces"
        yield SurfaceReason(code="piece_not_measured", message=message)


def _uncertain(layout: PlanLayout, tiles: TileHeights) -> Iterator[SurfaceReason]:
    """Where heights are at odds, less uncertainty is let pass than where they are only far off."""
    limit_um = np.where(tiles.conflict_um > BLURRING_UM, BLURRING_UM, _UNSURE_UM)
    shows_tissue = layout.tiles.piece != NO_PIECE
    matters = shows_tissue if shows_tissue.any() else np.ones_like(shows_tissue)
    unsure = matters & (tiles.uncertainty_um > limit_um)
    count = np.count_nonzero(unsure)
    if count * layout.tile_mm2 >= _AT_STAKE_MM2 or count >= _AT_STAKE_SHARE * np.count_nonzero(matters):
        worst_um = tiles.uncertainty_um[unsure].max()
        message = f"{count} of the tiles may be out of focus, by up to about {worst_um:.0f} um"
        yield SurfaceReason(code="uncertain", message=message)


def _extrapolated(heights: Screened, tiles: TileHeights) -> Iterator[SurfaceReason]:
    trusted_um = heights.z_um[heights.trusted]
    beyond_um = max(trusted_um.min() - tiles.z_um.min(), tiles.z_um.max() - trusted_um.max())
    if beyond_um > FAR_BEYOND_UM:
        message = f"the slide's tilt takes some tiles {beyond_um:.0f} um beyond the range of the measured heights"
        yield SurfaceReason(code="extrapolated", message=message)


def _withheld(regions: list[RegionHeights]) -> Iterator[SurfaceReason]:
    for region in regions:
        if region.z_um is None:
            message = f"region {region.id} is too far from what was measured to be given heights; measure on it"
            yield SurfaceReason(code="withheld", message=message)


def _steps(heights: Screened) -> Iterator[SurfaceReason]:
    """A step is only noted. Until it has been traced, the tiles beside it are uncertain."""
    on_terrace = heights.trusted & (heights.sites.terrace != MAIN_TERRACE)
    for piece in np.unique(heights.sites.piece[on_terrace]):
        yield SurfaceReason(code="step", message=f"piece {piece} has a step; tiles across it are partly out of focus")
