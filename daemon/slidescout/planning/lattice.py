"""Choose the one lattice that all tiles lie on, and which of its fields are needed."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.errors import TooLarge
from slidescout.imaging.types import Array
from slidescout.limits import MAX_TILES
from slidescout.planning.grid import Grid
from slidescout.planning.stage_limits import centre_limits
from slidescout.settings.scanner import Scanner

_PHASES = 4  # offsets tried along each axis


class Lattice(NamedTuple):
    x_um: Array
    y_um: Array
    needed: Array
    """By row and column."""
    step_um: Array


class _Axis(NamedTuple):
    centres_um: Array
    first: Array
    """With `after`, the cells that each field answers for."""
    after: Array


def fit_lattice(scan: Array, grid: Grid, margin_um: float, scanner: Scanner) -> Lattice:
    """Of a few offsets, the one that needs the fewest fields. `scan` must not be empty."""
    x, y, width, height = cv2.boundingRect(scan.view(np.uint8))
    low, high = grid.to_um(np.array([x, y]) - 0.5), grid.to_um(np.array([x + width, y + height]) - 0.5)
    step = np.multiply(scanner.field_um, np.subtract(1, scanner.overlap))
    if (fields := ((high - low + 2 * margin_um) / step).prod()) > MAX_TILES:
        raise TooLarge(
            f"the tissue spans {fields:,.0f} fields; the limit is {MAX_TILES:,}: check the scale and field_um"
        )
    columns, rows = (_offsets(low[axis], high[axis], step[axis], margin_um, axis, grid, scanner) for axis in (0, 1))
    integral, best = cv2.integral(scan.view(np.uint8)), None
    for row in rows:
        bands = integral[row.after] - integral[row.first]
        for column in columns:
            needed = bands[:, column.after] > bands[:, column.first]
            if best is None or np.count_nonzero(needed) < np.count_nonzero(best.needed):
                best = Lattice(column.centres_um, row.centres_um, needed, step)
    assert best
    return best


def _offsets(
    low: float, high: float, step: float, margin_um: float, axis: int, grid: Grid, scanner: Scanner
) -> list[_Axis]:
    """Ways to lay fields along one axis. Each field answers for one step's width; its overlap is margin for free."""
    spare = (scanner.field_um[axis] - step) / 2
    reach = max(0.0, margin_um - spare)
    least, most = (limit[axis] for limit in centre_limits(scanner))
    start, end = np.clip((low - reach + step / 2, high + reach - step / 2), least, most)
    anchors = [*(start - step * np.arange(_PHASES) / _PHASES), end - step * np.ceil((end - start) / step)]
    runs = [anchor + step * np.arange(max(0, np.ceil((end - anchor) / step - 1e-9)) + 1) for anchor in anchors]
    # Only if the scan spans the whole travel does no offset fit; then the last field steps back to the limit.
    runs = [run for run in runs if run[0] >= least - 1e-6 and run[-1] <= most + 1e-6] or [runs[0].clip(least, most)]
    ways = []
    for run in runs:
        below, above = run - step / 2 - reach, run + step / 2 + reach
        below[0], above[-1] = below[0] - spare, above[-1] + spare  # the end fields have no neighbour to leave it to
        ways.append(_Axis(run, *grid.spans(below, above, axis)))
    return ways
