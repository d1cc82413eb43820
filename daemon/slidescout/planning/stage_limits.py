"""Where the stage may put a whole field."""

import numpy as np

from slidescout.imaging.boxes import cover_boxes
from slidescout.imaging.types import Floats, Mask, Points
from slidescout.planning.grid import Grid
from slidescout.settings.scanner import Scanner

DECIMALS = 2
"""Of a tile's position in micrometres."""
ROUNDING_UM = 10.0**-DECIMALS
"""Positions keep this far from every limit, so that rounding cannot take them across it."""
SLACK_UM = 1e-6
"""A position that is on a limit, but for floating-point error, is within it."""

_SLACK_STEPS = 1e-6  # the same, for a count of rounding steps
_JUST_INSIDE_CELLS = 0.499  # from a cell's centre, along both axes
_CELL_CORNERS = _JUST_INSIDE_CELLS * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])


def centre_limits(scanner: Scanner) -> tuple[Points, Points]:
    """The lowest and the highest centre of a field."""
    if scanner.travel_um is None:
        return np.full(2, -np.inf), np.full(2, np.inf)
    half_um = np.divide(scanner.field_um, 2)
    low_um = scanner.travel_um[:2] + half_um
    high_um = scanner.travel_um[2:] - half_um
    rounded_up_um = np.ceil(low_um / ROUNDING_UM - _SLACK_STEPS) * ROUNDING_UM
    rounded_down_um = np.floor(high_um / ROUNDING_UM + _SLACK_STEPS) * ROUNDING_UM
    return rounded_up_um, rounded_down_um


def forbidden_centres(scanner: Scanner) -> Floats:
    """The keep-out boxes, grown by half a field: rows of x0, y0, x1, y1."""
    half_x_um = scanner.field_um[0] / 2
    half_y_um = scanner.field_um[1] / 2
    boxes_um = np.array(scanner.keep_out_um, float).reshape(-1, 4)
    return np.asarray(np.add(boxes_um, (-half_x_um, -half_y_um, half_x_um, half_y_um)))


def allowed(centres_um: Points, scanner: Scanner) -> Mask:
    """For each centre, whether its field is within the travel and clear of the keep-outs."""
    x_um, y_um = centres_um.T
    ok = np.ones(len(centres_um), bool)
    if scanner.travel_um:
        (x0, y0), (x1, y1) = centre_limits(scanner)
        ok &= (x_um >= x0 - SLACK_UM) & (x_um <= x1 + SLACK_UM)
        ok &= (y_um >= y0 - SLACK_UM) & (y_um <= y1 + SLACK_UM)
    for x0, y0, x1, y1 in forbidden_centres(scanner):
        ok &= (x_um <= x0) | (x_um >= x1) | (y_um <= y0) | (y_um >= y1)
    return ok


def out_of_reach(scan: Mask, tiles_um: Points, grid: Grid, scanner: Scanner) -> Mask:
    """The cells to be scanned that the scanner's limits keep out of the tiles, wholly or in part."""
    if not (scanner.travel_um or scanner.keep_out_um):
        return np.zeros_like(scan)
    half_um = np.divide(scanner.field_um, 2) + 2 * ROUNDING_UM
    low_cells = grid.to_cells(tiles_um - half_um)
    high_cells = grid.to_cells(tiles_um + half_um)
    # A cell is seen if the points just inside all four of its corners are, though each may be in another tile.
    seen = np.ones_like(scan)
    for corner in _CELL_CORNERS:
        first = np.ceil(low_cells + corner)
        after = np.floor(high_cells + corner) + 1
        columns = grid.clip_spans(first[:, 0], after[:, 0], axis=0)
        rows = grid.clip_spans(first[:, 1], after[:, 1], axis=1)
        seen &= cover_boxes(scan.shape, columns, rows)
    return np.asarray(scan & ~seen)
