"""How much detail each part of a tile shows, and whether that is as much as the slide's tissue usually has."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.record import Point
from slidescout.imaging.resize import rescale, scaled_size, size_of
from slidescout.imaging.types import Array, Mask, Size

_CELL_UM = 50.0  # half the width of a narrow fold
_LEAST_CELL_PX = 4
_STEADY_CELL_PX = 16  # a smaller cell is judged together with those round it
_FINEST_UM_PER_PX = 0.4  # finer pixels hold more of the sensor's noise than of the objective's detail

_LEAST_NOISE = 0.1  # in a band, from rounding alone
_NOISE_MARGIN = 1.5  # a blank that is corrected by itself is a little smoother than any other image
_NOISE_FLOOR = 3.0  # detail counts for little in a comparison until it is this many times the noise
_LEAST_STAIN = 0.04

# As shares of what the slide's tissue usually has.
_SOFT_SHARE = 0.5
_BLURRED_SHARE = 0.1
_TRACE_SHARE = 0.02  # left at about 3 um from focus

_LEAST_KNOWN_CELLS = 300
_TILES_REMEMBERED = 40


class Detail(NamedTuple):
    """Of one image, in cells. It comes from two bands: the energy of the Laplacian at full and at half resolution."""

    sharpness: Array
    """A logarithm, for comparing images of one field."""
    fine_to_coarse: Array
    """With `fine_to_stain`, for comparing one tissue with another."""
    fine_to_stain: Array
    stain: Array
    """The share of the glass's light that is taken."""

    @property
    def is_stained(self) -> Mask:
        return np.asarray(self.stain > _LEAST_STAIN)


class _Usual(NamedTuple):
    fine_to_coarse: float
    fine_to_stain: float


class DetailGauge:
    """For one slide's images. `blank` is corrected as they are, and shows how bright and how noisy bare glass is."""

    def __init__(self, field_um: Point, blank: Array | None) -> None:
        self._field_um = field_um
        self._glass_level = None
        self._noise = [_LEAST_NOISE, _LEAST_NOISE]
        self._recent: deque[Array] = deque(maxlen=_TILES_REMEMBERED)
        self._usual: _Usual | None = None
        if blank is not None:
            grey = self._grey(blank)
            self._glass_level = float(grey.mean())
            self._noise = [max(_LEAST_NOISE, _NOISE_MARGIN * float(np.median(band))) for band in self._bands(grey)]

    def measure(self, image: Array) -> Detail:
        grey = self._grey(image)
        fine_noise, coarse_noise = self._noise
        fine, coarse = self._bands(grey)
        fine = np.maximum(fine - fine_noise, 0)
        coarse = np.maximum(coarse - coarse_noise, 0)
        sharpness = np.log((fine + _NOISE_FLOOR * fine_noise) * (coarse + _NOISE_FLOOR * coarse_noise))
        light = _in_cells(grey, size_of(fine))
        stain = 1 - light / max(1.0, self._glass_level or float(light.max()))
        stain_in_range = stain.clip(_LEAST_STAIN, 1 - _LEAST_STAIN)
        contrast = np.square(stain_in_range * (1 - stain_in_range))  # the darkest tissue has little light left to vary
        planes = [fine, coarse, contrast, sharpness]
        if grey.shape[1] < _STEADY_CELL_PX * fine.shape[1]:
            planes = [cv2.blur(plane, (3, 3)) for plane in planes]
        fine, coarse, contrast, sharpness = planes
        return Detail(sharpness, fine / (coarse + _LEAST_NOISE), fine / contrast, stain)

    def learn(self, detail: Detail) -> None:
        """From a finished tile. Nearly all of a slide is sharp, so its median stands for sharp tissue."""
        if not detail.is_stained.any():
            return
        self._recent.append(np.dstack([detail.fine_to_coarse, detail.fine_to_stain])[detail.is_stained])
        if sum(map(len, self._recent)) >= _LEAST_KNOWN_CELLS:
            self._usual = _Usual(*np.median(np.concatenate(self._recent), axis=0))

    def looks_soft(self, detail: Detail) -> Mask:
        """Until enough tissue has been seen to compare it with, all of it does."""
        if self._usual is None:
            return detail.is_stained
        # A sharp edge is low by the first, and even tissue by the second. Far from focus, noise spoils the first.
        is_soft = detail.fine_to_coarse < _SOFT_SHARE * self._usual.fine_to_coarse
        is_soft &= detail.fine_to_stain < _SOFT_SHARE * self._usual.fine_to_stain
        is_blurred = detail.fine_to_stain < _BLURRED_SHARE * self._usual.fine_to_stain
        return np.asarray(detail.is_stained & (is_soft | is_blurred))

    def looks_nearly_sharp(self, detail: Detail) -> Mask:
        """Soft, but so near to the plane of focus that a trace of the usual detail is left."""
        if self._usual is None:
            return np.zeros_like(detail.is_stained)
        return self.looks_soft(detail) & (detail.fine_to_stain > _TRACE_SHARE * self._usual.fine_to_stain)

    def _grey(self, image: Array) -> Array:
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
        while self._field_um[0] / grey.shape[1] < _FINEST_UM_PER_PX:
            grey = rescale(grey, scaled_size(grey, 0.5))
        return grey.astype(np.float32)

    def _bands(self, grey: Array) -> tuple[Array, Array]:
        counts = np.minimum(np.divide(self._field_um, _CELL_UM), np.divide(size_of(grey), _LEAST_CELL_PX))
        columns, rows = counts.round().clip(min=1).astype(int).tolist()
        return _band(grey, (columns, rows)), _band(cv2.pyrDown(grey), (columns, rows))


def _band(grey: Array, cells: Size) -> Array:
    curvature = cv2.Laplacian(grey, cv2.CV_32F)
    return _in_cells(cv2.multiply(curvature, curvature), cells)


def _in_cells(values: Array, cells: Size) -> Array:
    return cv2.resize(values, cells, interpolation=cv2.INTER_AREA)
