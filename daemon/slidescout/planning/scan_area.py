"""Decide what is to be scanned, and list what is not."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.plan import FoundArtifact, LeftOut, LeftOutReason
from slidescout.data.record import Box
from slidescout.imaging import Mask, dilate, erode, outlines, pieces_of
from slidescout.imaging.masks import square
from slidescout.imaging.pieces import Pieces
from slidescout.planning.masks import SlideMasks
from slidescout.planning.specimen import Specimens
from slidescout.planning.suspects import LEAST_SUSPECT_MM2, Suspicions
from slidescout.settings.profiles import Profile

_SMEAR_GAP_UM = 3000
_LISTED_ARTIFACT_MM2 = 0.1  # specks are avoided too, but a list of thousands helps no one
_CRUMB_REACH_UM = 3000
_LEAST_TISSUE_ON_THE_RIM_MM2 = 0.025
_BROAD_DOUBT_UM = 1000  # a suspect this wide has no known edge, and gets the wider margin


class ScanArea(NamedTuple):
    scan: Mask
    left_out: list[LeftOut]


def choose_scan_area(
    masks: SlideMasks, pieces: Pieces, specimens: Specimens, suspicions: Suspicions, profile: Profile
) -> ScanArea:
    """`pieces` are those of `masks.to_scan`."""
    grid = masks.grid
    areas_mm2 = grid.areas_mm2(pieces)
    is_free = pieces.count_in(masks.added) == 0
    is_too_small = is_free & (areas_mm2 + grid.cell_mm2 / 2 < profile.min_piece_mm2)
    is_speck = is_free & (areas_mm2 < profile.speck_mm2) & (pieces.count_in(masks.tissue) == 0)
    if is_speck.any():  # crumbs break off a section and settle near it
        near_tissue = cv2.dilate(masks.tissue.view(np.uint8), square(grid.cells(_CRUMB_REACH_UM))).view(bool)
        is_speck &= pieces.count_in(near_tissue & masks.credible) == 0

    if profile.speck_mm2 and not suspicions.has_specimen:
        is_speck = pieces.count_in(masks.tissue) == 0
    # The rims of label and holder have shadows, coloured fringes and grit, which pass for faint tissue.
    is_fringe = is_free & (pieces.count_in(masks.credible | masks.inner_glass & masks.tissue) == 0)
    is_fringe &= pieces.count_in(masks.tissue) * grid.cell_mm2 < _LEAST_TISSUE_ON_THE_RIM_MM2

    scan = pieces.select(~(is_too_small | is_speck | is_fringe)) | suspicions.scanned()
    broad_doubts = erode(scan & ~masks.tissue & ~masks.avoid, grid.cells(_BROAD_DOUBT_UM / 2))
    if broad_doubts.any():
        scan |= dilate(broad_doubts, grid.cells(_BROAD_DOUBT_UM / 2 + profile.doubt_margin_um)) & masks.glass
    if specimens.is_smear.any():
        scan |= _whole_films(pieces.select(specimens.is_smear), masks)
    if profile.scan_all:
        scan |= masks.to_scan | masks.glass
    scan &= ~masks.excluded

    is_dropped = pieces.count_in(scan) < pieces.areas
    left_out = _left_out("too_small", grid.measure(pieces, is_dropped & is_too_small))
    left_out += _left_out(
        "speck",
        grid.measure(pieces, is_dropped & ~is_too_small & (areas_mm2 < max(profile.speck_mm2, LEAST_SUSPECT_MM2))),
    )
    left_out += _left_out("excluded", grid.patches(masks.dismissed))
    return ScanArea(scan, left_out)


def _whole_films(smears: Mask, masks: SlideMasks) -> Mask:
    """Single cells cannot be seen in a preview, so all the glass between a smear's visible parts is taken."""
    films = np.zeros(smears.shape, np.uint8)
    groups = pieces_of(dilate(masks.tissue | smears, masks.grid.cells(_SMEAR_GAP_UM / 2)))
    for index in np.flatnonzero(groups.count_in(smears)).tolist():
        window = groups.window(index)
        parts = outlines((masks.tissue | smears)[window] & groups.alone(index))
        cv2.fillConvexPoly(films[window], cv2.convexHull(np.concatenate(parts)), 1)
    return masks.glass & (films > 0)


def _left_out(reason: LeftOutReason, patches: list[tuple[Box, float]]) -> list[LeftOut]:
    return [LeftOut(reason=reason, bounds_um=bounds, area_mm2=area) for bounds, area in patches]


def list_unreached(unreached: Mask, masks: SlideMasks, profile: Profile) -> list[LeftOut]:
    """Bare glass beyond the limits is no loss, even when all the glass was asked for."""
    return _left_out("out_of_reach", masks.grid.patches(unreached & masks.to_scan if profile.scan_all else unreached))


def list_artifacts(masks: SlideMasks) -> list[FoundArtifact] | None:
    if not masks.artifacts:
        return None
    return [
        FoundArtifact(kind=kind, bounds_um=bounds, area_mm2=area)
        for kind, mask in masks.artifacts.items()
        for bounds, area in masks.grid.patches(mask, _LISTED_ARTIFACT_MM2)
    ]
