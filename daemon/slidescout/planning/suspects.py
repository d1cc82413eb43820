"""Suspects: whatever may be tissue, and is not plainly so. Each is scanned or listed, by its own cells.

Tissue in one place never takes a suspect in another out of the scan.
"""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.detection.prepare import GLASS_CODE, OPAQUE_CODE
from slidescout.imaging import Mask, above, dilate, pieces_of
from slidescout.imaging.colour import colourfulness
from slidescout.imaging.masks import enclosed, window_round
from slidescout.imaging.pieces import Pieces
from slidescout.planning.disguised import stained_spots, uneven_rings
from slidescout.planning.masks import SlideMasks
from slidescout.planning.objects import STAIN_CONTRAST_CODES, Objects
from slidescout.settings.profiles import Profile

LEAST_SUSPECT_MM2 = 0.035
"""Four cells. Anything smaller is a speck."""

_VISIBLE_CODE = GLASS_CODE + 56  # it takes a tenth of the light
_LARGEST_CRUMB_MM2 = 2.0
_HINT_OF_TISSUE = 0.005  # a tile costs a tenth of a second, so a crumb need not be likely
_SHARE_FOR_THE_WHOLE = 0.4  # with so much of a larger object past the threshold, the rest is scanned too
_LARGEST_DAB_MM2 = 10.0
_HINT_IN_A_DAB = 0.01
_LEAST_SAMPLE_OF_CRUMBS_MM2 = 1.0
_CLEAR_HINT_OF_TISSUE = 0.04  # asked of bubbles, of dirt along an edge, and of crumbs that are all there is
_EDGE_DIRT_UM = 300  # grit and glue gather this near to a coverslip's edge
_HINT_OF_AN_EDGE = 0.25
_GLUE_UM = 1000  # beads of it lie this near to an edge
_SURELY_A_SPECIMEN_MM2 = 0.25  # of plain tissue, wherever it lies
_LEAST_SPECIMEN_MM2 = 0.045  # the same, away from the glue
_LEAST_EXPECTED_MM2 = 0.15  # area times probability
_FAINT_RIM_UM = 1500  # tissue thins out towards its edge, where the network is least sure
_LEAST_STICKER_MM2 = 3.0
_LEAST_COVERED_PIECE_MM2 = 1.0
_PEN_REACH_UM = 2000
_RING_GAP_UM = 2000  # a hand-drawn ring is seldom closed
_RING_EMPTY_BELOW = 0.01  # tissue's share of the inside
_GLARE_HALO_UM = 1000


class Suspicions(NamedTuple):
    """Where the suspects are. All but `listed` are scanned, with the cells that pass the scan's threshold."""

    matter: Mask
    """Visible objects that the network did not take for tissue, though they may be."""
    stain: Mask
    """Those of them that are suspect by their colour."""
    under_pen: Mask
    empty_rings: Mask
    glare: Mask
    listed: Mask
    has_specimen: bool
    """If not, what little passes the scan's threshold is dust."""

    def scanned(self) -> Mask:
        return self.matter | self.under_pen | self.empty_rings | self.glare


class _Decisions(NamedTuple):
    """Each mask has a flag for every visible object."""

    is_scanned: Mask
    is_stain: Mask
    is_listed: Mask
    has_specimen: bool


def weigh_suspects(masks: SlideMasks, pieces: Pieces, profile: Profile) -> Suspicions:
    """`pieces` are those of `masks.to_scan`."""
    visible = _visible_matter(masks)
    objects = Objects.of(_thicker_than_a_fibre(visible), masks)
    decisions = _decide(objects, masks, profile)
    is_piece = masks.grid.areas_mm2(pieces) >= max(profile.min_piece_mm2, LEAST_SUSPECT_MM2)
    near_tissue = dilate(masks.tissue & pieces.select(is_piece), masks.grid.cells(_FAINT_RIM_UM))
    faint_rims = masks.in_doubt & near_tissue & masks.credible
    matter = visible & dilate(objects.pieces.select(decisions.is_scanned), 1) | faint_rims
    if decisions.has_specimen:
        matter |= uneven_rings(masks)
        if not masks.knows_the_glass:
            matter |= stained_spots(masks)
    usable = masks.glass & ~masks.excluded
    return Suspicions(
        matter=matter,
        stain=objects.pieces.select(decisions.is_stain),
        under_pen=_pen_over_tissue(masks, pieces, profile) & usable,
        empty_rings=_empty_rings(masks, profile) & usable,
        glare=dilate(masks.glare, masks.grid.cells(_GLARE_HALO_UM)) & usable,
        listed=objects.pieces.select(decisions.is_listed) | masks.in_doubt,
        has_specimen=decisions.has_specimen,
    )


def _decide(objects: Objects, masks: SlideMasks, profile: Profile) -> _Decisions:
    is_sizeable = objects.area_mm2 >= LEAST_SUSPECT_MM2
    is_crumb = is_sizeable & (objects.area_mm2 <= _LARGEST_CRUMB_MM2)
    is_in_doubt = objects.is_mostly_in(masks.in_doubt)
    is_unexplained = is_sizeable & ~objects.is_an_artifact()
    # The label's and the holder's rims have shadows and coloured fringes.
    is_inner = objects.is_mostly_in(masks.credible)

    # Software draws in pure colours, and a colour camera makes rainbows of a coverslip's edge.
    has_clear_hint = objects.tissue >= _CLEAR_HINT_OF_TISSUE
    is_along_an_edge = _is_along_an_edge(objects, masks)
    is_drawn = objects.is_a("edge") | objects.is_a("dirt") & ~is_crumb & ~is_in_doubt
    is_drawn |= is_crumb & is_along_an_edge & ~has_clear_hint
    is_stain = objects.is_pink_or_purple() & ~is_drawn | objects.is_dyed() & is_unexplained
    is_stain &= is_inner & (is_crumb | (objects.area_mm2 >= profile.stain_mm2))
    is_stain &= not masks.knows_the_glass
    is_lit = objects.darkness.min(axis=1) < OPAQUE_CODE
    is_sticker = objects.is_a("not_glass") & is_lit & (objects.area_mm2 >= _LEAST_STICKER_MM2)
    is_much_scanned = objects.pieces.count_in(masks.to_scan) > _SHARE_FOR_THE_WHOLE * objects.pieces.areas
    is_much_scanned &= objects.area_mm2 > _LARGEST_CRUMB_MM2
    is_scanned = is_stain | is_inner & (is_sticker | is_much_scanned | is_unexplained & is_in_doubt)

    # A mere hint makes a thing worth a tile where there is a specimen that it could have broken off, or be part of.
    is_fragment = is_inner & is_crumb & _may_be_a_fragment(objects, has_clear_hint, is_along_an_edge)
    has_specimen = _has_specimen(masks, objects.pieces, is_fragment & has_clear_hint)
    if has_specimen:
        is_scanned |= is_fragment | is_inner & _may_be_a_clot(objects)

    # A larger object that is plainly an artifact is in the plan's list of those.
    is_listed = ~is_scanned & (is_crumb | is_unexplained | objects.is_a("bubble"))
    return _Decisions(is_scanned, is_stain, is_listed, has_specimen)


def _is_along_an_edge(objects: Objects, masks: SlideMasks) -> Mask:
    if "edge" not in masks.scores:
        return np.zeros(len(objects.tissue), bool)
    edges = above(masks.scores["edge"], _HINT_OF_AN_EDGE)
    return objects.pieces.count_in(dilate(edges, masks.grid.cells(_EDGE_DIRT_UM))) > 0


def _may_be_a_fragment(objects: Objects, has_clear_hint: Mask, is_along_an_edge: Mask) -> Mask:
    is_accounted_for = objects.is_a("bubble") | is_along_an_edge
    has_hint = has_clear_hint | (objects.tissue >= _HINT_OF_TISSUE) & ~is_accounted_for
    return np.asarray(has_hint & ~objects.is_a("edge"))


def _may_be_a_clot(objects: Objects) -> Mask:
    """Blood, or a densely stained biopsy, is as dark and as even as a dab of ink."""
    is_dab = (objects.area_mm2 > _LARGEST_CRUMB_MM2) & (objects.area_mm2 <= _LARGEST_DAB_MM2)
    return np.asarray(is_dab & objects.is_a("pen") & (objects.tissue >= _HINT_IN_A_DAB))


def _has_specimen(masks: SlideMasks, objects: Pieces, is_hinted_crumb: Mask) -> bool:
    """Plain tissue, or enough that is doubtful. Beads of glue and grit along the edges are not counted."""
    grid = masks.grid
    if grid.area_mm2(masks.tissue) >= _SURELY_A_SPECIMEN_MM2 or masks.added.any():
        return True
    near_an_edge = dilate(masks.artifact("edge") | ~masks.inner_glass, grid.cells(_GLUE_UM))
    counts = ~(near_an_edge & dilate(masks.artifact("bubble") | masks.artifact("dirt"), 1))
    if grid.area_mm2(masks.tissue & counts) >= _LEAST_SPECIMEN_MM2:
        return True
    expected_mm2 = masks.scores["tissue"][masks.to_scan & counts].sum() / 255 * grid.cell_mm2
    crumbs_mm2 = grid.area_mm2(objects.select(is_hinted_crumb) & counts)
    return bool(expected_mm2 >= _LEAST_EXPECTED_MM2 or crumbs_mm2 >= _LEAST_SAMPLE_OF_CRUMBS_MM2)


def _visible_matter(masks: SlideMasks) -> Mask:
    """What is dark or coloured, and not plainly tissue."""
    visible = (masks.grey > _VISIBLE_CODE) | (colourfulness(masks.darkness) > STAIN_CONTRAST_CODES)
    visible &= masks.glass & ~masks.tissue & ~dilate(masks.excluded, 1)
    if masks.knows_the_glass:
        visible &= masks.in_doubt | masks.avoid
    return np.asarray(visible)


def _thicker_than_a_fibre(visible: Mask) -> Mask:
    square = np.ones((2, 2), np.uint8)
    cores = cv2.erode(visible.view(np.uint8), square, anchor=(0, 0), borderValue=0)
    return np.asarray(cv2.dilate(cores, square, anchor=(1, 1)).view(bool))


def _pen_over_tissue(masks: SlideMasks, pieces: Pieces, profile: Profile) -> Mask:
    """Pen that covers much of a piece may hide more of it."""
    pen = masks.artifact("pen")
    is_covered = pieces.count_in(pen & ~masks.added) > profile.pen_share * pieces.areas
    is_covered &= pieces.count_in(masks.tissue) * masks.grid.cell_mm2 >= _LEAST_COVERED_PIECE_MM2
    if not is_covered.any():
        return np.zeros_like(pen)
    return pen & dilate(pieces.select(is_covered), masks.grid.cells(_PEN_REACH_UM))


def _empty_rings(masks: SlideMasks, profile: Profile) -> Mask:
    """Someone drew a ring round something that cannot be seen. The ring's ink is taken too."""
    grid = masks.grid
    pen = masks.artifact("pen")
    rings = np.zeros_like(pen)
    window = window_round(pen)
    if pen[window].size * grid.cell_mm2 <= profile.ring_mm2:
        return rings
    insides = pieces_of(enclosed(pen[window], grid.cells(_RING_GAP_UM / 2)) & ~pen[window])
    accounted_for = masks.tissue[window] | masks.excluded[window]
    is_empty = insides.count_in(accounted_for) < _RING_EMPTY_BELOW * insides.areas
    is_empty &= insides.areas * grid.cell_mm2 >= profile.ring_mm2
    if not is_empty.any():
        return rings
    rings[window] = insides.select(is_empty)
    return rings | pen & dilate(rings, grid.cells(_PEN_REACH_UM))
