"""The planner that SlideScout is compared with: Otsu's threshold, one bounding box, and a grid of focus points.

To be fair to it, it is told where labels and clips usually are, it ignores specks, and its heights go through
SlideScout's own surface fit, outlier rejection included.
"""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data import BlankField, FocusPoint, Plan, Region
from slidescout.imaging import (
    Affine,
    Floats,
    Grey,
    Mask,
    Points,
    Rgb,
    affine_scale,
    box_corners,
    compose,
    pieces_of,
    rescale,
    scaled_size,
    size_of,
    stretch,
    transform,
)
from slidescout.settings import Scanner

_WORKING_UM_PER_PX = 50.0
# What it leaves out of the preview.
_LABEL_END_UM = 25_000
_FAR_END_UM = 5000
_SIDE_UM = 1500
_SPECK_MM2 = 0.05
_FOCUS_GRID_UM = 3000.0
_LEAST_FOCUS_POINTS = 3


class _Glass(NamedTuple):
    grey: Grey
    px_to_um: Affine


def plan_by_otsu(rgb: Rgb, like: Plan, scanner: Scanner) -> Plan:
    """Only the frame and the field are taken from `like`."""
    glass = _crop_to_glass(rgb, np.array(like.px_to_um))
    tissue = _darker_than_otsu(glass.grey)
    regions = _scan_the_box(tissue, glass.px_to_um, scanner) if tissue.any() else []
    blank = _brightest_field(glass, max(like.field_um))
    return like.model_copy(update={"regions": regions, "compensation": [blank]})


def _crop_to_glass(rgb: Rgb, px_to_um: Affine) -> _Glass:
    small = rescale(rgb, scaled_size(rgb, affine_scale(px_to_um) / _WORKING_UM_PER_PX))
    small_to_um = compose(px_to_um, stretch(size_of(small), size_of(rgb)))
    left = round(_LABEL_END_UM / _WORKING_UM_PER_PX)
    right = round(_FAR_END_UM / _WORKING_UM_PER_PX)
    side = round(_SIDE_UM / _WORKING_UM_PER_PX)
    grey = cv2.cvtColor(small[side:-side, left:-right], cv2.COLOR_RGB2GRAY)
    crop_to_small = np.array([[1, 0, left], [0, 1, side]], float)
    return _Glass(cv2.GaussianBlur(grey, (3, 3), 0), compose(small_to_um, crop_to_small))


def _darker_than_otsu(grey: Grey) -> Mask:
    _, dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    pieces = pieces_of(dark.view(bool))
    areas_mm2 = pieces.areas * (_WORKING_UM_PER_PX / 1000) ** 2
    return pieces.select(areas_mm2 >= _SPECK_MM2)


def _brightest_field(glass: _Glass, side_um: float) -> BlankField:
    reach_px = int(side_um / _WORKING_UM_PER_PX / 2) + 1
    side_px = 2 * reach_px + 1
    brightness = cv2.blur(glass.grey.astype(np.float32), (side_px, side_px))
    _, _, _, brightest_px = cv2.minMaxLoc(brightness[reach_px:-reach_px, reach_px:-reach_px])
    x_um, y_um = transform(glass.px_to_um, np.add(brightest_px, reach_px))
    return BlankField(x_um=x_um, y_um=y_um, tissue_distance_um=None)


def _scan_the_box(tissue: Mask, px_to_um: Affine, scanner: Scanner) -> list[Region]:
    """Each tile is a region of its own. The surface fit gives no heights to a region that has an unsafe tile, and
    the box's empty corners must not cost it the whole scan."""
    tissue_um = transform(px_to_um, np.argwhere(tissue)[:, ::-1])
    low_um = tissue_um.min(axis=0)
    high_um = tissue_um.max(axis=0)
    tiles_um = _serpentine_grid(low_um, high_um, np.array(scanner.step_um))
    focus_um = _on_mask(_serpentine_grid(low_um, high_um, np.full(2, _FOCUS_GRID_UM)), tissue, px_to_um)
    if len(focus_um) < _LEAST_FOCUS_POINTS:  # the grid missed a small sample
        focus_um = _evenly_among(tissue_um, _LEAST_FOCUS_POINTS)
    points = [FocusPoint(x_um=x_um, y_um=y_um, piece=0, quality=1) for x_um, y_um in focus_um]

    regions = []
    for index, corners_um in enumerate(box_corners(tiles_um, scanner.field_um).tolist()):
        top_left_um, _, bottom_right_um, _ = corners_um
        region = Region(
            id=index,
            outline_um=corners_um,
            bounds_um=(*top_left_um, *bottom_right_um),
            tiles_um=[tiles_um[index].tolist()],
            tile_pieces=[0],
            focus_points=points if index == 0 else [],
            spare_focus_points=[],
        )
        regions.append(region)
    return regions


def _serpentine_grid(low_um: Points, high_um: Points, pitch_um: Floats) -> Points:
    """The nodes of a grid that is centred on a box and covers it, row after row, every second row backwards."""
    middle_um = (low_um + high_um) / 2
    columns, rows = np.ceil((high_um - low_um) / pitch_um).astype(int).clip(min=1)
    x_um = middle_um[0] + pitch_um[0] * (np.arange(columns) - (columns - 1) / 2)
    y_um = middle_um[1] + pitch_um[1] * (np.arange(rows) - (rows - 1) / 2)
    nodes_um = np.stack(np.meshgrid(x_um, y_um), axis=2)
    nodes_um[1::2] = nodes_um[1::2, ::-1]
    return nodes_um.reshape(-1, 2)


def _on_mask(places_um: Points, mask: Mask, px_to_um: Affine) -> Points:
    places_px = transform(cv2.invertAffineTransform(px_to_um), places_um).round().astype(int)
    x, y = places_px.clip(0, np.subtract(size_of(mask), 1)).T
    return np.asarray(places_um[mask[y, x]])


def _evenly_among(places_um: Points, count: int) -> Points:
    """The middle one of each of so many equal parts."""
    bounds_and_middles = np.linspace(0, len(places_um) - 1, 2 * count + 1).astype(int)
    return np.unique(places_um[bounds_and_middles[1::2]], axis=0)
