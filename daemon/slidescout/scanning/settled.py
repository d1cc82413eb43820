"""The surface doubts its heights before any tile is taken. The tiles themselves can settle that."""

import math
from collections.abc import Collection, Mapping

from slidescout.data.record import Point
from slidescout.data.surface import Surface, SurfaceReasonCode
from slidescout.planning.grid import UM2_PER_MM2
from slidescout.scanning.tiles import Tile, TileHeight
from slidescout.surface.verdict import is_worth_a_look

_ABOUT_SHARPNESS: set[SurfaceReasonCode] = {"uncertain", "piece_not_measured"}
_ONLY_NOTED: set[SurfaceReasonCode] = {"step"}
_DEVIATIONS = 2  # layers that reach so many of the surface's own will have met the tissue


def settle_doubts(
    surface: Surface, heights: Mapping[Tile, TileHeight], sharp: Collection[Tile], field_um: Point, reach_um: float
) -> Surface:
    """Without its doubts of sharpness, if nearly all the tissue was within the layers' reach or has been seen sharp."""
    on_tissue = {tile: height for tile, height in heights.items() if height.is_on_tissue}
    beyond_reach = [tile for tile, height in on_tissue.items() if _DEVIATIONS * height.uncertainty_um > reach_um]
    unsettled = [tile for tile in beyond_reach if tile not in sharp]
    field_mm2 = math.prod(field_um) / UM2_PER_MM2
    if not on_tissue or is_worth_a_look(len(unsettled) * field_mm2, len(on_tissue) * field_mm2):
        return surface
    reasons = [reason for reason in surface.reasons if reason.code not in _ABOUT_SHARPNESS]
    is_grave = any(reason.code not in _ONLY_NOTED for reason in reasons)
    return surface.model_copy(update={"reasons": reasons, "verdict": "review" if is_grave else "ok"})
