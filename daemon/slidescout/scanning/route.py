"""A way for the stage that keeps the field out of every keep-out box."""

import heapq
import math
from collections.abc import Iterator, Sequence

from slidescout.data.record import Box, Point
from slidescout.planning.stage_limits import SLACK_UM, centre_limits, forbidden_centres
from slidescout.settings.scanner import Scanner

_CLEARANCE_UM = 50  # of a detour from a box: more than a stage's backlash
_LEG_COST_UM = 1000  # stopping and starting again takes about as long as going this far


def find_route(start_um: Point, end_um: Point, scanner: Scanner) -> list[Point] | None:
    """The stops on the way, the last being the end; or None, if the boxes leave no way.

    A box that holds either end, as it may a loading position, is not in the way.
    """
    boxes: list[Box] = forbidden_centres(scanner).tolist()
    boxes = [box for box in boxes if not _meets(box, start_um, start_um) and not _meets(box, end_um, end_um)]
    if _is_clear(start_um, end_um, boxes):
        return [end_um]
    xs_um = _lanes(start_um, end_um, boxes, scanner, axis=0)
    ys_um = _lanes(start_um, end_um, boxes, scanner, axis=1)

    # Dijkstra's search, over the crossings of the lanes.
    queue: list[tuple[float, Point, list[Point]]] = [(0.0, start_um, [])]
    visited = set()
    while queue:
        cost_um, here_um, stops_um = heapq.heappop(queue)
        if here_um == end_um:
            return stops_um
        if here_um in visited:
            continue
        visited.add(here_um)
        for next_um in _in_line_with(here_um, xs_um, ys_um):
            if next_um not in visited and _is_clear(here_um, next_um, boxes):
                leg_um = math.dist(here_um, next_um) + _LEG_COST_UM
                heapq.heappush(queue, (cost_um + leg_um, next_um, [*stops_um, next_um]))
    return None


def _lanes(start_um: Point, end_um: Point, boxes: Sequence[Box], scanner: Scanner, axis: int) -> set[float]:
    """Along one axis, the places of the two ends and those just beside each box."""
    low_um, high_um = centre_limits(scanner)
    before_um = [box[axis] - _CLEARANCE_UM for box in boxes]
    after_um = [box[axis + 2] + _CLEARANCE_UM for box in boxes]
    reachable_um = {place for place in before_um + after_um if low_um[axis] <= place <= high_um[axis]}
    return reachable_um | {start_um[axis], end_um[axis]}


def _in_line_with(place_um: Point, xs_um: set[float], ys_um: set[float]) -> Iterator[Point]:
    x_um, y_um = place_um
    yield from ((other_um, y_um) for other_um in xs_um)
    yield from ((x_um, other_um) for other_um in ys_um)


def _is_clear(start_um: Point, end_um: Point, boxes: Sequence[Box]) -> bool:
    return not any(_meets(box, start_um, end_um) for box in boxes)


def _meets(box: Box, start_um: Point, end_um: Point) -> bool:
    """A stage's axes run on their own, so a move may pass anywhere in the rectangle that its ends span."""
    x0, y0, x1, y1 = box
    left_um, right_um = sorted((start_um[0], end_um[0]))
    top_um, bottom_um = sorted((start_um[1], end_um[1]))
    overlaps_in_x = right_um > x0 + SLACK_UM and left_um < x1 - SLACK_UM
    overlaps_in_y = bottom_um > y0 + SLACK_UM and top_um < y1 - SLACK_UM
    return overlaps_in_x and overlaps_in_y
