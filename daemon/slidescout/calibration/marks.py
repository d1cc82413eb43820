"""Find the printed target's marks in a preview."""

from collections.abc import Iterator

import cv2
import numpy as np

from slidescout.calibration.dots import find_dot
from slidescout.calibration.points import Marks
from slidescout.calibration.target import CLEAR_MM, DOT_FROM_TAG_MM, DOT_MM, TAG_MM, TAGS
from slidescout.errors import BadImage
from slidescout.imaging.geometry import affine_scale, fit_affine, stretch, transform
from slidescout.imaging.resize import rescale, scaled_size, size_of
from slidescout.imaging.types import Grey, Points, Rgb

_TAG_CORNERS_MM = TAG_MM / 2 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])  # in the order that ArUco gives them
_SEARCHED_SHARE = 0.7  # of the clear space round a dot: a square that lies inside it
_LONGEST_SEARCHED_PX = 2500  # in a larger picture, a tag's cells outgrow the detector's windows
_SMALLEST_TAG_SHARE = 0.02  # its perimeter, over the picture's long side: in a tray of 275 mm it is 0.06


def find_marks(rgb: Rgb) -> Marks:
    """The centre of each dot whose tag can be read. The picture may be turned or mirrored."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    marks_px: Marks = {}
    for number, corners_px in _find_tags(grey):
        dot_px = _dot_beside(grey, corners_px)
        if dot_px is None:
            continue
        if number in marks_px:
            raise BadImage(f"mark {number} is in view twice: use a different target of the page in each slot")
        x_px, y_px = dot_px.tolist()
        marks_px[number] = x_px, y_px
    if not marks_px:
        raise BadImage("no mark was found: load a target from 'slidescout target', and check the focus and exposure")
    return marks_px


def _find_tags(grey: Grey) -> Iterator[tuple[int, Points]]:
    """Each tag's number and corners, whichever way up its film lies."""
    parameters = cv2.aruco.DetectorParameters()
    parameters.minMarkerPerimeterRate = _SMALLEST_TAG_SHARE
    parameters.errorCorrectionRate = 0  # or a tag's mirror image could pass for another tag
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(TAGS), parameters)
    small = rescale(grey, scaled_size(grey, min(1, _LONGEST_SEARCHED_PX / max(grey.shape))))
    to_preview = stretch(size_of(small), size_of(grey))
    for is_mirrored in (False, True):
        # Swapping x and y is a mirroring.
        corners, numbers, _ = detector.detectMarkers(cv2.transpose(small) if is_mirrored else small)
        for tag, number in zip(corners, [] if numbers is None else numbers.ravel().tolist(), strict=True):
            corners_px = tag.reshape(-1, 2)
            yield int(number), transform(to_preview, corners_px[:, ::-1] if is_mirrored else corners_px)


def _dot_beside(grey: Grey, corners_px: Points) -> Points | None:
    mm_to_px = fit_affine(_TAG_CORNERS_MM, corners_px)
    px_per_mm = affine_scale(mm_to_px)
    expected_px = transform(mm_to_px, (DOT_FROM_TAG_MM, 0))
    reach_px = _SEARCHED_SHARE * CLEAR_MM * px_per_mm
    x0, y0 = np.ceil(expected_px - reach_px).clip(min=0).astype(int).tolist()
    x1, y1 = np.ceil(expected_px + reach_px).clip(min=0).astype(int).tolist()
    window = grey[y0:y1, x0:x1]
    in_window_px = find_dot(window, DOT_MM * px_per_mm) if window.size else None
    return None if in_window_px is None else in_window_px + np.array([x0, y0])
