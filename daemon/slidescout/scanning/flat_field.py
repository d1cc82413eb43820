"""Take a blank image that is truly blank, and correct tiles by it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.plan import BlankField
from slidescout.imaging.resize import rescale, size_of
from slidescout.imaging.types import Array
from slidescout.scanning.microscope import Microscope, OutOfLimits

_CELLS = 32  # across a field: enough pixels in each to average the sensor's noise away, and a speck still shows
_FAINTEST_SHADOW = 0.015  # as a share of the light; a fainter one does not show in a stitched scan
_GRAIN_PX = 1.0  # the blank's own noise would be printed on every tile, so it is smoothed by this much
_MOST_GAIN = 4.0  # where the blank is darker than this allows, there is no light to recover


class Blank(NamedTuple):
    field: BlankField
    image: Array


class FlatField:
    """It takes the blank image to an even grey of that image's mean brightness."""

    def __init__(self, blank: Array) -> None:
        smooth = cv2.GaussianBlur(blank.astype(np.float32), (0, 0), _GRAIN_PX).clip(min=1)
        self._gain = np.minimum(smooth.mean() / smooth, _MOST_GAIN, dtype=np.float32)

    def correct(self, image: Array) -> Array:
        depth = cv2.CV_8U if image.dtype == np.uint8 else cv2.CV_16U
        return cv2.multiply(image, self._gain, dtype=depth)


def take_blank(microscope: Microscope, fields: Sequence[BlankField], z_um: float) -> Blank | None:
    """The objective sees dirt that the preview cannot, so the plan's fields are checked against each other.

    What the optics do is in all of them. What lies on the glass is in one, where it can only take light away.
    """
    blanks = []
    lights = []
    shadows = np.zeros(1)
    for blank in _images_of(microscope, fields, z_um):
        blanks.append(blank)
        lights.append(_coarse_light(blank.image))
        shadows = _deepest_shadows(np.array(lights))
        clean = np.flatnonzero(shadows < _FAINTEST_SHADOW)
        if len(blanks) > 1 and len(clean):
            return blanks[int(clean[0])]
    return blanks[int(shadows.argmin())] if blanks else None


def _images_of(microscope: Microscope, fields: Sequence[BlankField], z_um: float) -> Iterator[Blank]:
    for field in fields:
        try:
            microscope.move_to(field.x_um, field.y_um)
        except OutOfLimits:
            continue
        microscope.focus_to(z_um)
        yield Blank(field, microscope.take_image())


def _coarse_light(image: Array) -> Array:
    width_px, height_px = size_of(image)
    cells = rescale(image.astype(np.float32), (min(_CELLS, width_px), min(_CELLS, height_px)))
    return np.asarray(np.atleast_3d(cells).mean(axis=2).clip(min=1))


def _deepest_shadows(lights: Array) -> Array:
    """For each image, the most light that it lacks anywhere, as a share of what the brightest has there."""
    lights = lights / np.median(lights / lights[0], axis=(1, 2), keepdims=True)  # a lamp flickers
    return np.asarray((1 - lights / lights.max(axis=0)).max(axis=(1, 2)))
