"""Place a scan on its macro, by what both show. No place is given unless it is the only one that fits."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from slidescout.audit.alignment import Aligner, blurred_within
from slidescout.audit.darkness import macro_darkness
from slidescout.audit.hints import Hints
from slidescout.audit.scan_content import ScanContent
from slidescout.audit.search import Candidate, cells_per_px, search
from slidescout.detection import Detection
from slidescout.files.scan_overview import OVERVIEW_UM_PER_PX
from slidescout.imaging import (
    Affine,
    Array,
    Grey,
    Mask,
    Points,
    affine_scale,
    compose,
    dilate,
    frame_corners,
    pieces_of,
    size_of,
    stretch,
    transform,
)

# Lengths on the macro, over what the guess of its scale makes them.
_LIKELY_SCALES = (0.88, 1.14)
_POSSIBLE_SCALES = (0.45, 1.5)

# A cell is 0.1 mm.
_SHADING_BLUR_CELLS = 6.0
_LEAST_LANDMARK_CELLS = 16  # smaller specks are dust, which lies out of the scan's focus
_SURROUNDINGS_CELLS = 5
_SURROUNDINGS_SEARCH_PX = 1.5  # or so many of the search's coarse pixels, if that is more
_SAME_PLACE_CELLS = 4.0
_SAMPLED_POINTS = 30

_CONTENDER_SHARE = 0.75  # of the best rough correlation
_MOST_ALIGNED = 10
_MOST_STRETCH = 1.12  # one way, against the other
# Real scans agree with their own macros by about 0.9, and with another slide's by about 0.1.
_LEAST_AGREEMENT = 0.6
_GOOD_AGREEMENT = 0.8  # ends the search
_CLEAR_LEAD = 1.4  # a rival must leave this many times as much unexplained,
_LEAST_LEAD = 0.02  # and at least this much more


class Placement(NamedTuple):
    to_macro: Affine
    """From the overview's pixels to the macro's."""

    @property
    def um_per_px(self) -> float:
        """The macro's true scale."""
        return OVERVIEW_UM_PER_PX / affine_scale(self.to_macro)


class Unplaced(NamedTuple):
    why: str


def place_scan(scan: ScanContent, detection: Detection, hints: Hints) -> Placement | Unplaced:
    compared = _compared_cells(scan)
    if not compared.any():
        return Unplaced("the scan is blank")
    aligned: list[Candidate] = []
    for macro, darkness, scales in _attempts(scan, detection):
        aligner = Aligner(macro, darkness, compared, scan.glass_cells)
        candidates = search(macro, darkness, compared, scales)
        rough = _contenders(candidates, aligner.points, cells_per_px(compared))
        aligned += [aligner.align(candidate.to_macro) for candidate in rough]
        fitting = _fitting_alike(aligned, aligner.points)
        if fitting and fitting[0].correlation >= _GOOD_AGREEMENT:
            break
    if not fitting:
        return Unplaced("the scan fits nowhere on the macro")

    to_scan_cells = stretch(scan.size, size_of(scan.darkness_cells))
    to_macro_px = stretch(size_of(detection.glass), size_of(hints.drawn_lines))
    places = [Placement(compose(to_macro_px, compose(one.to_macro, to_scan_cells))) for one in fitting]
    if len(places) > 1:
        corners_px = frame_corners(scan.size)
        places = [place for place in places if hints.point_to(transform(place.to_macro, corners_px), place.um_per_px)]
    if len(places) != 1:
        return Unplaced("the scan fits the macro in several ways")
    return places[0]


def _attempts(scan: ScanContent, detection: Detection) -> Iterator[tuple[Array, Array, tuple[float, float]]]:
    """The two pictures to match, and the scales to try. Nearly every scan is placed by the first."""
    whole = macro_darkness(detection)
    on_glass = whole * detection.glass
    yield on_glass, scan.darkness_cells, _LIKELY_SCALES
    yield whole, scan.darkness_cells, _LIKELY_SCALES  # a scan can take in some of the holder
    yield _detail(whole, detection.glass), _detail(scan.darkness_cells, scan.glass_cells), _LIKELY_SCALES
    yield on_glass, scan.darkness_cells, _POSSIBLE_SCALES


def _detail(darkness: Grey, known: Mask) -> Array:
    """Without tints and shadows, which the macro has lost with its flattening."""
    return np.asarray((darkness - blurred_within(darkness, known, _SHADING_BLUR_CELLS)) * known)


def _compared_cells(scan: ScanContent) -> Mask:
    """What shows in the scan, and the glass round it. Farther off, a tile may have been skipped and filled in."""
    pieces = pieces_of(scan.landmark_cells())
    landmarks = pieces.select(pieces.areas >= _LEAST_LANDMARK_CELLS)
    reach_cells = max(_SURROUNDINGS_CELLS, _SURROUNDINGS_SEARCH_PX * cells_per_px(landmarks))
    return dilate(landmarks, reach_cells) & scan.glass_cells


def _contenders(candidates: list[Candidate], points: Points, slack_cells: float) -> list[Candidate]:
    likely = [one for one in candidates if one.correlation >= _CONTENDER_SHARE * candidates[0].correlation]
    return _distinct(likely, points, _SAME_PLACE_CELLS + 2 * slack_cells)


def _fitting_alike(candidates: list[Candidate], points: Points) -> list[Candidate]:
    """The best, if it fits, and each other place that it does not clearly beat."""
    undistorted = [one for one in candidates if np.linalg.cond(one.to_macro[:, :2]) <= _MOST_STRETCH]
    ranked = sorted(undistorted, key=lambda one: -one.correlation)
    if not ranked or ranked[0].correlation < _LEAST_AGREEMENT:
        return []
    unexplained = 1 - ranked[0].correlation
    beaten_below = 1 - max(_CLEAR_LEAD * unexplained, unexplained + _LEAST_LEAD)
    return _distinct([one for one in ranked if one.correlation >= beaten_below], points, _SAME_PLACE_CELLS)


def _distinct(ranked: list[Candidate], points: Points, apart_cells: float) -> list[Candidate]:
    """Of those that put the scan's points in about the same places, the first."""
    sample = points[:: 1 + len(points) // _SAMPLED_POINTS]
    kept: list[Candidate] = []
    places = np.empty((0, len(sample), 2))
    for candidate in ranked:
        placed = transform(candidate.to_macro, sample)
        if np.all(np.linalg.norm(places - placed, axis=2).mean(axis=1) > apart_cells):
            kept.append(candidate)
            places = np.concatenate([places, placed[None]])
        if len(kept) == _MOST_ALIGNED:
            break
    return kept
