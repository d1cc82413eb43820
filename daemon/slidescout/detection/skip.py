"""Spare the network the ends of a frame that hold nothing."""

import cv2
import numpy as np

from slidescout.detection.prepare import GLASS_CODE, OPAQUE_CODE
from slidescout.imaging.types import Array

_STEP = 8
_HOT_PIXEL_SHARE = 0.03
_FEATURELESS = 6  # in input codes: 1% of the light


def worth_a_look(toned: Array, multiple: int) -> tuple[slice, slice]:
    """Rows and columns of an upright picture. Lit from behind, label and holder are black right across, and can be
    a third of the frame; and the far end can be blank. A strip of each stays, to show the network what it is."""
    lit = cv2.cvtColor(toned[::_STEP, ::_STEP], cv2.COLOR_RGB2GRAY) < OPAQUE_CODE
    rows, columns = (np.flatnonzero(lit.mean(axis=axis) > _HOT_PIXEL_SHARE) * _STEP for axis in (1, 0))
    columns = columns[columns <= _last_feature(toned) + multiple]

    def span(found: Array) -> slice:
        first, last = (int(found[0]), int(found[-1])) if len(found) else (0, 0)
        start = max(0, first - multiple // 2) // _STEP * _STEP
        return slice(start, start + -(-(last + multiple // 2 - start) // multiple) * multiple)

    return span(rows), span(columns)


def _last_feature(toned: Array) -> int:
    """The last column in which any pixel stands out, or that is not as light as glass."""
    samples = toned.reshape(len(toned), -1)
    darkest, lightest = samples.max(axis=0), samples.min(axis=0)
    features = (darkest - lightest > _FEATURELESS) | (darkest > GLASS_CODE + _FEATURELESS)
    return int(np.flatnonzero(features).max(initial=0)) // 3
