"""Choose focus points: on firm, textured tissue, clear of artifacts, and spread out to the rim of every piece."""

from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.plan import FocusPoint, Specimen
from slidescout.detection.prepare import GLASS_CODE
from slidescout.imaging.geometry import as_complex
from slidescout.imaging.masks import dilate, erode
from slidescout.imaging.pieces import Pieces
from slidescout.imaging.types import Array
from slidescout.planning.context import PlanContext
from slidescout.planning.masks import SlideMasks
from slidescout.planning.stage_limits import allowed

_BLOCK_UM = 500  # one candidate in each such square
_COVER = 0.8  # no candidate is further from a point than this many spacings, which leaves points about one apart
_TILT_BASE_UM = 1300  # a piece gets three points, to give its tilt, if they can be this far apart
_SPARE_UM = (300, 1800)  # from its point: clear of whatever spoilt it, yet at much the same height
_SOLID, _TEXTURED = 60, 6  # darkness over the glass, and its local variation, that earn full marks, in input codes
_FAINTEST = 6
_SIZEABLE_MM2, _FEW_SURE = 1.0, 0.2


class Focus(NamedTuple):
    points: list[FocusPoint]
    spares: list[FocusPoint]


class _Candidates(NamedTuple):
    """Sorted by piece, and within a piece from the best down."""

    um: Array
    quality: Array
    piece: Array


def choose_focus(survey: SlideMasks, pieces: Pieces, scan: Array, specimen: Specimen, rules: PlanContext) -> Focus:
    profile, found = rules.profile, _candidates(survey, pieces, scan, rules)
    if not len(found.um):
        return Focus([], [])
    starts = np.flatnonzero(np.diff(found.piece, prepend=-1))
    places = as_complex(found.um)
    gap, owner = np.empty(len(places)), np.empty(len(places), int)
    ranked: list[tuple[float, int]] = []
    for first, after in zip(starts.tolist(), [*starts[1:].tolist(), len(places)], strict=True):
        own = slice(first, after)
        wanted = 1 if specimen == "tma" else 3  # a core is too small to tilt
        picks, gap[own], nearest = _spread(places[own], found.quality[own], _COVER * profile.focus_spacing_um, wanted)
        owner[own] = nearest + first
        # A further point is worth the gap that it closes. A piece's first is worth twice the piece's extent,
        # which is more than any gap within it. So when time is short, small crumbs and small gaps go first.
        extent_um = float(np.hypot(*pieces.boxes[found.piece[first], 2:] * survey.grid.cell_um))
        ranked += [(min(worth, 2 * extent_um), first + index) for index, worth in picks]
    chosen = np.array([index for _, index in sorted(ranked, key=lambda pair: -pair[0])[: profile.max_focus_points]])

    # Candidates are in order of quality, so the first that each point owns is its best spare.
    fit = np.flatnonzero((gap >= _SPARE_UM[0]) & (gap <= _SPARE_UM[1]))
    spare_of = dict(zip(owner[fit][::-1].tolist(), fit[::-1].tolist(), strict=True))
    spares = np.array([spare_of[index] for index in chosen.tolist() if index in spare_of], int)
    return Focus(_points(found, chosen), _points(found, spares))


def _points(found: _Candidates, chosen: Array) -> list[FocusPoint]:
    rows = zip(
        found.um[chosen].round(1).tolist(),
        found.piece[chosen].tolist(),
        found.quality[chosen].round(2).tolist(),
        strict=True,
    )
    return [FocusPoint(x_um=x, y_um=y, piece=piece, quality=quality) for (x, y), piece, quality in rows]


def _spread(
    places: Array, quality: Array, cover_um: float, wanted: int
) -> tuple[list[tuple[int, float]], Array, Array]:
    """Farthest-point sampling, leaning to quality. It reaches the rim first, and so leaves no piece with one line
    of points if its shape allows more. Gives each pick with the gap it closed, and each place's nearest pick."""
    picks, gap, nearest = [(0, np.inf)], np.abs(places - places[0]), np.zeros(len(places), int)
    appeal = 0.55 + 0.45 * quality
    while len(picks) < len(places):
        least = cover_um if len(picks) >= wanted else min(cover_um, _TILT_BASE_UM)
        worth = gap * appeal * (gap > least)
        if len(picks) == 2:  # the third point gives the tilt across the first two
            along = places[picks[1][0]] - places[0]
            worth *= 1 + np.abs(((places - places[0]) / along * abs(along)).imag) / _TILT_BASE_UM
        pick = int(worth.argmax())
        if not worth[pick]:
            break
        picks.append((pick, float(gap[pick])))
        distance = np.abs(places - places[pick])
        nearest[distance < gap] = pick
        np.minimum(gap, distance, out=gap)
    return picks, gap, nearest


def _candidates(survey: SlideMasks, pieces: Pieces, scan: Array, rules: PlanContext) -> _Candidates:
    """Where the network is sure. A sizeable piece with few such places also gets those where it is fairly sure,
    since a guessed height would blur all of it, whereas the surface fit rejects a hit on the coverslip."""
    sure, areas_mm2 = (
        _best_spots(survey, pieces, survey.firm & scan, survey.avoid, rules),
        pieces.areas * survey.grid.cell_mm2,
    )
    sure_mm2 = np.bincount(sure.piece, minlength=len(areas_mm2)) * (_BLOCK_UM / 1000) ** 2
    lacking = (areas_mm2 >= _SIZEABLE_MM2) & (sure_mm2 < _FEW_SURE * areas_mm2)
    if lacking.any():
        marked = reduce(np.logical_or, survey.artifacts.values(), ~survey.glass)
        fair = _best_spots(survey, pieces, survey.tissue & scan & pieces.select(lacking), marked, rules)
        sure = _Candidates(*map(np.concatenate, zip(sure, fair._replace(quality=fair.quality / 2), strict=True)))
    order = np.lexsort((-sure.quality, sure.piece))
    return _Candidates(*(column[order] for column in sure))


def _best_spots(survey: SlideMasks, pieces: Pieces, tissue: Array, avoid: Array, rules: PlanContext) -> _Candidates:
    """The best cell of each block, unsorted."""
    grid, block = survey.grid, max(1, round(survey.grid.cells(_BLOCK_UM)))
    clearance = grid.cells(rules.profile.focus_clearance_um + rules.error_um)
    x, y, width, height = cv2.boundingRect(tissue.view(np.uint8))
    border = int(clearance) + 3
    left, top = max(0, x - border), max(0, y - border)
    window = np.s_[top : y + height + border, left : x + width + border]

    darkness = survey.grey[window]
    solid = cv2.blur(darkness, (3, 3)).clip(min=GLASS_CODE) - GLASS_CODE
    texture = cv2.blur(cv2.absdiff(darkness, cv2.medianBlur(darkness, 3)), (3, 3))
    safe = (
        erode(tissue[window], 1 + grid.cells(rules.error_um)) & ~dilate(avoid[window], clearance) & (solid >= _FAINTEST)
    )
    # Of 255 marks, 110 are for stain, 55 for texture, and 90 for lying well inside the safe area.
    marks = cv2.addWeighted(solid.clip(max=_SOLID), 110 / _SOLID, texture.clip(max=_TEXTURED), 55 / _TEXTURED, 0)
    marks = cv2.add(marks, cv2.blur(safe * np.uint8(90), (5, 5))) * safe

    marks = cv2.copyMakeBorder(marks, 0, -marks.shape[0] % block, 0, -marks.shape[1] % block, cv2.BORDER_CONSTANT)
    bands = len(marks) // block
    blocks = marks.reshape(bands, block, -1, block).swapaxes(1, 2).reshape(bands, -1, block**2)
    best = blocks.argmax(axis=2)
    rows, columns = np.nonzero(np.take_along_axis(blocks, best[..., None], 2)[..., 0])
    rows, columns = rows * block + best[rows, columns] // block, columns * block + best[rows, columns] % block
    quality, rows, columns = marks[rows, columns] / 255, rows + top, columns + left
    um, piece = grid.to_um(np.column_stack([columns, rows])).round(1), pieces.labels[rows, columns] - 1
    usable = allowed(um, rules.scanner) & (piece >= 0)
    return _Candidates(um[usable], quality[usable], piece[usable])
