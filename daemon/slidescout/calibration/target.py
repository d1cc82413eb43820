"""The printed target. A mark is a dot that fits in one field, and an ArUco tag beside it that gives its number."""

import io
import math
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from slidescout.errors import BadSettings
from slidescout.files.write import write_whole
from slidescout.imaging.types import Grey, Points

TAGS = cv2.aruco.DICT_5X5_250
TAG_MM = 4.2
DOT_MM = 0.4
DOT_FROM_TAG_MM = 4.6
"""From the tag's centre to the dot's, towards the tag's own right."""
CLEAR_MM = 1.8
"""Nothing else is printed so near to a dot's centre."""
SLIDE_MM = (75, 25)
MOST_SLIDES = 12

_COLUMNS_MM = (4, 17, 30, 45, 58, 71)
_ROWS_MM = (4, 12.5, 21)
_MARKS_A_SLIDE = len(_COLUMNS_MM) * len(_ROWS_MM)

_DPI = 600
_PX_PER_MM = _DPI / 25.4
_PAGE_MM = (210, 279)  # fits both A4 and Letter
_FIRST_SLIDE_MM = (25, 35)
_SLIDE_PITCH_MM = (85, 35)
_SLIDES_A_ROW = 2
_CUTTING_LINE_MM = 0.1
_NUMBER_MM = 1.2
_CAPTION = "SlideScout calibration target. Print at 100% on clear film, and cut along the lines."
_CAPTION_AT_MM = (105, 22)
_CAPTION_MM = 2.6
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FRACTION_BITS = 4
_FORMATS = {".pdf": "PDF", ".png": "PNG"}


def dots_mm(slide: int) -> dict[int, Points]:
    """The dots of the target for one slide, by their numbers, from its top-left corner. Slides count from 0."""
    places_mm = [np.array([x_mm, y_mm]) for y_mm, x_mm in product(_ROWS_MM, _COLUMNS_MM)]
    return dict(enumerate(places_mm, start=slide * _MARKS_A_SLIDE))


def draw_slide(slide: int, px_per_mm: float) -> Grey:
    """Black on white. The centre of the top-left pixel is the slide's corner."""
    width, height = (math.ceil(side_mm * px_per_mm) for side_mm in SLIDE_MM)
    sheet = np.full((height, width), 255, np.uint8)
    for number, dot_mm in dots_mm(slide).items():
        # The tags lie on the inner side, so that the dots reach both ends of the slide.
        is_turned = dot_mm[0] < SLIDE_MM[0] / 2
        tag_mm = dot_mm + np.array([DOT_FROM_TAG_MM if is_turned else -DOT_FROM_TAG_MM, 0])
        _draw_tag(sheet, number, is_turned, tag_mm, px_per_mm)
        centre = (dot_mm * px_per_mm * 2**_FRACTION_BITS).round().astype(int).tolist()
        radius = round(DOT_MM / 2 * px_per_mm * 2**_FRACTION_BITS)
        cv2.circle(sheet, centre, radius, 0, cv2.FILLED, cv2.LINE_8, _FRACTION_BITS)
        _write(sheet, str(number), dot_mm + np.array([0, CLEAR_MM + _NUMBER_MM / 2]), _NUMBER_MM, px_per_mm)
    return sheet


def save_target(path: Path, slides: int) -> None:
    """One page, with a target for each slide of a holder. No two marks on it have one number."""
    if path.suffix.lower() not in _FORMATS:
        raise BadSettings(f"{path}: the target is written as .pdf or .png")
    if not 1 <= slides <= MOST_SLIDES:
        raise BadSettings(f"a page has targets for 1 to {MOST_SLIDES} slides; one in each corner of a holder is enough")
    picture = Image.fromarray(_draw_page(slides) > 127)
    encoded = io.BytesIO()
    picture.save(encoded, _FORMATS[path.suffix.lower()], dpi=(_DPI, _DPI))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, encoded.getvalue())


def _draw_page(slides: int) -> Grey:
    page_width, page_height = (round(side_mm * _PX_PER_MM) for side_mm in _PAGE_MM)
    page = np.full((page_height, page_width), 255, np.uint8)
    _write(page, _CAPTION, np.array(_CAPTION_AT_MM), _CAPTION_MM, _PX_PER_MM)
    for slide in range(slides):
        row, column = divmod(slide, _SLIDES_A_ROW)
        corner_mm = np.multiply((column, row), _SLIDE_PITCH_MM) + _FIRST_SLIDE_MM
        x, y = (corner_mm * _PX_PER_MM).round().astype(int).tolist()
        sheet = draw_slide(slide, _PX_PER_MM)
        height, width = sheet.shape
        page[y : y + height, x : x + width] = sheet
        cv2.rectangle(page, (x, y), (x + width, y + height), 0, round(_CUTTING_LINE_MM * _PX_PER_MM))
    return page


def _draw_tag(sheet: Grey, number: int, is_turned: bool, centre_mm: Points, px_per_mm: float) -> None:
    side = round(TAG_MM * px_per_mm)
    tag = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(TAGS), number, side)
    x, y = (centre_mm * px_per_mm - (side - 1) / 2).round().astype(int).tolist()
    sheet[y : y + side, x : x + side] = tag[::-1, ::-1] if is_turned else tag


def _write(sheet: Grey, text: str, centre_mm: Points, height_mm: float, px_per_mm: float) -> None:
    scale = cv2.getFontScaleFromHeight(_FONT, round(height_mm * px_per_mm))
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, 2)
    x, y = (centre_mm * px_per_mm + (-width / 2, height / 2)).round().astype(int).tolist()
    cv2.putText(sheet, text, (x, y), _FONT, scale, 0, 2)
