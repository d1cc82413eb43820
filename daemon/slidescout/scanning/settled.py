"""The surface doubts its heights before any tile is taken. The tiles themselves can settle that."""

import math
from collections.abc import Collection, Mapping

from slidescout.data.record import Point
from slidescout.data.surface import Surface, SurfaceReasonCode
from slidescout.planning.grid import UM2_PER_MM2
from slidescout.scanning.tiles import Tile, TileHeight
from slidescout.surface.verdict import is_worth_a_look, verdict_for

_ABOUT_SHARPNESS: set[SurfaceReasonCode] = {"uncertain", "piece_not_measured"}


def settle_doubts(
    surface: Surface, heights: Mapping[Tile, TileHeight], in_focus: Collection[Tile], field_um: Point
) -> Surface:
    """Without its doubts of sharpness, if nearly all the tissue that it was unsure of has been seen in focus."""
    on_tissue = {tile: height for tile, height in heights.items() if height.is_on_tissue}
    unsettled = [tile for tile, height in on_tissue.items() if not (height.is_sure or tile in in_focus)]
    field_mm2 = math.prod(field_um) / UM2_PER_MM2
    if not on_tissue or is_worth_a_look(len(unsettled) * field_mm2, len(on_tissue) * field_mm2):
        return surface
    reasons = [reason for reason in surface.reasons if reason.code not in _ABOUT_SHARPNESS]
    return surface.model_copy(update={"reasons": reasons, "verdict": verdict_for(reasons)})
