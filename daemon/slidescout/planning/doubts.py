"""When the suspects are worth a person's look. That follows the area at stake, and never changes the scan."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.plan import Suspect
from slidescout.data.reasons import Reason, ReasonCode
from slidescout.imaging import Mask
from slidescout.planning.masks import SlideMasks
from slidescout.planning.suspect_records import Suspects
from slidescout.planning.suspects import Suspicions
from slidescout.settings.profiles import Profile

_LEAST_AT_STAKE_MM2 = 0.5
_LEAST_SAMPLE_MM2 = 0.1
_LEAST_VESSEL_MM2 = 1.5
_NO_HINT = 0.01
_LEAST_DOUBT_OF_INK = 0.05
_LEAST_BARE_SHARE = 0.02
_LEAST_STAINED_MM2 = 5.0
_LEAST_TINT_CODES = 6
_TINT_SHARE_OF_A_CRUMB = 0.4  # the preview's blur dilutes it
_SAME_HUE_COSINE = 0.8


class _Case(NamedTuple):
    masks: SlideMasks
    suspicions: Suspicions
    suspects: Suspects
    profile: Profile
    tissue_mm2: float


def find_doubts(masks: SlideMasks, suspicions: Suspicions, suspects: Suspects, profile: Profile) -> list[Reason]:
    case = _Case(masks, suspicions, suspects, profile, masks.grid.area_mm2(masks.tissue))
    return [reason for check in _CHECKS if (reason := check(case))]


def _area_mm2(suspects: Iterable[Suspect]) -> float:
    return sum(suspect.area_mm2 for suspect in suspects)


def _ids(suspects: Iterable[Suspect]) -> list[int]:
    return [suspect.id for suspect in suspects]


def _is_much(area_mm2: float, case: _Case) -> bool:
    """Beside a tiny sample, or none, a little is already much."""
    least_mm2 = min(case.profile.uncertain_mm2, max(case.tissue_mm2 / 2, _LEAST_AT_STAKE_MM2))
    return area_mm2 > max(least_mm2, case.profile.uncertain_share * case.tissue_mm2)


def _uncertain(case: _Case) -> Reason | None:
    unsure = [
        suspect
        for suspect in case.suspects.records
        if suspect.decision == "scanned" and suspect.looks_like not in ("stain", "empty_ring", "glare")
    ]
    if not _is_much(sum(map(_at_stake_mm2, unsure)), case):
        return None
    message = f"{_area_mm2(unsure):.1f} mm2 may or may not be tissue; it is scanned"
    return ReasonCode.UNCERTAIN_TISSUE.because(message, _ids(unsure))


def _at_stake_mm2(suspect: Suspect) -> float:
    """What looks like an artifact counts by its chance of being tissue. Otherwise an even chance counts in full."""
    chance = suspect.tissue_probability
    return suspect.area_mm2 * (min(1, 2 * chance) if suspect.looks_like == "tissue" else chance)


def _stain(case: _Case) -> Reason | None:
    """The network has never met this stain, so it may have overlooked fainter parts too."""
    # Purple ink is scanned for its colour's sake. If the network is sure of it, a look would only save those tiles.
    on_pen = case.suspects.scanned_in(case.masks.artifact("pen"))
    plainly_ink = {suspect.id for suspect in on_pen if suspect.tissue_probability <= _LEAST_DOUBT_OF_INK}
    stains = [suspect for suspect in case.suspects.records if suspect.looks_like == "stain"]
    stains = [suspect for suspect in stains if suspect.id not in plainly_ink]
    if not _is_much(_area_mm2(stains), case):
        return None
    message = f"{_area_mm2(stains):.1f} mm2 of stained matter was not taken for tissue; it is scanned"
    return ReasonCode.STAIN_LEFT_OUT.because(message, _ids(stains))


def _thick_bubble(case: _Case) -> Reason | None:
    """A vessel or a cyst is a ring too. That matters where nothing else was found."""
    if case.tissue_mm2 >= _LEAST_SAMPLE_MM2:
        return None
    bubbles = [
        suspect
        for suspect in case.suspects.records
        if suspect.looks_like == "bubble"
        and suspect.area_mm2 >= _LEAST_VESSEL_MM2
        and suspect.tissue_probability > _NO_HINT
    ]
    if not bubbles:
        return None
    message = "no tissue was found, but what looks like a bubble has a thick wall"
    return ReasonCode.BUBBLE_OR_TISSUE.because(message, _ids(bubbles))


def _no_bare_glass(case: _Case) -> Reason | None:
    """With no glass to compare it with, tissue can pass for a label."""
    masks = case.masks
    if "not_glass" not in masks.artifacts:
        return None
    bare = masks.glass & ~masks.in_doubt & ~masks.artifacts["not_glass"] & ~masks.excluded
    if np.count_nonzero(bare) >= _LEAST_BARE_SHARE * np.count_nonzero(masks.glass):
        return None
    labels = case.suspects.scanned_in(masks.artifacts["not_glass"])
    if _area_mm2(labels) < case.profile.uncertain_mm2:
        return None
    return ReasonCode.NO_BARE_GLASS.because("no bare glass is in view; all that is not black is scanned", _ids(labels))


def _heavy_dirt(case: _Case) -> Reason | None:
    """Among so many crumbs, one may well be tissue."""
    masks = case.masks
    dirt = masks.artifact("dirt") & masks.glass & ~masks.excluded & ~masks.tissue
    if np.count_nonzero(dirt) <= case.profile.dirt_share * np.count_nonzero(masks.glass):
        return None
    crumbs = [suspect for suspect in case.suspects.listed() if suspect.looks_like == "dirt"]
    if not _is_much(_area_mm2(crumbs), case):  # print and fingerprints hide nothing
        return None
    if not _is_much(_like_the_specimen_mm2(case.suspicions.listed & dirt, case), case):
        return None
    message = f"{len(crumbs)} crumbs of {_area_mm2(crumbs):.0f} mm2 in all look like dirt, and are not scanned"
    return ReasonCode.HEAVY_DIRT.because(message, _ids(crumbs))


def _like_the_specimen_mm2(crumbs: Mask, case: _Case) -> float:
    """A crumb of the specimen would show its stain. If it shows none itself, any crumb may be of it."""
    masks = case.masks
    colour = np.array(cv2.mean(masks.darkness, masks.tissue.view(np.uint8))[:3])
    tint = colour - colour.mean()
    strength = np.linalg.norm(tint)
    if case.tissue_mm2 < _LEAST_STAINED_MM2 or strength < _LEAST_TINT_CODES:
        return masks.grid.area_mm2(crumbs)
    colours = masks.darkness[crumbs]
    tints = colours - colours.mean(axis=1, keepdims=True)
    shared = tints @ tint / strength
    is_strong = shared > _TINT_SHARE_OF_A_CRUMB * strength
    is_same_hue = shared > _SAME_HUE_COSINE * np.linalg.norm(tints, axis=1)
    return masks.grid.area_mm2(is_strong & is_same_hue)


def _under_pen(case: _Case) -> Reason | None:
    masks = case.masks
    covered_mm2 = masks.grid.area_mm2(masks.artifact("pen") & masks.tissue & ~masks.added)
    if covered_mm2 <= case.profile.pen_share * case.tissue_mm2:
        return None
    hiding = case.suspects.scanned_in(case.suspicions.under_pen)
    if not hiding:
        return None
    message = f"pen covers {covered_mm2 / case.tissue_mm2:.0%} of the tissue and may hide more; it is scanned there"
    return ReasonCode.TISSUE_UNDER_PEN.because(message, _ids(hiding))


def _empty_ring(case: _Case) -> Reason | None:
    rings = case.suspects.scanned_in(case.suspicions.empty_rings)
    if not rings:
        return None
    message = "pen encircles glass with no visible tissue; the ring is scanned"
    return ReasonCode.EMPTY_PEN_RING.because(message, _ids(rings))


_CHECKS: tuple[Callable[[_Case], Reason | None], ...] = (
    _uncertain,
    _stain,
    _thick_bubble,
    _no_bare_glass,
    _heavy_dirt,
    _under_pen,
    _empty_ring,
)
