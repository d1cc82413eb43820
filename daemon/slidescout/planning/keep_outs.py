"""Slide the fields that a keep-out box blocks off the lattice, to the box's sides."""

from itertools import product

import cv2
import numpy as np

from slidescout.imaging.boxes import count_in_boxes
from slidescout.imaging.types import Floats, Indices, Mask, Points
from slidescout.planning.grid import Grid
from slidescout.planning.stage_limits import DECIMALS, ROUNDING_UM, allowed, forbidden_centres
from slidescout.settings.scanner import Scanner


def clear_keep_outs(centres_um: Points, scan: Mask, grid: Grid, scanner: Scanner) -> tuple[Points, Indices]:
    """The centres that the stage may go to, and for each the index of the given one that it stands for.

    A blocked field gives way to as many as are needed to show the part of its tissue that can be shown.
    """
    free = allowed(centres_um, scanner)
    if free.all():
        return centres_um, np.arange(len(centres_um))
    moved_um, moved_from = _beside_keep_outs(centres_um[~free], scan, grid, scanner)
    cleared_um = np.vstack([centres_um[free], moved_um])
    origins = np.concatenate([np.flatnonzero(free), np.flatnonzero(~free)[moved_from]])
    _, distinct = np.unique(cleared_um.round(DECIMALS), axis=0, return_index=True)
    return cleared_um[distinct], origins[distinct]


def _beside_keep_outs(blocked_um: Points, scan: Mask, grid: Grid, scanner: Scanner) -> tuple[Points, Indices]:
    """The places worth sliding to, and for each the index of its blocked field."""
    places_um, origins = _allowed_slides(blocked_um, scanner)
    # A place's share is the part of the blocked field that it still shows.
    half_um = np.divide(scanner.field_um, 2)
    low_um = np.maximum(places_um, blocked_um[origins]) - half_um
    high_um = np.minimum(places_um, blocked_um[origins]) + half_um

    columns = grid.spans(low_um[:, 0], high_um[:, 0], axis=0)
    rows = grid.spans(low_um[:, 1], high_um[:, 1], axis=1)
    useful = count_in_boxes(cv2.integral(scan.view(np.uint8)), columns, rows) > 0
    for origin in np.flatnonzero(np.bincount(origins) > 1):
        rivals = origins == origin
        useful[rivals] &= ~_inside_a_larger(low_um[rivals], high_um[rivals])
    return places_um[useful], origins[useful]


def _allowed_slides(blocked_um: Points, scanner: Scanner) -> tuple[Points, Indices]:
    """Every allowed place that a move to a keep-out's side, along x, y or both, takes a blocked field to."""
    x0, y0, x1, y1 = forbidden_centres(scanner).T
    sides_x_um = _just_outside(x0, x1)
    sides_y_um = _just_outside(y0, y1)
    width_um, height_um = scanner.field_um
    places: list[tuple[float, float]] = []
    origins: list[int] = []
    for index, (x_um, y_um) in enumerate(blocked_um.tolist()):
        near_x_um = [side for side in sides_x_um if abs(side - x_um) < width_um]
        near_y_um = [side for side in sides_y_um if abs(side - y_um) < height_um]
        slides = list(product([x_um, *near_x_um], [y_um, *near_y_um]))
        places += slides
        origins += [index] * len(slides)
    places_um = np.array(places)
    ok = allowed(places_um, scanner)
    return places_um[ok], np.array(origins)[ok]


def _just_outside(low_um: Floats, high_um: Floats) -> list[float]:
    return [*(low_um - ROUNDING_UM), *(high_um + ROUNDING_UM)]


def _inside_a_larger(low_um: Points, high_um: Points) -> Mask:
    """For each box, whether another one holds all of it and more."""
    holds = ((low_um[:, None] <= low_um) & (high_um[:, None] >= high_um)).all(axis=2)
    holds_more = holds & ~holds.T
    return np.asarray(holds_more.any(axis=0))
