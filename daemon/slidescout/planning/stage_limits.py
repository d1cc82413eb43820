"""Where the stage may put a whole field."""

import numpy as np

from slidescout.imaging.masks import cover_boxes
from slidescout.imaging.types import Array
from slidescout.planning.grid import Grid
from slidescout.settings.scanner import Scanner

ROUNDING_UM = 0.01
"""Positions are rounded to this, so they keep this far from every limit."""


def centre_limits(scanner: Scanner) -> tuple[Array, Array]:
    """The lowest and the highest centre of a field."""
    if scanner.travel_um is None:
        return np.full(2, -np.inf), np.full(2, np.inf)
    half = np.divide(scanner.field_um, 2)
    low, high = scanner.travel_um[:2] + half, scanner.travel_um[2:] - half
    return np.ceil(low / ROUNDING_UM - 1e-6) * ROUNDING_UM, np.floor(high / ROUNDING_UM + 1e-6) * ROUNDING_UM


def forbidden_centres(scanner: Scanner) -> Array:
    """The keep-out boxes, grown by half a field."""
    half = np.divide(scanner.field_um, 2)
    return np.asarray(np.reshape(scanner.keep_out_um, (-1, 4)) + np.concatenate([-half, half]))


def allowed(centres_um: Array, scanner: Scanner) -> Array:
    ok = np.ones(len(centres_um), bool)
    if scanner.travel_um:
        low, high = centre_limits(scanner)
        ok &= ((centres_um >= low - 1e-6) & (centres_um <= high + 1e-6)).all(axis=1)
    for box in forbidden_centres(scanner):
        ok &= ~((centres_um > box[:2]) & (centres_um < box[2:])).all(axis=1)
    return ok


def out_of_reach(scan: Array, tiles_um: Array, grid: Grid, scanner: Scanner) -> Array:
    """The cells to be scanned that the scanner's limits keep out of the tiles, wholly or in part."""
    if not (scanner.travel_um or scanner.keep_out_um):
        return np.zeros_like(scan)
    half = np.divide(scanner.field_um, 2)
    # A cell is seen if the points just inside all four of its corners are.
    seen = np.ones_like(scan)
    for corner in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        low, high = (
            grid.to_cells(tiles_um + side * (half + 2 * ROUNDING_UM)) + 0.499 * np.array(corner) for side in (-1, 1)
        )
        (left, top), (right, bottom) = (
            end.clip(0, grid.size).astype(int).T for end in (np.ceil(low), np.floor(high) + 1)
        )
        seen &= cover_boxes(scan.shape, left, right, top, bottom)
    return np.asarray(scan & ~seen)
