"""Find one of the target's dots in a small picture, be it a part of a preview or a field of the objective."""

import math

import cv2
import numpy as np

from slidescout.imaging.masks import dilate, positions
from slidescout.imaging.pieces import pieces_of
from slidescout.imaging.types import Array, Points

_LEAST_CONTRAST = 0.2  # of the light round it
_DIAMETER_SHARES = (0.6, 1.7)  # of the drawn one: ink spreads, and a lens blurs
_LEAST_FILL = 0.6  # of its bounding box; a disc fills 0.79
_LONGEST_ASPECT = 1.5
_BLUR_SHARE = 0.1  # of the diameter, against the grain of the print and the sensor


def find_dot(grey: Array, diameter_px: float) -> Points | None:
    """The centre of the one dark disc of about that size that is wholly in view. With none, or several, it is None."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), _BLUR_SHARE * diameter_px)
    light = float(np.percentile(smooth, 75))
    darkness = (light - smooth).clip(min=0)
    if darkness.max() <= _LEAST_CONTRAST * light:
        return None
    spots = pieces_of(darkness > darkness.max() / 2)
    dots = [
        index
        for index, (box, area) in enumerate(zip(spots.boxes.tolist(), spots.areas.tolist(), strict=True))
        if _is_dot(box, area, diameter_px) and not _touches_border(box, grey.shape)
    ]
    if len(dots) != 1:
        return None
    # Weighing by darkness, out to where the rim has faded, places it to a small part of a pixel.
    with_rim = dilate(spots.labels == dots[0] + 1, 1 + _BLUR_SHARE * diameter_px)
    return np.asarray(np.average(positions(with_rim), axis=0, weights=darkness[with_rim]))


def _is_dot(box: list[int], area: int, diameter_px: float) -> bool:
    _, _, width, height = box
    least, most = _DIAMETER_SHARES
    is_of_size = least * diameter_px <= 2 * math.sqrt(area / math.pi) <= most * diameter_px
    is_round = area >= _LEAST_FILL * width * height and max(width, height) <= _LONGEST_ASPECT * min(width, height) + 1
    return is_of_size and is_round


def _touches_border(box: list[int], shape: tuple[int, ...]) -> bool:
    x, y, width, height = box
    rows, columns = shape
    return x == 0 or y == 0 or x + width == columns or y + height == rows
