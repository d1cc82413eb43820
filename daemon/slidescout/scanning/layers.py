"""Take a tile in focus. Where it may be soft, take further layers, and keep each part from the one that shows it best.

No surface can know of a fold or a step between its heights, and no one height suits a tile that holds one.
"""

from contextlib import suppress

import cv2
import numpy as np

from slidescout.data.record import Point
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Array, Mask
from slidescout.scanning.detail import Detail, DetailGauge
from slidescout.scanning.flat_field import FlatField
from slidescout.scanning.microscope import Microscope, OutOfLimits
from slidescout.scanning.tiles import TileHeight, TileImage
from slidescout.surface.blur import DEPTH_OF_FIELD_UM

_LAYER_STEP_UM = 1.5 * DEPTH_OF_FIELD_UM  # layers overlap, so that the second best is still sharp
_LEAST_RESPONSE = 1.0  # of sharpness, between layers near to the focus
_SHARE_OF_A_SUSPECT = 0.5  # a blot of ink shows detail at its rim alone
_LEAST_GAIN = 0.2  # of sharpness; noise gives less
_LEAST_RISE = 0.1  # is worth looking further, since far from focus a step gains little
# So many cells are worth a layer; or, on a crumb, this share of its cells.
_LEAST_CELLS = 12
_LEAST_SHARE = 0.5


class _Stack:
    """The best of the layers so far."""

    def __init__(self, image: Array, z_um: float, detail: Detail) -> None:
        self.pixels = image.copy()  # a camera may use its buffer again
        self.heights_um = np.full(image.shape[:2], z_um, np.float32)
        self.detail = detail
        self._softest = detail.sharpness

    @property
    def has_met_the_tissue(self) -> bool:
        """Far from focus, one layer is as blurred as another."""
        responds = self.detail.sharpness - self._softest > _LEAST_RESPONSE
        return _is_worth_a_layer(responds & self.detail.is_stained, self.detail)

    def add(self, image: Array, z_um: float, detail: Detail) -> bool:
        """Gives whether enough of the tissue has gained to look further that way."""
        best = self.detail
        self._softest = np.minimum(self._softest, detail.sharpness)
        gain = detail.sharpness - best.sharpness - _LEAST_GAIN
        is_better = gain > 0
        if is_better.any():
            # Enlarged before it is cut, so that the seams follow the tissue and not the cells.
            replaced = cv2.resize(gain, size_of(image)) > 0
            cv2.copyTo(image, replaced.view(np.uint8), self.pixels)
            self.heights_um[replaced] = z_um
            self.detail = Detail(*np.where(is_better, detail, best))
        is_rising = detail.sharpness - best.sharpness > _LEAST_RISE
        return _is_worth_a_layer(is_rising & best.is_stained, best)


class TileCamera:
    """For one slide, whose look it learns from tile to tile. Its images are flat-field corrected by `blank`."""

    def __init__(self, microscope: Microscope, blank: Array | None, field_um: Point, reach_um: float) -> None:
        self._microscope = microscope
        self._flat_field = None if blank is None else FlatField(blank)
        self._gauge = DetailGauge(field_um, None if blank is None else self._corrected(blank))
        self._offsets_um = _LAYER_STEP_UM * np.arange(1, 1 + reach_um // _LAYER_STEP_UM)

    def take(self, height: TileHeight) -> TileImage:
        """Of the field that is under the objective."""
        image = self._image_at(height.z_um)
        if not len(self._offsets_um):
            return TileImage(image, height.z_um)
        detail = self._gauge.measure(image)
        if not _is_worth_a_layer(self._doubted(detail, height), detail):
            if height.is_on_tissue:
                self._gauge.learn(detail)
            return TileImage(image, height.z_um, is_in_focus=height.is_on_tissue)

        stack = _Stack(image, height.z_um, detail)
        for direction in (1, -1):
            self._climb(stack, height.z_um + direction * self._offsets_um)
        is_in_focus = height.is_sure or stack.has_met_the_tissue
        if height.is_on_tissue and is_in_focus:
            self._gauge.learn(stack.detail)
        return TileImage(stack.pixels, height.z_um, stack.heights_um, is_in_focus)

    def _doubted(self, detail: Detail, height: TileHeight) -> Mask:
        """A suspect is most often ink or dirt, which lies too far above the tissue for any layer."""
        if not height.is_on_tissue:
            nearly_sharp = self._gauge.looks_nearly_sharp(detail)
            is_all_over = np.count_nonzero(nearly_sharp) > _SHARE_OF_A_SUSPECT * np.count_nonzero(detail.is_stained)
            return nearly_sharp & is_all_over
        return self._gauge.looks_soft(detail) if height.is_sure else detail.is_stained

    def _climb(self, stack: _Stack, heights_um: Array) -> None:
        """For as long as the tissue gets sharper, and the z travel allows."""
        with suppress(OutOfLimits):
            for z_um in heights_um.tolist():
                image = self._image_at(z_um)
                if not stack.add(image, z_um, self._gauge.measure(image)):
                    return

    def _image_at(self, z_um: float) -> Array:
        self._microscope.focus_to(z_um)
        return self._corrected(self._microscope.take_image())

    def _corrected(self, image: Array) -> Array:
        return self._flat_field.correct(image) if self._flat_field else image


def _is_worth_a_layer(cells: Mask, detail: Detail) -> bool:
    return bool(np.count_nonzero(cells) > min(_LEAST_CELLS, _LEAST_SHARE * np.count_nonzero(detail.is_stained)))
