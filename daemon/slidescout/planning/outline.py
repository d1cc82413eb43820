"""The outline of a region's fields."""

import cv2
import numpy as np

from slidescout.data.record import Point
from slidescout.imaging.boxes import Spans, cover_boxes
from slidescout.imaging.masks import outlines
from slidescout.imaging.resize import rescale_labels, scaled_size
from slidescout.imaging.types import Floats, Points
from slidescout.planning.stage_limits import DECIMALS


def outline_of(centres_um: Points, field_um: Point) -> Points:
    """The corners of the polygon that goes exactly round the fields; or of their hull, if they do not all touch."""
    half_um = np.divide(field_um, 2)
    low_um = (centres_um - half_um).round(DECIMALS)
    high_um = (centres_um + half_um).round(DECIMALS)
    if _is_one_or_two_in_line(low_um):  # as most regions are: one crumb
        x0, y0 = low_um.min(axis=0).tolist()
        x1, y1 = high_um.max(axis=0).tolist()
        return np.array([(x0, y0), (x0, y1), (x1, y1), (x1, y0)])
    return _traced(low_um, high_um)


def _is_one_or_two_in_line(corners_um: Points) -> bool:
    if len(corners_um) == 2:
        return bool((corners_um[0] == corners_um[1]).any())
    return len(corners_um) == 1


def _traced(low_um: Points, high_um: Points) -> Points:
    """Draw the boxes on an uneven grid that is made of their own edges, and follow the contour."""
    edges_x_um, columns = _edges(low_um[:, 0], high_um[:, 0])
    edges_y_um, rows = _edges(low_um[:, 1], high_um[:, 1])
    covered = cover_boxes((len(edges_y_um) - 1, len(edges_x_um) - 1), columns, rows)
    # Each cell is drawn 2 x 2, so that a contour's even pixels stand for its near edge and odd ones for its far edge.
    doubled = rescale_labels(covered.view(np.uint8), scaled_size(covered, 2))
    contours = outlines(doubled.view(bool))
    corners = (np.concatenate(contours) + 1) // 2
    corners_um = np.column_stack([edges_x_um[corners[:, 0]], edges_y_um[corners[:, 1]]])
    if len(contours) > 1:
        hull = cv2.convexHull(corners_um.astype(np.float32), returnPoints=False)
        return np.asarray(corners_um[hull.ravel().astype(int)])
    # A contour cuts each inner corner with two pixels, which stand for the same point.
    previous = corners[np.arange(len(corners)) - 1]
    return np.asarray(corners_um[(corners != previous).any(axis=1)])


def _edges(low_um: Floats, high_um: Floats) -> tuple[Floats, Spans]:
    """Along one axis: the boxes' distinct edges in order, and which of them each box lies between."""
    all_um = np.sort(np.concatenate([low_um, high_um]))
    is_new = np.concatenate([[True], all_um[1:] != all_um[:-1]])
    edges_um = all_um[is_new]
    return edges_um, Spans(edges_um.searchsorted(low_um), edges_um.searchsorted(high_um))
