"""Choose the one lattice that all tiles lie on, and which of its fields are needed."""

import math
from collections.abc import Sequence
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

_PHASES = 6  # offsets tried along each axis, besides the one that ends flush with the tissue
_WIDEST_GAP_CELLS = 0.9  # between what two fields answer for, so that no cell falls into it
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


class Wanted(NamedTuple):
    """Cells that are to be scanned, with so much round them."""

    cells: Mask
    margin_um: float


class _Layouts(NamedTuple):
    """Ways to lay fields along one axis. The fields of all of them follow one another."""

    centres_um: Floats
    starts: Indices
    """Where each way begins, and lastly the number of fields."""
    cells: list[Spans]
    """For each thing that is wanted, the cells that each field answers for."""

    def fields_of(self, way: int) -> slice:
        return slice(self.starts[way], self.starts[way + 1])


def fit_lattice(wanted: Sequence[Wanted], grid: Grid, scanner: Scanner) -> Lattice:
    """Of a few offsets, the one that needs the fewest fields. Some cell must be wanted."""
    wanted = [part for part in wanted if part.cells.any()]
    corners_um = np.vstack([_corners_um(part, grid) for part in wanted])
    _check_field_count(np.ptp(corners_um, axis=0), scanner)
    columns = _layouts(corners_um[:, 0], wanted, 0, grid, scanner)
    rows = _layouts(corners_um[:, 1], wanted, 1, grid, scanner)

    integrals = [cv2.integral(part.cells.view(np.uint8)) for part in wanted]
    lattices = [_best_columns(integrals, columns, rows, way) for way in range(len(rows.starts) - 1)]
    return min(lattices, key=lambda lattice: np.count_nonzero(lattice.needed))


def _corners_um(part: Wanted, grid: Grid) -> Points:
    """The lowest and the highest, with the margin."""
    x, y, width, height = cv2.boundingRect(part.cells.view(np.uint8))
    low_um, high_um = grid.to_um(np.array([(x, y), (x + width, y + height)]) - 0.5)
    return np.array([low_um - part.margin_um, high_um + part.margin_um])


def _best_columns(integrals: list[Array], columns: _Layouts, rows: _Layouts, row_way: int) -> Lattice:
    down = rows.fields_of(row_way)
    needed = np.zeros((down.stop - down.start, len(columns.centres_um)), bool)
    for integral, across, upright in zip(integrals, columns.cells, rows.cells, strict=True):
        # In each row of fields, how many cells are wanted to the left of each column of cells.
        to_the_left = integral[upright.after[down]] - integral[upright.first[down]]
        needed |= to_the_left.take(across.after, axis=1) > to_the_left.take(across.first, axis=1)
    counts = np.add.reduceat(needed.sum(axis=0), columns.starts[:-1])
    along = columns.fields_of(int(counts.argmin()))
    return Lattice(columns.centres_um[along], rows.centres_um[down], needed[:, along].copy())


def _check_field_count(extent_um: Floats, scanner: Scanner) -> None:
    fields = (extent_um / scanner.step_um).prod()
    if fields > MAX_TILES:
        raise TooLarge(
            f"the tissue spans {fields:,.0f} fields; the limit is {MAX_TILES:,}: check the scale and field_um"
        )


def _layouts(bounds_um: Floats, wanted: Sequence[Wanted], axis: int, grid: Grid, scanner: Scanner) -> _Layouts:
    """Ways to cover a range along one axis."""
    step_um = scanner.step_um[axis]
    half_field_um = scanner.field_um[axis] / 2
    first_um = bounds_um.min() + half_field_um
    last_um = bounds_um.max() - half_field_um
    lowest_um, highest_um = centre_limits(scanner)
    ways = _rows_of_centres(first_um, last_um, step_um, lowest_um[axis], highest_um[axis])
    starts = np.cumsum([0, *map(len, ways)])
    centres_um = np.concatenate(ways)

    least_reach_um = (step_um - _WIDEST_GAP_CELLS * grid.cell_um[axis]) / 2
    cells = []
    for part in wanted:
        # A field is needed for a cell whose margin reaches past its neighbour's edge.
        reach_um = max(step_um - half_field_um + part.margin_um, least_reach_um)
        from_um = centres_um - reach_um
        to_um = centres_um + reach_um
        # The end fields have no neighbour.
        from_um[starts[:-1]] = centres_um[starts[:-1]] - half_field_um - part.margin_um
        to_um[starts[1:] - 1] = centres_um[starts[1:] - 1] + half_field_um + part.margin_um
        cells.append(grid.spans(from_um, to_um, axis))
    return _Layouts(centres_um, starts, cells)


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
