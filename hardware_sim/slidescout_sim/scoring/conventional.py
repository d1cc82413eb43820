"""The planner that SlideScout is compared with: Otsu's threshold, one bounding box, and a grid of focus points.

To be fair to it, it is told where labels and clips usually are, it ignores specks, and its heights go through
SlideScout's own surface fit, outlier rejection included.
"""

import cv2
import numpy as np

from slidescout.data import BlankField, FocusPoint, Plan, Region
from slidescout.imaging import (
    Array,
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

_WORKING_UM = 50.0
_LABEL_MM, _FAR_END_MM, _SIDES_MM = 25.0, 5.0, 1.5
_SPECK_MM2 = 0.05
_FOCUS_GRID_UM = 3000.0


def plan_by_otsu(rgb: Array, like: Plan, scanner: Scanner) -> Plan:
    """Only the frame and the field are taken from `like`."""
    px_to_um, field = np.array(like.px_to_um), np.array(like.field_um)
    small = rescale(rgb, scaled_size(rgb, affine_scale(px_to_um) / _WORKING_UM))
    left, right, side = (round(mm * 1000 / _WORKING_UM) for mm in (_LABEL_MM, _FAR_END_MM, _SIDES_MM))
    grey = cv2.GaussianBlur(cv2.cvtColor(small[side:-side, left:-right], cv2.COLOR_RGB2GRAY), (3, 3), 0)
    to_um = compose(compose(px_to_um, stretch(size_of(small), size_of(rgb))), np.array([[1, 0, left], [0, 1, side]]))

    pieces = pieces_of(cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1].view(bool))
    mask = pieces.select(pieces.areas * (_WORKING_UM / 1000) ** 2 >= _SPECK_MM2)
    reach = int(field.max() / _WORKING_UM / 2) + 1
    brightness = cv2.blur(grey.astype(np.float32), (2 * reach + 1,) * 2)[reach:-reach, reach:-reach]
    x, y = transform(to_um, np.add(cv2.minMaxLoc(brightness)[3], reach))
    regions = [_box(mask, to_um, field, np.array(scanner.step_um))] if mask.any() else []
    return like.model_copy(
        update={"regions": regions, "compensation": [BlankField(x_um=x, y_um=y, tissue_distance_um=None)]}
    )


def _box(mask: Array, to_um: Array, field: Array, step: Array) -> Region:
    found = transform(to_um, np.argwhere(mask)[:, ::-1])
    low, high = found.min(axis=0), found.max(axis=0)

    def centred_grid(pitch: Array) -> list[Array]:
        counts = np.ceil((high - low) / pitch).astype(int).clip(1)
        xs, ys = ((low + high)[i] / 2 + pitch[i] * (np.arange(counts[i]) - (counts[i] - 1) / 2) for i in (0, 1))
        return [np.array([x, y]) for row, y in enumerate(ys) for x in xs[:: -1 if row % 2 else 1]]

    nodes = np.array(centred_grid(np.full(2, _FOCUS_GRID_UM)))
    x, y = (
        transform(cv2.invertAffineTransform(to_um), nodes).round().astype(int).clip(0, np.subtract(size_of(mask), 1)).T
    )
    on_mask = nodes[mask[y, x]]
    if len(on_mask) < 3:  # the grid missed a small sample
        on_mask = np.unique(found[np.linspace(0, len(found) - 1, 7).astype(int)[1::2]], axis=0)
    tiles = np.array(centred_grid(step))
    return Region(
        id=0,
        outline_um=box_corners((low + high) / 2, high - low + field)[0].tolist(),
        bounds_um=(*(low - field / 2), *(high + field / 2)),
        tiles_um=tiles.tolist(),
        tile_pieces=[0] * len(tiles),
        focus_points=[FocusPoint(x_um=x, y_um=y, piece=0, quality=1) for x, y in on_mask],
        spare_focus_points=[],
    )
