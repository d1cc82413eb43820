"""Autofocus for a rig that has no device for it: search the z travel for the sharpest image."""

from collections.abc import Callable

import cv2
import numpy as np

from slidescout.data.record import Point
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Array

_WINDOW_UM = 250  # a focus point is 300 um clear of any artifact
_GRAIN_PX = 1.0  # the sensor's noise is smoothed away by this much
_COARSE_STEP_UM = 6.0  # a section still shows its contrast at half of this from focus
_FINE_STEP_UM = 0.5
_NEARBY_UM = 24.0  # either way from the expected height, which is searched first
_LEAST_PROMINENCE = 1.5  # of the sharpest image over the dullest; bare glass is alike at every height

Sharpness = Callable[[float], float]
"""Goes to a height, and rates the image there."""


def find_focus(sharpness_at: Sharpness, z_travel_um: tuple[float, float], expected_um: float) -> float | None:
    """None if no height inside the travel stands out. No height outside it is tried."""
    lowest_um, highest_um = z_travel_um
    nearby_um = (max(lowest_um, expected_um - _NEARBY_UM), min(highest_um, expected_um + _NEARBY_UM))
    for span_um in dict.fromkeys([nearby_um, z_travel_um]):
        z_um = _peak_within(sharpness_at, *span_um)
        if z_um is not None:
            return z_um
    return None


def sharpness(image: Array, field_um: Point) -> float:
    """The energy of the gradient in the middle of the field, whatever its brightness."""
    width_px, height_px = size_of(image)
    left_px = max(0, round(width_px * (1 - _WINDOW_UM / field_um[0]) / 2))
    top_px = max(0, round(height_px * (1 - _WINDOW_UM / field_um[1]) / 2))
    window: Array = image[top_px : height_px - top_px, left_px : width_px - left_px].astype(np.float32)
    if window.ndim == 3:
        window = cv2.cvtColor(window, cv2.COLOR_RGB2GRAY)
    smooth = cv2.GaussianBlur(window, (0, 0), _GRAIN_PX)
    energy = np.square(np.diff(smooth, axis=0)).mean() + np.square(np.diff(smooth, axis=1)).mean()
    return float(energy / max(1.0, float(smooth.mean())) ** 2)


def _peak_within(sharpness_at: Sharpness, lowest_um: float, highest_um: float) -> float | None:
    steps = max(2, int(np.ceil((highest_um - lowest_um) / _COARSE_STEP_UM)))
    heights_um: list[float] = np.linspace(lowest_um, highest_um, steps + 1).tolist()
    ratings = {z_um: sharpness_at(z_um) for z_um in heights_um}
    best_um = max(ratings, key=ratings.__getitem__)
    if ratings[best_um] <= _LEAST_PROMINENCE * min(ratings.values()):
        return None

    step_um = (highest_um - lowest_um) / steps
    while step_um > _FINE_STEP_UM:
        step_um /= 2
        for z_um in (best_um - step_um, best_um + step_um):
            if lowest_um < z_um < highest_um:
                ratings[z_um] = sharpness_at(z_um)
        best_um = max(ratings, key=ratings.__getitem__)
    if best_um in (lowest_um, highest_um):  # the image would get sharper still beyond it
        return None
    return best_um
