"""Choose the one lattice that all tiles lie on, and which of its fields are needed."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.errors import TooLarge
from slidescout.imaging.boxes import Spans
from slidescout.imaging.types import Array, Floats, Indices, Mask, Points
from slidescout.limits import MAX_TILES
from slidescout.planning.grid import Grid
from slidescout.planning.stage_limits import SLACK_UM, centre_limits
from slidescout.settings.scanner import Scanner

_PHASES = 8  # offsets tried along each axis, besides the one that ends flush with the tissue
_SLACK_STEPS = 1e-9  # a length that is a whole number of steps, but for rounding, needs no further field


class Lattice(NamedTuple):
    x_um: Floats
    """The centre of each column."""
    y_um: Floats
    """The centre of each row."""
    needed: Mask
    """By row and column."""

    def centres_um(self, places: Indices) -> Points:
        """The centres of fields, each given by its column and row."""
        return np.column_stack([self.x_um[places[:, 0]], self.y_um[places[:, 1]]])


class _Layouts(NamedTuple):
    """Ways to lay fields along one axis. The fields of all of them follow one another."""

    centres_um: Floats
    cells: Spans
    """Those that each field answers for."""
    starts: Indices
    """Where each way begins, and lastly the number of fields."""

    def fields_of(self, way: int) -> slice:
        return slice(self.starts[way], self.starts[way + 1])


def fit_lattice(scan: Mask, grid: Grid, margin_um: float, scanner: Scanner) -> Lattice:
    """Of a few offsets, the one that needs the fewest fields. `scan` must not be empty."""
    x, y, width, height = cv2.boundingRect(scan.view(np.uint8))
    low_um = grid.to_um(np.array([x, y]) - 0.5)
    high_um = grid.to_um(np.array([x + width, y + height]) - 0.5)
    _check_field_count(high_um - low_um + 2 * margin_um, scanner)
    columns = _layouts(low_um[0], high_um[0], margin_um, 0, grid, scanner)
    rows = _layouts(low_um[1], high_um[1], margin_um, 1, grid, scanner)

    integral = cv2.integral(scan.view(np.uint8))
    lattices = [_best_columns(integral, columns, rows, way) for way in range(len(rows.starts) - 1)]
    return min(lattices, key=lambda lattice: np.count_nonzero(lattice.needed))


def _best_columns(integral: Array, columns: _Layouts, rows: _Layouts, row_way: int) -> Lattice:
    down = rows.fields_of(row_way)
    # In each row of fields, how many cells are to be scanned to the left of each column of cells.
    to_the_left = integral[rows.cells.after[down]] - integral[rows.cells.first[down]]
    needed = to_the_left.take(columns.cells.after, axis=1) > to_the_left.take(columns.cells.first, axis=1)
    counts = np.add.reduceat(needed.sum(axis=0), columns.starts[:-1])
    along = columns.fields_of(int(counts.argmin()))
    return Lattice(columns.centres_um[along], rows.centres_um[down], needed[:, along].copy())


def _check_field_count(extent_um: Floats, scanner: Scanner) -> None:
    fields = (extent_um / scanner.step_um).prod()
    if fields > MAX_TILES:
        raise TooLarge(
            f"the tissue spans {fields:,.0f} fields; the limit is {MAX_TILES:,}: check the scale and field_um"
        )


def _layouts(low_um: float, high_um: float, margin_um: float, axis: int, grid: Grid, scanner: Scanner) -> _Layouts:
    """Ways to cover a range along one axis. Each field answers for one step's width; its overlap is margin for free."""
    step_um = scanner.step_um[axis]
    free_margin_um = (scanner.field_um[axis] - step_um) / 2
    further_margin_um = max(0.0, margin_um - free_margin_um)
    first_um = low_um - further_margin_um + step_um / 2
    last_um = high_um + further_margin_um - step_um / 2
    lowest_um, highest_um = centre_limits(scanner)

    ways = _rows_of_centres(first_um, last_um, step_um, lowest_um[axis], highest_um[axis])
    starts = np.cumsum([0, *map(len, ways)])
    centres_um = np.concatenate(ways)
    from_um = centres_um - step_um / 2 - further_margin_um
    to_um = centres_um + step_um / 2 + further_margin_um
    # The end fields have no neighbour to leave their overlap to.
    from_um[starts[:-1]] -= free_margin_um
    to_um[starts[1:] - 1] += free_margin_um
    return _Layouts(centres_um, grid.spans(from_um, to_um, axis), starts)


def _rows_of_centres(
    first_um: float, last_um: float, step_um: float, lowest_um: float, highest_um: float
) -> list[Floats]:
    """Rows of centres, at several offsets, that reach from `first_um` to `last_um` as far as the travel allows."""
    first_um = min(max(first_um, lowest_um), highest_um)
    last_um = min(max(last_um, lowest_um), highest_um)
    starts_um = [first_um - step_um * phase / _PHASES for phase in range(_PHASES)]
    whole_steps = math.ceil((last_um - first_um) / step_um)
    starts_um.append(last_um - step_um * whole_steps)

    rows: list[Floats] = []
    for start_um in starts_um:
        steps = max(0, math.ceil((last_um - start_um) / step_um - _SLACK_STEPS))
        rows.append(start_um + step_um * np.arange(steps + 1, dtype=float))
    within_travel = [row for row in rows if row[0] >= lowest_um - SLACK_UM and row[-1] <= highest_um + SLACK_UM]
    # Only if the scan spans the whole travel does no offset fit; then the last field steps back to the limit.
    return within_travel or [rows[0].clip(lowest_um, highest_um)]
