import cv2
import numpy as np
import pytest

from slidescout.calibration.pixel_map import PixelMap
from slidescout.imaging.boxes import PixelBox
from slidescout.imaging.masks import positions
from slidescout.planning.grid import Grid

PART = PixelBox(7, 3, 70, 45)


def turned_map(degrees):
    return PixelMap(cv2.getRotationMatrix2D((20, -300), degrees, 100))


def speckles(seed, count):
    return list(np.random.default_rng(seed).random((count, 50, 80)) < 0.03)


@pytest.mark.parametrize("degrees", [0, 0.4, 17, 45, 90, 180, 271])
def test_no_cell_of_any_mask_is_lost_on_a_turned_grid(degrees):
    pixel_map = turned_map(degrees)
    grid = Grid.over(PART, pixel_map)
    masks = speckles(0, 8)
    for mask, resampled in zip(masks, grid.resample_masks(masks), strict=True):
        cells = positions(mask[PART.window]) + PART[:2]
        x, y = grid.to_cells(pixel_map.to_um(cells)).round().astype(int).T
        assert resampled[y, x].all()


@pytest.mark.parametrize("degrees", [0, 0.4, 17, 45, 90, 180, 271])
def test_a_mask_grows_by_no_more_than_the_neighbouring_cells(degrees):
    pixel_map = turned_map(degrees)
    grid = Grid.over(PART, pixel_map)
    masks = speckles(1, 8)
    for mask, resampled in zip(masks, grid.resample_masks(masks), strict=True):
        came_from = pixel_map.to_px(grid.to_um(positions(resampled)))
        offsets = np.abs(came_from[:, None] - positions(mask)).max(axis=2)
        assert offsets.min(axis=1).max() <= 1.001
