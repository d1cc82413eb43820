"""What a plan is worth against a slide's truth. The plan must be in the preview's own frame."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from slidescout.data import Artifact, Plan
from slidescout.imaging import Mask, Points, Window, pieces_of
from slidescout.labelled import Labelled
from slidescout.settings import Scanner
from slidescout_training.evaluation.metrics import good_focus_points

_SMALLEST_PIECE_MM2 = 0.05
_LEAST_COVERED_SHARE = 0.95

# What each fault costs a lab, in seconds. Lost tissue has no price: it is set well above all the rest.
_LOST_PIECE_SECONDS = 300
_MOST_LOST_COUNTED = 3  # of one slide, or a single unreadable microarray would decide everything
_REVIEW_SECONDS = 60
_BAD_FOCUS_SECONDS = 5
_TILE_SECONDS = 0.1


class PlanScores(NamedTuple):
    slides: int
    pieces: int
    lost: int
    """Pieces of 0.05 mm2 or more with over 5% outside the tiles."""
    tiles: int
    tiles_needed: int
    """The fewest that cover the truth on a fixed grid."""
    focus_points: int
    good_focus_points: int
    reviews: int
    cost_seconds: float


def total(scores: Iterable[PlanScores]) -> PlanScores:
    return PlanScores(*map(sum, zip(*scores, strict=True)))


def score_plan(plan: Plan, truth: Labelled, scanner: Scanner) -> PlanScores:
    tiles_px = np.reshape([tile for region in plan.regions for tile in region.tiles_um], (-1, 2)) / truth.um_per_px
    field_px = np.divide(plan.field_um, truth.um_per_px)
    scanned = np.zeros(truth.tissue_labels.shape, bool)
    for centre_px in tiles_px:
        scanned[_window(centre_px, field_px)] = True
    pieces = pieces_of(truth.tissue)
    is_counted = pieces.areas * (truth.um_per_px / 1000) ** 2 >= _SMALLEST_PIECE_MM2
    lost = np.count_nonzero(is_counted & (pieces.count_in(scanned) < _LEAST_COVERED_SHARE * pieces.areas))
    specimen = (truth.tissue_labels > 0) & (truth.artifacts != Artifact.NOT_GLASS)
    needed = _tiles_needed(specimen, np.divide(scanner.step_um, truth.um_per_px))
    focus = good_focus_points(plan, truth)
    is_reviewed = plan.verdict in ("review", "bad_preview")
    cost_seconds = (
        _LOST_PIECE_SECONDS * min(int(lost), _MOST_LOST_COUNTED)
        + _REVIEW_SECONDS * is_reviewed
        + _BAD_FOCUS_SECONDS * (len(focus) - sum(focus))
        + _TILE_SECONDS * (len(tiles_px) - needed)
    )
    return PlanScores(
        slides=1,
        pieces=int(is_counted.sum()),
        lost=int(lost),
        tiles=len(tiles_px),
        tiles_needed=needed,
        focus_points=len(focus),
        good_focus_points=sum(focus),
        reviews=int(is_reviewed),
        cost_seconds=cost_seconds,
    )


def _window(centre_px: Points, size_px: Points) -> Window:
    """The pixels whose centres lie in a field."""
    left, top = np.ceil(centre_px - size_px / 2).astype(int).clip(0)
    right, bottom = (np.floor(centre_px + size_px / 2).astype(int) + 1).clip(0)
    return slice(top, bottom), slice(left, right)


def _tiles_needed(specimen: Mask, step_px: Points) -> int:
    rows, columns = np.nonzero(specimen)
    cells = (rows // step_px[1]).astype(int) * specimen.shape[1] + (columns // step_px[0]).astype(int)
    return int(np.count_nonzero(np.bincount(cells)))
