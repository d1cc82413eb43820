"""The image through the objective: shaded, noisy, and blurred by its error of focus."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Point
from slidescout.imaging import Array, Points, Rgb
from slidescout_sim.render.texture import blur
from slidescout_sim.scanner.optics import COVERSLIP_UM, RASTER_UM, Mounted

COARSEST_UM_PER_PX = 8.0
"""With coarser pixels an image could not show its focus."""

_WHITE_LEVEL = 235
_LAMP_TINT = (1.0, 0.97, 0.9)
_VIGNETTE = 0.25  # the share of the light that is lost in the corners
_NOISE_LEVELS = 2.0  # in a pixel of 1 um; a larger one gathers more light
_BLUR_PER_DEFOCUS = 0.35

# The drawn tissue has nothing finer than the raster, so grain stands for its cells.
_GRAIN_PERIOD_PX = 509
_GRAIN_CONTRAST = 0.9
_SHARPEST_GRAIN_PX = 0.6
_GRAIN_BLUR_PX_PER_UM = 0.5  # as on a sensor that resolves all that the objective does
_GRAIN_LOST_PX = 6
_DEFOCUS_STEP_UM = 0.2
_LEAST_BLUR_PX = 0.3


class ObjectiveCamera:
    """Its rows run along the stage's x. What lies on top of the coverslip comes into focus at its own height."""

    def __init__(self, rng: Generator, field_um: Point, um_per_px: float) -> None:
        self._rng = rng
        self._field_um = field_um
        self._um_per_px = um_per_px
        width, height = (round(side_um / um_per_px) for side_um in field_um)
        self.size_px = (width, height)
        x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
        shading = 1 - _VIGNETTE * (x**2 + y**2) / 2
        self._lamp = (_WHITE_LEVEL * shading[..., None] * _LAMP_TINT).astype(np.float32)
        self._noise = rng.normal(0, _NOISE_LEVELS / um_per_px, (2 * height, width, 3)).astype(np.float32)

    def image(self, slide: Mounted, at_um: Points, z_um: float) -> Rgb:
        window = slide.window(at_um, np.add(self._field_um, 2 * RASTER_UM))
        if not slide.light[window].size:
            return np.zeros(self._lamp.shape, np.uint8)
        rows, columns = window
        corner_um = at_um - np.divide(self._field_um, 2) + self._um_per_px / 2
        start = (corner_um - slide.origin_um) / RASTER_UM - (columns.start, rows.start)
        absorbed = 1 - slide.light[window] / np.float32(slide.glass_level)
        on_top = slide.on_top(window)
        tissue = slide.tissue[window]

        above_glass_um = z_um - slide.glass_height_um(at_um)
        levels_um = slide.levels_um[window] * tissue
        under = absorbed * ~on_top[..., None]
        transmitted = 1 - self._layer(under, start, corner_um, above_glass_um - levels_um)
        if on_top.any():
            from_top_um = np.full_like(levels_um, above_glass_um - COVERSLIP_UM)
            transmitted *= 1 - self._layer(absorbed - under, start, corner_um, from_top_um)

        first_row = self._rng.integers(len(transmitted))
        exposed = transmitted * self._lamp + self._noise[first_row : first_row + len(transmitted)]
        return np.asarray(cv2.convertScaleAbs(np.maximum(exposed, 0)))

    def _layer(self, absorbed: Array, start: Points, corner_um: Points, defocus_um: Array) -> Array:
        """What one layer takes from the light at each of the sensor's pixels. `start` is the first, in the raster."""
        blur_px = _BLUR_PER_DEFOCUS * float(np.abs(defocus_um).min()) / RASTER_UM
        if blur_px > _LEAST_BLUR_PX:
            absorbed = blur(absorbed, blur_px)
        layer = self._on_sensor(absorbed, start, cv2.INTER_LINEAR)
        steps = np.round(np.abs(defocus_um) / _DEFOCUS_STEP_UM).astype(np.float32)
        steps_on_sensor = self._on_sensor(steps, start, cv2.INTER_NEAREST)
        grain = np.zeros_like(steps_on_sensor)
        for step in np.unique(steps).tolist():
            np.copyto(grain, self._grain_at(corner_um, step * _DEFOCUS_STEP_UM), where=steps_on_sensor == step)
        contrast = cv2.merge([(_GRAIN_CONTRAST * grain).clip(-1, 1)] * 3)  # so that no grain is brighter than glass
        return np.asarray(layer + contrast * layer * (1 - layer))

    def _on_sensor(self, raster: Array, start: Points, interpolation: int) -> Array:
        to_raster = np.column_stack([np.eye(2) * self._um_per_px / RASTER_UM, start])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(raster, to_raster, self.size_px, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def _grain_at(self, corner_um: Points, defocus_um: float) -> Array | float:
        """It is fixed to the slide, so that tiles agree where they overlap."""
        blur_px = math.hypot(_SHARPEST_GRAIN_PX, _GRAIN_BLUR_PX_PER_UM * defocus_um)
        if blur_px >= _GRAIN_LOST_PX:
            return 0.0
        left, top = np.round(corner_um / self._um_per_px).astype(int)
        width, height = self.size_px
        rows = _blurred_grain(blur_px).take(top + np.arange(height), axis=0, mode="wrap")
        return np.asarray(rows.take(left + np.arange(width), axis=1, mode="wrap"))


@cache
def _blurred_grain(blur_px: float) -> Array:
    grain = np.random.default_rng(0).standard_normal((_GRAIN_PERIOD_PX, _GRAIN_PERIOD_PX), np.float32)
    return blur(grain, blur_px)
