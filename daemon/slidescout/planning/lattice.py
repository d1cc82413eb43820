"""Choose the one lattice that all tiles lie on, and which of its fields are needed."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.errors import TooLarge
from slidescout.imaging.boxes import Spans
from slidescout.imaging.types import Floats, Indices, Mask, Points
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


class _Layout(NamedTuple):
    """One way to lay fields along one axis."""

    centres_um: Floats
    cells: Spans
    """Those that each field answers for."""


def fit_lattice(scan: Mask, grid: Grid, margin_um: float, scanner: Scanner) -> Lattice:
    """Of a few offsets, the one that needs the fewest fields. `scan` must not be empty."""
    x, y, width, height = cv2.boundingRect(scan.view(np.uint8))
    low_um = grid.to_um(np.array([x, y]) - 0.5)
    high_um = grid.to_um(np.array([x + width, y + height]) - 0.5)
    _check_field_count(high_um - low_um + 2 * margin_um, scanner)
    column_layouts = _layouts(low_um[0], high_um[0], margin_um, 0, grid, scanner)
    row_layouts = _layouts(low_um[1], high_um[1], margin_um, 1, grid, scanner)

    integral = cv2.integral(scan.view(np.uint8))
    lattices = []
    for rows in row_layouts:
        # In each row of fields, how many cells are to be scanned to the left of each column of cells.
        to_the_left = integral[rows.cells.after] - integral[rows.cells.first]
        for columns in column_layouts:
            needed = to_the_left.take(columns.cells.after, axis=1) > to_the_left.take(columns.cells.first, axis=1)
            lattices.append(Lattice(columns.centres_um, rows.centres_um, needed))
    return min(lattices, key=lambda lattice: np.count_nonzero(lattice.needed))


def _check_field_count(extent_um: Floats, scanner: Scanner) -> None:
    fields = (extent_um / scanner.step_um).prod()
    if fields > MAX_TILES:
        raise TooLarge(
            f"the tissue spans {fields:,.0f} fields; the limit is {MAX_TILES:,}: check the scale and field_um"
        )


def _layouts(low_um: float, high_um: float, margin_um: float, axis: int, grid: Grid, scanner: Scanner) -> list[_Layout]:
    """Ways to cover a range along one axis. Each field answers for one step's width; its overlap is margin for free."""
    step_um = scanner.step_um[axis]
    free_margin_um = (scanner.field_um[axis] - step_um) / 2
    further_margin_um = max(0.0, margin_um - free_margin_um)
    first_um = low_um - further_margin_um + step_um / 2
    last_um = high_um + further_margin_um - step_um / 2
    lowest_um, highest_um = centre_limits(scanner)

    layouts = []
    for centres_um in _rows_of_centres(first_um, last_um, step_um, lowest_um[axis], highest_um[axis]):
        from_um = centres_um - step_um / 2 - further_margin_um
        to_um = centres_um + step_um / 2 + further_margin_um
        # The end fields have no neighbour to leave their overlap to.
        from_um[0] -= free_margin_um
        to_um[-1] += free_margin_um
        layouts.append(_Layout(centres_um, grid.spans(from_um, to_um, axis)))
    return layouts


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
