"""The planner that SlideScout is compared with: Otsu's threshold and a grid of focus points.

It scans either its mask's bounding box, or only the tiles that touch the mask. To be fair to it, it is told where
labels and clips usually are, it ignores specks, and its heights go through SlideScout's own surface fit.
"""

import statistics
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.calibration import PixelMap
from slidescout.data import BlankField, FocusPoint, Height, Plan, Point, Region, Surface
from slidescout.imaging import (
    Floats,
    Grey,
    Mask,
    Points,
    Rgb,
    affine_scale,
    box_corners,
    pieces_of,
    rescale,
    scaled_size,
    size_of,
    stretch,
)
from slidescout.settings import Scanner
from slidescout.surface import fit_surface
from slidescout_sim.scanner.stage import Z_TRAVEL_UM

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
    pixel_map: PixelMap


class ConventionalPlans(NamedTuple):
    box: Plan
    """Every tile of the mask's bounding box."""
    tiles: Plan
    """Only those that touch the mask."""


def plan_by_otsu(rgb: Rgb, pixel_map: PixelMap, like: Plan, scanner: Scanner) -> ConventionalPlans:
    """`pixel_map` is that of the slide's picture. Only the frame and the field are taken from `like`."""
    glass = _crop_to_glass(rgb, pixel_map)
    tissue = _darker_than_otsu(glass.grey)
    blank = _brightest_field(glass, max(like.field_um))
    nothing = {"verdict": "ok", "reasons": [], "regions": [], "focus_spots": [], "compensation": [blank]}
    bare = like.model_copy(update=nothing)
    if not tissue.any():
        return ConventionalPlans(bare, bare)

    tissue_um = glass.pixel_map.to_um(np.argwhere(tissue)[:, ::-1])
    tiles_um = _serpentine_grid(tissue_um.min(axis=0), tissue_um.max(axis=0), np.array(scanner.step_um))
    points = _focus_points(tissue, tissue_um, glass.pixel_map)
    touching_um = tiles_um[_touch(tiles_um, tissue_um, scanner.field_um)]
    return ConventionalPlans(
        box=bare.model_copy(update={"regions": _regions(tiles_um, points, scanner)}),
        tiles=bare.model_copy(update={"regions": _regions(touching_um, points, scanner)}),
    )


def fit_once(plan: Plan, heights: list[Height]) -> Surface:
    """It asks for no more points and no review, and a tile that the fit would withhold gets the usual height."""
    surface = fit_surface(plan, heights)
    measured_um = [height.z_um for height in heights if height.z_um is not None]
    usual_um = statistics.median(measured_um or [0.0])
    regions = []
    for region in surface.regions:
        z_um = np.clip(region.z_um or [usual_um], *Z_TRAVEL_UM).tolist()
        regions.append(region.model_copy(update={"z_um": z_um}))
    return surface.model_copy(update={"verdict": "ok", "reasons": [], "regions": regions, "measure_instead": []})


def _crop_to_glass(rgb: Rgb, pixel_map: PixelMap) -> _Glass:
    small = rescale(rgb, scaled_size(rgb, affine_scale(pixel_map.affine) / _WORKING_UM_PER_PX))
    left = round(_LABEL_END_UM / _WORKING_UM_PER_PX)
    right = round(_FAR_END_UM / _WORKING_UM_PER_PX)
    side = round(_SIDE_UM / _WORKING_UM_PER_PX)
    grey = cv2.cvtColor(small[side:-side, left:-right], cv2.COLOR_RGB2GRAY)
    crop_to_small = np.array([[1, 0, left], [0, 1, side]], float)
    crop_map = pixel_map.after(stretch(size_of(small), size_of(rgb))).after(crop_to_small)
    return _Glass(cv2.GaussianBlur(grey, (3, 3), 0), crop_map)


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
    x_um, y_um = glass.pixel_map.to_um(np.add(brightest_px, reach_px))
    return BlankField(x_um=x_um, y_um=y_um, tissue_distance_um=None)


def _focus_points(tissue: Mask, tissue_um: Points, pixel_map: PixelMap) -> list[FocusPoint]:
    grid_um = _serpentine_grid(tissue_um.min(axis=0), tissue_um.max(axis=0), np.full(2, _FOCUS_GRID_UM))
    focus_um = _on_mask(grid_um, tissue, pixel_map)
    if len(focus_um) < _LEAST_FOCUS_POINTS:  # the grid missed a small sample
        focus_um = _evenly_among(tissue_um, _LEAST_FOCUS_POINTS)
    return [FocusPoint(x_um=x_um, y_um=y_um, piece=0, quality=1) for x_um, y_um in focus_um]


def _touch(tiles_um: Points, tissue_um: Points, field_um: Point) -> Mask:
    """For each tile, whether any pixel of the mask reaches into its field."""
    reach_x_um, reach_y_um = np.add(field_um, _WORKING_UM_PER_PX) / 2
    touches = np.zeros(len(tiles_um), bool)
    for y_um in np.unique(tiles_um[:, 1]):
        in_row = tiles_um[:, 1] == y_um
        along_um = np.sort(tissue_um[np.abs(tissue_um[:, 1] - y_um) <= reach_y_um, 0])
        first = along_um.searchsorted(tiles_um[in_row, 0] - reach_x_um)
        after = along_um.searchsorted(tiles_um[in_row, 0] + reach_x_um)
        touches[in_row] = after > first
    return touches


def _regions(tiles_um: Points, points: list[FocusPoint], scanner: Scanner) -> list[Region]:
    """Each tile is a region of its own. The surface fit gives no heights to a region that has an unsafe tile, and
    the box's empty corners must not cost it the whole scan."""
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


def _on_mask(places_um: Points, mask: Mask, pixel_map: PixelMap) -> Points:
    places_px = pixel_map.to_px(places_um).round().astype(int)
    x, y = places_px.clip(0, np.subtract(size_of(mask), 1)).T
    return np.asarray(places_um[mask[y, x]])


def _evenly_among(places_um: Points, count: int) -> Points:
    """The middle one of each of so many equal parts."""
    bounds_and_middles = np.linspace(0, len(places_um) - 1, 2 * count + 1).astype(int)
    return np.unique(places_um[bounds_and_middles[1::2]], axis=0)
