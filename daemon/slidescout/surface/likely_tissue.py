"""Places that are likely to be clean tissue, as far as a plan shows, for when its own focus points are not enough."""

import numpy as np

from slidescout.data.plan import Plan
from slidescout.imaging.types import Floats, Indices, Mask, Points
from slidescout.surface.plan_layout import PlanLayout

_ARTIFACT_CLEARANCE_UM = 300
_NOT_OVER_TISSUE = ("edge", "not_glass")  # these go round the tissue, so their bounds hold all of it


def likely_clean(layout: PlanLayout, tiles: Indices) -> Indices:
    """Those of the tiles whose centres are well inside a piece that the planner would focus on, and clear."""
    focusable = [point.piece for point in layout.focus_points]
    tiles = tiles[np.isin(layout.tiles.piece[tiles], focusable)]
    if len(tiles):
        tiles = tiles[_is_inner(layout)[tiles]]
    return tiles[is_clear_of_artifacts(layout.plan, layout.tiles_um[tiles])]


def is_clear_of_artifacts(plan: Plan, places_um: Points) -> Mask:
    """For each place, whether it is clear of every listed artifact's bounds."""
    is_clear = np.ones(len(places_um), bool)
    for artifact in plan.artifacts or ():
        if is_clear.any() and artifact.kind not in _NOT_OVER_TISSUE:
            x0, y0, x1, y1 = artifact.bounds_um
            beyond_um = np.abs(places_um - places_um.clip((x0, y0), (x1, y1)))
            is_clear &= beyond_um.max(axis=1) > _ARTIFACT_CLEARANCE_UM
    return is_clear


def _is_inner(layout: PlanLayout) -> Mask:
    """For each tile, whether the four beside it show the same piece."""
    columns = _lattice_indices(layout.tiles_um[:, 0])
    rows = _lattice_indices(layout.tiles_um[:, 1])
    width = columns.max() + 2  # the spare column and row keep a neighbour from wrapping round
    height = rows.max() + 2
    keys = (layout.tiles.piece * height + rows) * width + columns
    beside = keys[:, None] + np.array([-1, 1, -width, width])
    return np.asarray(np.isin(beside, keys).all(axis=1))


def _lattice_indices(along_um: Floats) -> Indices:
    """Each tile's column or row. A stored plan may lack `tile_indices`, so the step is taken to be the usual gap."""
    gaps_um = np.diff(np.unique(along_um.round()))
    step_um = np.median(gaps_um) if len(gaps_um) else 1
    return np.asarray(np.round((along_um - along_um.min()) / step_um), np.intp)
