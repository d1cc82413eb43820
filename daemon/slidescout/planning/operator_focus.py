"""Add, move and delete focus points as an operator says, but never to a place that is unsafe."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.corrections import AnyCorrection, FocusCorrection
from slidescout.data.plan import FocusPoint
from slidescout.data.reasons import Reason, ReasonCode
from slidescout.data.record import Point
from slidescout.imaging import Mask
from slidescout.imaging.pieces import Pieces
from slidescout.limits import MAX_FOCUS_POINTS
from slidescout.planning.corrections import visible_matter
from slidescout.planning.focus import Focus
from slidescout.planning.focus_spots import not_to_be_tried
from slidescout.planning.masks import SlideMasks
from slidescout.planning.stage_limits import allowed
from slidescout.settings.scanner import Scanner

_SAME_POINT_UM = 250  # nearer points share an autofocus window, and the planner's own can shift so far between plans
_OPERATORS_QUALITY = 1.0


@dataclass(frozen=True)
class FocusGround:
    """What decides whether a place may carry a focus point."""

    masks: SlideMasks
    scan: Mask
    pieces: Pieces
    scanner: Scanner

    def objection(self, place_um: Point) -> str | None:
        """The operator knows better than the network what is dirt. Pen is still pen, unless it was added as tissue."""
        cell = self._cell(place_um)
        if cell is None or not self.masks.glass[cell]:
            return "off the glass"
        if not allowed(np.array([place_um]), self.scanner)[0]:
            return "beyond the stage's limits"
        if not self.scan[cell]:
            return "outside the scanned tissue"
        if self.masks.artifact("pen")[cell] and not self.masks.added[cell]:
            return "on pen"
        return None

    def point_at(self, place_um: Point) -> FocusPoint:
        """A place on no piece, such as on a crumb that is scanned on a hint, counts as a piece of its own."""
        label = int(self.pieces.labels[self._cell(place_um)])
        piece = label - 1 if label else len(self.pieces.areas)
        return FocusPoint(x_um=place_um[0], y_um=place_um[1], piece=piece, quality=_OPERATORS_QUALITY)

    def _cell(self, place_um: Point) -> tuple[int, int] | None:
        """Its row and column, if it lies on the grid."""
        column, row = self.masks.grid.to_cells(np.array(place_um)).round().tolist()
        width, height = self.masks.grid.size
        if 0 <= column < width and 0 <= row < height:
            return int(row), int(column)
        return None


def worth_focusing_on(scan: Mask, masks: SlideMasks, pieces: Pieces) -> Mask:
    """The scan, less the glass that a loose outline took in. Where an added piece shows nothing, all of it stays."""
    if not masks.added.any():
        return scan
    seen = visible_matter(masks.grey) | masks.focusable
    shows_something = pieces.count_in(seen) > 0
    return scan & ~(masks.added & ~seen & pieces.select(shows_something))


def correct_focus(
    focus: Focus, corrections: Sequence[AnyCorrection], ground: FocusGround, pixel_map: PixelMap
) -> tuple[Focus, list[Reason]]:
    """The operator's points come first. Each that is refused gives a reason, and its correction changes nothing."""
    changes = [correction for correction in corrections if isinstance(correction, FocusCorrection)]
    if not changes:
        return focus, []
    points = focus.points
    spares = focus.spares
    spots = focus.spots
    refusals = []
    for change in changes:
        added = []
        cleared_um = [change.from_um] if change.from_um else []
        if change.to_px:
            x_um, y_um = pixel_map.to_um([change.to_px])[0].round(1).tolist()
            if objection := ground.objection((x_um, y_um)):
                refusals.append(_refusal(change.to_px, objection))
                continue
            added = [ground.point_at((x_um, y_um))]
            cleared_um.append((x_um, y_um))
        points = added + _away_from(cleared_um, points)
        spares = _away_from(cleared_um, spares)
        spots = not_to_be_tried(spots, change.from_um) if change.from_um else spots

    points = points[:MAX_FOCUS_POINTS]
    focused_pieces = {point.piece for point in points}
    spares = [spare for spare in spares if spare.piece in focused_pieces]
    return focus._replace(points=points, spares=spares, spots=spots), refusals


def _away_from(places_um: list[Point], points: list[FocusPoint]) -> list[FocusPoint]:
    for place_um in places_um:
        points = [point for point in points if math.dist((point.x_um, point.y_um), place_um) > _SAME_POINT_UM]
    return points


def _refusal(place_px: Point, objection: str) -> Reason:
    x, y = place_px
    message = f"a focus point cannot lie {objection} (at pixel {x:.0f}, {y:.0f})"
    return ReasonCode.FOCUS_POINT_REFUSED.because(message)
