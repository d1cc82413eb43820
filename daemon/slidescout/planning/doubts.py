"""Signs that tissue may have been missed. Each sends the slide to review, and enlarges the scan."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.plan import Reason
from slidescout.detection.prepare import OPAQUE_CODE
from slidescout.imaging.masks import dilate, enclosed, erode
from slidescout.imaging.pieces import pieces_of
from slidescout.imaging.types import Array
from slidescout.planning.masks import SlideMasks
from slidescout.settings.profiles import Profile

_EDGE_UM = 200  # every edge is a little uncertain
_RING_GAP_UM = 2000  # a hand-drawn ring is seldom closed
_RING_EMPTY_BELOW = 0.01  # tissue's share of the inside
_PEN_REACH_UM = 2000
_FRINGE_UM = 400  # pen and labels have coloured fringes
_STAIN_CONTRAST = 24  # between colour channels, in the network's input codes: about 5% of the light
_PATCH_MM2 = 0.1
_TINY_SAMPLE_MM2 = 0.5
_CRUMBS_MM2 = (0.05, 2.0)
_WALL_DARKNESS = 150  # in the network's input: it takes a sixth of the light
_LEAST_BARE_SHARE = 0.02
_PURPLE = 10  # how much more green than blue the usual stains absorb; red ink takes both alike


class Doubt(NamedTuple):
    reason: Reason
    also_scan: Array


def find_doubts(survey: SlideMasks, profile: Profile) -> list[Doubt]:
    return [doubt for check in _CHECKS if (doubt := check(survey, profile))]


def _uncertain(survey: SlideMasks, profile: Profile) -> Doubt | None:
    grid, tissue = survey.grid, survey.grid.area_mm2(survey.tissue)
    unsure = survey.likely & ~dilate(survey.tissue, grid.cells(_EDGE_UM)) & survey.glass
    if _PATCH_MM2 <= tissue < 2 * profile.uncertain_mm2:  # if the sample is crumbs, other crumbs may be of it too
        unsure |= _crumbs(survey)
    area = grid.area_mm2(unsure & ~survey.excluded)
    # Beside a tiny sample, or none, a little is already much.
    if area <= max(min(profile.uncertain_mm2, max(tissue / 4, _TINY_SAMPLE_MM2)), profile.uncertain_share * tissue):
        return None
    message = f"{area:.1f} mm2 may or may not be tissue; all of it is scanned, and crumbs that look like dirt too"
    return Doubt(Reason(code="uncertain_tissue", message=message), _crumbs(survey))


def _crumbs(survey: SlideMasks) -> Array:
    """What the network took for dirt or pen, though it is of the size of a small fragment."""
    marks = pieces_of((survey.artifact("dirt") | survey.artifact("pen")) & survey.glass)
    sizes = marks.areas * survey.grid.cell_mm2
    return marks.select((sizes >= _CRUMBS_MM2[0]) & (sizes <= _CRUMBS_MM2[1]))


def _thick_bubble(survey: SlideMasks, profile: Profile) -> Doubt | None:
    """A vessel or a cyst is a ring too, but a bubble's rim is thin. It matters most where nothing else was found."""
    if survey.grid.area_mm2(survey.tissue) >= _PATCH_MM2:
        return None
    bubbles = survey.artifact("bubble") & survey.glass
    wall = erode(bubbles & (survey.grey > _WALL_DARKNESS), 1)
    if survey.grid.area_mm2(wall) < _TINY_SAMPLE_MM2:
        return None
    message = "no tissue was found, but what looks like a bubble has a thick wall; it is scanned"
    return Doubt(Reason(code="bubble_or_tissue", message=message), _joined(bubbles, wall))


def _no_glass(survey: SlideMasks, profile: Profile) -> Doubt | None:
    """With no glass to compare it with, tissue can pass for a label."""
    if np.count_nonzero(survey.glass & ~survey.possible) >= _LEAST_BARE_SHARE * survey.glass.size:
        return None
    lit = ~survey.glass & ~survey.likely & survey.pictured & (survey.grey < OPAQUE_CODE)
    if survey.grid.area_mm2(lit) < profile.uncertain_mm2:
        return None
    return Doubt(
        Reason(code="no_bare_glass", message="no bare glass is in view; all that is not black is scanned"), lit
    )


def _heavy_dirt(survey: SlideMasks, profile: Profile) -> Doubt | None:
    grid, dirt = survey.grid, survey.artifact("dirt") & survey.glass
    share = grid.area_mm2(dirt) / max(grid.area_mm2(survey.glass), grid.cell_mm2)
    if share <= profile.dirt_share:
        return None
    patches = pieces_of(erode(dirt, 1))
    message = (
        f"dirt covers {share:.0%} of the glass and can pass for tissue, or hide it; its larger patches are scanned"
    )
    return Doubt(
        Reason(code="heavy_dirt", message=message),
        dilate(patches.select(patches.areas * grid.cell_mm2 >= _PATCH_MM2), 1),
    )


def _under_pen(survey: SlideMasks, profile: Profile) -> Doubt | None:
    grid, pen = survey.grid, survey.artifact("pen")
    share = grid.area_mm2(pen & survey.tissue) / max(grid.area_mm2(survey.tissue), grid.cell_mm2)
    if share <= profile.pen_share:
        return None
    message = f"pen covers {share:.0%} of the tissue and may hide more; the pen near it is scanned"
    return Doubt(
        Reason(code="tissue_under_pen", message=message), pen & dilate(survey.tissue, grid.cells(_PEN_REACH_UM))
    )


def _empty_ring(survey: SlideMasks, profile: Profile) -> Doubt | None:
    grid, pen = survey.grid, survey.artifact("pen")
    x, y, width, height = cv2.boundingRect(pen.view(np.uint8))
    if width * height * grid.cell_mm2 <= profile.ring_mm2:
        return None
    window, reach = np.s_[y : y + height, x : x + width], grid.cells(_RING_GAP_UM / 2)
    ink = pen[window]
    inside = pieces_of(enclosed(ink, reach) & ~ink)
    empty = inside.count_in(survey.tissue[window] | survey.excluded[window]) < _RING_EMPTY_BELOW * inside.areas
    empty &= inside.areas * grid.cell_mm2 >= profile.ring_mm2
    if not empty.any():
        return None
    rings = np.zeros_like(pen)
    rings[window] = inside.select(empty)
    rings |= pen & dilate(rings, grid.cells(_PEN_REACH_UM))
    return Doubt(
        Reason(code="empty_pen_ring", message="pen encircles glass with no visible tissue; the ring is scanned"), rings
    )


def _stain_left_out(survey: SlideMasks, profile: Profile) -> Doubt | None:
    """A second opinion by colour alone, for a stain that the network has never met."""
    grid = survey.grid
    # Colour is measured against the bare glass: beside a white label, tinted glass would all count as stain.
    bare = survey.darkness[::8, ::8][~survey.possible[::8, ::8] & ~survey.avoid[::8, ::8]]
    tint = np.median(bare, axis=0) if len(bare) else np.zeros(3)
    red, green, blue = cv2.split(cv2.subtract(survey.darkness, np.append(tint - tint.min(), 0)))
    coloured = cv2.subtract(cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)) > _STAIN_CONTRAST
    coloured &= ~survey.likely
    if grid.area_mm2(coloured) < profile.stain_mm2:
        return None
    # Lamps and old glue tint the glass yellow over wide areas. Stains absorb green or red.
    dyed = coloured & (cv2.subtract(cv2.max(red, green), cv2.min(red, blue)) > _STAIN_CONTRAST // 2)
    pink = green > cv2.max(red, blue)
    ink = survey.artifact("pen") & ~survey.likely
    if (purple := ink & coloured & (green >= red) & (cv2.subtract(green, blue) > _PURPLE)).any():
        strokes = pieces_of(ink)  # ink of a stain's own colour may be a needle core
        ink = strokes.select(2 * strokes.count_in(purple) <= strokes.areas)
    explained = dilate(ink | ~survey.glass | survey.likely, grid.cells(_FRINGE_UM)) | survey.excluded
    explained |= dilate(survey.artifact("dirt") | survey.artifact("edge"), 1) & ~pink
    solid = erode(dyed & ~explained, 1)
    if not solid.any():
        return None
    patches = pieces_of(dilate(solid, 1))
    stain = patches.select(patches.areas * grid.cell_mm2 >= profile.stain_mm2)
    if not stain.any():
        return None
    message = f"{grid.area_mm2(stain):.1f} mm2 of stained matter was not taken for tissue; it is scanned"
    return Doubt(Reason(code="stain_left_out", message=message), _joined(coloured & survey.glass, stain))


def _joined(mask: Array, seeds: Array) -> Array:
    pieces = pieces_of(mask)
    return pieces.select(pieces.count_in(seeds) > 0)


_CHECKS: tuple[Callable[[SlideMasks, Profile], Doubt | None], ...] = (
    _uncertain,
    _thick_bubble,
    _no_glass,
    _heavy_dirt,
    _under_pen,
    _empty_ring,
    _stain_left_out,
)
