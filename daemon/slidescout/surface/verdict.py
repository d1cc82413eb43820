"""Sum a surface up in one word, with its reasons."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from slidescout.data.surface import RegionHeights, SurfaceReason, SurfaceVerdict
from slidescout.imaging.types import Floats, Mask
from slidescout.surface.outliers import LEAST_TO_CHECK, Screened, off_plane
from slidescout.surface.place_heights import FAR_BEYOND_UM, PlaceHeights
from slidescout.surface.plan_layout import PlanLayout, Spots
from slidescout.surface.plane import on_coverslip, on_plane
from slidescout.surface.sites import MAIN_TERRACE

_BLURRING_UM = 2.0  # tissue that is less sure than this is more likely than not to be out of focus
_UNSURE_UM = 5.0  # a crumb that borrows its height from the tissue round it is surer than this
# Tissue is worth a person's look if it makes up this area, or this share of all.
_AT_STAKE_MM2 = 3.0
_AT_STAKE_SHARE = 0.1
_SIZEABLE_PIECE_MM2 = 6.0
_MOST_OFF_PLANE_SHARE = 0.1  # and one is always let pass
_USUAL_SLOPE_UM_PER_MM = 6.0
_AUTOFOCUS_SPREAD_UM = 2.0


class Judged(NamedTuple):
    verdict: SurfaceVerdict
    reasons: list[SurfaceReason]
    to_review: Mask
    """The spots that a review would be about."""


def judge(
    layout: PlanLayout, heights: Screened, tiles: PlaceHeights, spots: PlaceHeights, regions: list[RegionHeights]
) -> Judged:
    nowhere = np.zeros(len(spots.sites), bool)
    if not len(layout.tiles):
        return Judged("ok", [], nowhere)
    grave = [*_at_odds(heights), *_beyond_travel(heights, tiles)]
    if not heights.trusted.any():
        message = "no height could be used, so no tile has one; focus by hand"
        return Judged("review", [SurfaceReason(code="no_usable_height", message=message), *grave], ~nowhere)
    unmeasured = _on_unmeasured_pieces(layout.spots, heights)
    unsure = _is_unsure(spots)
    grave += _unconfirmed(heights)
    grave += _too_few(layout, heights)
    grave += _unmeasured_pieces(layout.spots, unmeasured)
    grave += _uncertain(layout.spots, spots, unsure)
    grave += _extrapolated(heights, tiles)
    grave += _withheld(regions)
    reasons = [*grave, *_steps(heights)]
    if verdict_for(reasons) == "ok":
        return Judged("ok", reasons, nowhere)
    extrapolated = _beyond_heights_um(heights, spots) > FAR_BEYOND_UM
    return Judged("review", reasons, unmeasured | unsure | extrapolated)


def verdict_for(reasons: list[SurfaceReason]) -> SurfaceVerdict:
    """A step is only noted. Every other reason needs a look."""
    return "ok" if all(reason.code == "step" for reason in reasons) else "review"


def _at_odds(heights: Screened) -> Iterator[SurfaceReason]:
    above_um = heights.above_plane_um
    usable = np.count_nonzero(~np.isnan(above_um))
    level = np.count_nonzero(on_plane(above_um))
    higher = np.count_nonzero(on_coverslip(above_um) & ~heights.is_venture)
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


def _beyond_travel(heights: Screened, tiles: PlaceHeights) -> Iterator[SurfaceReason]:
    """A venture may have found dirt, which a tight z travel leaves outside."""
    measured = np.count_nonzero(heights.outliers["beyond_z_travel"] & ~heights.is_venture)
    fitted = np.count_nonzero(tiles.beyond_travel)
    if measured or fitted:
        message = f"outside z_travel_um: {measured} of the heights, and {fitted} of the tiles, which stop at the limit"
        yield SurfaceReason(code="beyond_z_travel", message=message)


def _unconfirmed(heights: Screened) -> Iterator[SurfaceReason]:
    """Ventures alone may all be on dirt, unless others have shown where the coverslip's top is."""
    if heights.is_venture[heights.trusted].all() and not heights.outliers["coverslip"].any():
        message = "no safe focus point gave a height, and the other spots may be dirt; check the focus"
        yield SurfaceReason(code="may_be_on_coverslip", message=message)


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


def _on_unmeasured_pieces(spots: Spots, heights: Screened) -> Mask:
    """The spots of sizeable pieces that have no trusted height."""
    _, pieces = np.unique(spots.sites.piece, return_inverse=True)
    is_sizeable = np.bincount(pieces, spots.tissue_mm2)[pieces] >= _SIZEABLE_PIECE_MM2
    return np.asarray(is_sizeable & ~np.isin(spots.sites.piece, heights.sites.piece[heights.trusted]))


def _unmeasured_pieces(spots: Spots, unmeasured: Mask) -> Iterator[SurfaceReason]:
    for piece in np.unique(spots.sites.piece[unmeasured]):
        message = f"piece {piece} has no usable height of its own, and follows the other pieces"
        yield SurfaceReason(code="piece_not_measured", message=message)


def _is_unsure(spots: PlaceHeights) -> Mask:
    """Where heights are at odds, less uncertainty is let pass than where they are only far off."""
    limit_um = np.where(spots.conflict_um > _BLURRING_UM, _BLURRING_UM, _UNSURE_UM)
    return np.asarray(spots.uncertainty_um > limit_um)


def is_worth_a_look(unsure_mm2: float, tissue_mm2: float) -> bool:
    return bool(unsure_mm2 > min(_AT_STAKE_MM2, _AT_STAKE_SHARE * tissue_mm2))


def _uncertain(spots: Spots, at_spots: PlaceHeights, unsure: Mask) -> Iterator[SurfaceReason]:
    unsure_mm2 = spots.tissue_mm2[unsure].sum()
    if is_worth_a_look(unsure_mm2, spots.tissue_mm2.sum()):
        worst_um = at_spots.uncertainty_um[unsure].max()
        message = f"{unsure_mm2:.2f} mm2 of the tissue may be out of focus, by up to about {worst_um:.0f} um"
        yield SurfaceReason(code="uncertain", message=message)


def _extrapolated(heights: Screened, tiles: PlaceHeights) -> Iterator[SurfaceReason]:
    beyond_um = _beyond_heights_um(heights, tiles).max()
    if beyond_um > FAR_BEYOND_UM:
        message = f"the slide's tilt takes some tiles {beyond_um:.0f} um beyond the range of the measured heights"
        yield SurfaceReason(code="extrapolated", message=message)


def _beyond_heights_um(heights: Screened, places: PlaceHeights) -> Floats:
    trusted_um = heights.z_um[heights.trusted]
    return np.asarray(np.maximum(trusted_um.min() - places.z_um, places.z_um - trusted_um.max()))


def _withheld(regions: list[RegionHeights]) -> Iterator[SurfaceReason]:
    for region in regions:
        if region.z_um is None:
            message = f"region {region.id} is too far from what was measured to be given heights; measure on it"
            yield SurfaceReason(code="withheld", message=message)


def _steps(heights: Screened) -> Iterator[SurfaceReason]:
    """Until a step has been traced, the tiles beside it are uncertain."""
    on_terrace = heights.trusted & (heights.sites.terrace != MAIN_TERRACE)
    for piece in np.unique(heights.sites.piece[on_terrace]):
        yield SurfaceReason(code="step", message=f"piece {piece} has a step; a tile across it needs two heights")
