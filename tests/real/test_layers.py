"""The focus check on tiles of real scans, whose defocus and noise are simulated."""

import cv2
import numpy as np
import openslide
import pytest

from slidescout.scanning.layers import TileCamera
from slidescout.scanning.tiles import TileHeight
from slidescout.surface.blur import DEPTH_OF_FIELD_UM

SIDE_PX = 600
FIELD_UM = (300, 300)
BLUR_PX_PER_UM = 0.7
ON_THE_SURFACE = TileHeight(z_um=0, uncertainty_um=0, is_on_tissue=True)


class Defocusing:
    """The right half of the field lies `rise_um` higher."""

    def __init__(self):
        self.field = np.full((SIDE_PX, SIDE_PX, 3), 245, np.uint8)
        self.rise_um = 0
        self.z_um = 0
        self._rng = np.random.default_rng(0)

    def focus_to(self, z_um):
        self.z_um = z_um

    def take_image(self):
        left, right = (self._blurred(self.z_um - level_um) for level_um in (0, self.rise_um))
        image = np.hstack([left[:, : SIDE_PX // 2], right[:, SIDE_PX // 2 :]])
        return cv2.add(image, 2 * self._rng.standard_normal(image.shape, np.float32), dtype=cv2.CV_8U)

    def _blurred(self, defocus_um):
        return cv2.GaussianBlur(self.field, (0, 0), 0.01 + BLUR_PX_PER_UM * abs(defocus_um))


@pytest.fixture(scope="module", params=["CMU-1-Small-Region.svs", "tcga-cr-7395-01a-01-ts1.svs"])
def fields(request, data):
    with openslide.OpenSlide(data / "wsi" / request.param) as slide:
        corners = np.random.default_rng(0).integers(0, np.subtract(slide.dimensions, SIDE_PX), (60, 2))
        fields = (np.asarray(slide.read_region(at, 0, (SIDE_PX, SIDE_PX)).convert("RGB")) for at in corners.tolist())
        return [field for field in fields if (field.mean(axis=2) < 200).mean() > 0.4]


def last_tile(fields, rise_um):
    """It follows enough flat ones for the usual detail to be known."""
    microscope = Defocusing()
    camera = TileCamera(microscope, microscope.take_image(), FIELD_UM, reach_um=10)
    for index in range(14):
        microscope.field = fields[index % (len(fields) - 1)]
        camera.take(ON_THE_SURFACE)
    microscope.field = fields[-1]
    microscope.rise_um = rise_um
    return camera.take(ON_THE_SURFACE)


def test_sharp_tissue_takes_one_image(fields):
    assert last_tile(fields, rise_um=0).layers_um is None


@pytest.mark.parametrize("rise_um", [-4, 8])
def test_each_side_of_a_step_comes_from_its_own_layer(fields, rise_um):
    left, right = np.hsplit(last_tile(fields, rise_um).layers_um, 2)
    assert (np.median(left), np.median(right)) == pytest.approx((0, rise_um), abs=DEPTH_OF_FIELD_UM)
