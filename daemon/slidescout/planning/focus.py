"""Choose focus points: on firm, textured tissue, clear of artifacts, and spread out to the rim of every piece."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.arrays import Array, Pieces, as_complex, grow, shrink
from slidescout.config import Scanner
from slidescout.detection.prepare import GLASS_CODE
from slidescout.plan import FocusPoint, Specimen
from slidescout.planning.reach import allowed
from slidescout.planning.survey import Survey
from slidescout.profiles import Profile

_BLOCK_UM = 500  # one candidate in each such square
_COVER = 0.8  # no candidate is further from a point than this many spacings, which leaves points about one apart
_TILT_BASE_UM = 1300  # a piece gets three points, to give its tilt, if they can be this far apart
_SPARE_UM = (300, 1800)  # from its point: clear of whatever spoilt it, yet at much the same height
_SOLID, _TEXTURED = 60, 12  # darkness over the glass, and its local range, that earn full marks, in input codes
_FAINTEST = 6


class Focus(NamedTuple):
    points: list[FocusPoint]
    spares: list[FocusPoint]


class _Candidates(NamedTuple):
    """Sorted by piece, and within a piece from the best down."""

    um: Array
    quality: Array
    piece: Array


def choose_focus(
    survey: Survey, pieces: Pieces, scan: Array, specimen: Specimen, profile: Profile, scanner: Scanner, error_um: float
) -> Focus:
    found = _candidates(survey, pieces, scan, profile.focus_clearance_um + error_um, error_um, scanner)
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


def _candidates(
    survey: Survey, pieces: Pieces, scan: Array, clearance_um: float, error_um: float, scanner: Scanner
) -> _Candidates:
    grid, block = survey.grid, max(1, round(survey.grid.cells(_BLOCK_UM)))
    firm = survey.firm & scan
    x, y, width, height = cv2.boundingRect(firm.view(np.uint8))
    border = int(grid.cells(2 * clearance_um)) + 2
    left, top = max(0, x - border), max(0, y - border)
    window = np.s_[top : y + height + border, left : x + width + border]
    firm, avoid = firm[window], survey.avoid[window]

    darkness = survey.grey[window]
    solid = cv2.blur(darkness, (3, 3)).clip(min=GLASS_CODE) - GLASS_CODE
    texture = cv2.blur(cv2.absdiff(darkness, cv2.medianBlur(darkness, 3)), (3, 3))
    inner = shrink(firm, 1 + grid.cells(error_um))
    safe = inner & ~grow(avoid, grid.cells(clearance_um)) & (solid >= _FAINTEST)
    comfort = cv2.blur((safe * np.uint8(90)), (5, 5))  # how far inside the safe area
    marks = cv2.addWeighted(solid.clip(max=_SOLID), 110 / _SOLID, texture.clip(max=_TEXTURED // 2), 110 / _TEXTURED, 0)
    marks = cv2.add(marks, comfort) * safe

    marks = cv2.copyMakeBorder(marks, 0, -marks.shape[0] % block, 0, -marks.shape[1] % block, cv2.BORDER_CONSTANT)
    blocks = (
        marks.reshape(len(marks) // block, block, -1, block).swapaxes(1, 2).reshape(len(marks) // block, -1, block**2)
    )
    best = blocks.argmax(axis=2)
    rows, columns = np.nonzero(np.take_along_axis(blocks, best[..., None], 2)[..., 0])
    rows, columns = rows * block + best[rows, columns] // block, columns * block + best[rows, columns] % block
    quality, rows, columns = marks[rows, columns] / 255, rows + top, columns + left
    um, piece = grid.to_um(np.column_stack([columns, rows])).round(1), pieces.labels[rows, columns] - 1
    order = np.lexsort((-quality, piece))
    order = order[allowed(um[order], scanner) & (piece[order] >= 0)]
    return _Candidates(um[order], quality[order], piece[order])
