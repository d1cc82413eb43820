"""Hamamatsu NDP.view's NDPA: outlines in nanometres from the middle of the glass slide."""

import math
from itertools import pairwise
from xml.etree.ElementTree import Element

import shapely

from slidescout.data import Point
from slidescout_training.patches.annotations.shapes import Outline, ellipse, number, polygon
from slidescout_training.patches.raster import Grid
from slidescout_training.patches.slides import Slide, stated_um

ROOT = "annotations"

_NM_PER_UM = 1000
_CLOSING_GAP = 0.05  # of a freehand line's length: one that ends this near its start was meant as an outline


def read_ndpa(root: Element, slide: Slide) -> list[Outline]:
    """The class is the title; or else the colour, by which many labs tell their classes."""
    pixels = _pixels_on_glass(slide)
    outlines = []
    for state in root.iter("ndpviewstate"):
        for annotation in state.findall("annotation"):
            label = state.findtext("title", "").strip() or annotation.get("color", "").lower()
            outlines.append(Outline(label, _shape(annotation, pixels)))
    return outlines


def _pixels_on_glass(slide: Slide) -> Grid:
    """The level-0 pixels, in nanometres. The slide's file states where the scan's middle lies."""
    middle_x = slide.properties.get("hamamatsu.XOffsetFromSlideCentre")
    middle_y = slide.properties.get("hamamatsu.YOffsetFromSlideCentre")
    pixel_um = stated_um(slide.properties)
    if middle_x is None or middle_y is None or pixel_um is None:
        raise ValueError("NDPA needs the NDPI file that it was drawn on, which states the scan's place and scale")
    pixel_nm = (pixel_um[0] * _NM_PER_UM, pixel_um[1] * _NM_PER_UM)
    from_middle = Grid((float(middle_x), float(middle_y)), pixel_nm)
    width, height = slide.size
    return Grid(from_middle.point_at(-width / 2, -height / 2), pixel_nm)


def _shape(annotation: Element, pixels: Grid) -> shapely.Geometry:
    """A rectangle is stored as freehand. Pins, arrows and rulers have no area."""
    if annotation.get("type") == "circle":
        radius_nm = number(annotation.findtext("radius"))
        return ellipse(_point(annotation, pixels), (radius_nm / pixels.cell[0], radius_nm / pixels.cell[1]))
    ring = [_point(point, pixels) for point in annotation.iter("point")]
    is_closed = annotation.findtext("closed", "1").strip() == "1"
    if annotation.get("type") == "freehand" and ring and (is_closed or _nearly_closes(ring)):
        return polygon(ring)
    return shapely.Polygon()


def _point(element: Element, pixels: Grid) -> Point:
    return pixels.along(0, number(element.findtext("x"))), pixels.along(1, number(element.findtext("y")))


def _nearly_closes(line: list[Point]) -> bool:
    length = sum(math.dist(start, end) for start, end in pairwise(line))
    return math.dist(line[0], line[-1]) <= _CLOSING_GAP * length
