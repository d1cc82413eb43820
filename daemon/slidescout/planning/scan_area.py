"""Decide what is to be scanned, and list what is not."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.plan import FoundArtifact, LeftOut, LeftOutReason, Specimen
from slidescout.imaging.masks import dilate, outlines
from slidescout.imaging.pieces import Pieces, pieces_of
from slidescout.imaging.types import Array
from slidescout.planning.doubts import Doubt
from slidescout.planning.grid import Grid
from slidescout.planning.masks import SlideMasks
from slidescout.settings.profiles import Profile

_SMEAR_GAP_UM = 3000
_LISTED_ARTIFACT_MM2 = 0.1  # specks are avoided too, but a list of thousands helps no one


class Extent(NamedTuple):
    scan: Array
    margin_um: float
    left_out: list[LeftOut]


def extent(survey: SlideMasks, pieces: Pieces, specimen: Specimen, doubts: list[Doubt], profile: Profile) -> Extent:
    """`pieces` are those of `survey.likely`."""
    grid = survey.grid
    scan, suspects = survey.likely.copy(), dict[int, LeftOutReason]()
    for index in np.flatnonzero(pieces.areas * grid.cell_mm2 < max(profile.min_piece_mm2, profile.speck_mm2)).tolist():
        window, own = pieces.window(index), pieces.alone(index)
        if (pieces.areas[index] + 0.5) * grid.cell_mm2 < profile.min_piece_mm2:
            suspects[index] = "too_small"
        elif pieces.areas[index] * grid.cell_mm2 < profile.speck_mm2 and survey.outvoted[window][own].all():
            suspects[index] = "speck"
        else:
            continue
        scan[window] &= ~own
    if specimen == "smear":
        scan = scan | _whole_film(survey)
    for doubt in doubts:
        scan = scan | survey.possible | doubt.also_scan
    if profile.scan_all:
        scan = scan | survey.likely | survey.glass
    scan |= survey.added
    dropped = [index for index in suspects if not scan[pieces.window(index)][pieces.alone(index)].all()]
    left_out = [
        LeftOut(reason=suspects[index], bounds_um=bounds, area_mm2=area)
        for index, (bounds, area) in zip(dropped, grid.measure(pieces, np.array(dropped, int)), strict=True)
    ]
    left_out += listed("excluded", scan & survey.excluded, grid)
    margin_um = profile.margin_um + (profile.doubt_margin_um if doubts else 0)
    return Extent(scan & ~survey.excluded, margin_um, left_out)


def _whole_film(survey: SlideMasks) -> Array:
    """Single cells cannot be seen in a preview, so all the glass between a smear's visible parts is taken."""
    film, grid = np.zeros(survey.tissue.shape, np.uint8), survey.grid
    groups = pieces_of(dilate(survey.likely, grid.cells(_SMEAR_GAP_UM / 2)))
    for index in range(len(groups.areas)):
        window = groups.window(index)
        parts = outlines(survey.likely[window] & groups.alone(index))
        cv2.fillConvexPoly(film, cv2.convexHull(np.concatenate(parts)) + groups.boxes[index, :2].astype(np.int32), 1)
    return np.asarray(film.view(bool) & survey.glass)


def listed(reason: LeftOutReason, mask: Array, grid: Grid) -> list[LeftOut]:
    return [LeftOut(reason=reason, bounds_um=bounds, area_mm2=area) for bounds, area in grid.patches(mask)]


def list_unreached(unreached: Array, survey: SlideMasks, profile: Profile) -> list[LeftOut]:
    """Bare glass beyond the limits is no loss, even when all the glass was asked for."""
    return listed(
        "out_of_reach", unreached & (survey.likely | survey.added) if profile.scan_all else unreached, survey.grid
    )


def list_artifacts(survey: SlideMasks) -> list[FoundArtifact] | None:
    found = [
        FoundArtifact.model_validate({"kind": kind, "bounds_um": bounds, "area_mm2": area})
        for kind, mask in survey.artifacts.items()
        for bounds, area in survey.grid.patches(mask, _LISTED_ARTIFACT_MM2)
    ]
    return found if survey.artifacts else None
