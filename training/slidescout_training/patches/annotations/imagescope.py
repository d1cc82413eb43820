"""Aperio ImageScope's XML: layers of regions."""

import re
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from slidescout_training.patches.annotations.shapes import Outline, ellipse, number, polygon, with_holes
from slidescout_training.patches.slides import Slide

ROOT = "Annotations"

_FREEHAND = "0"
_RECTANGLE = "1"
_ELLIPSE = "2"
_DEFAULT_NAME = re.compile(r"(layer \d+)?", re.IGNORECASE)


def read_imagescope(root: Element, slide: Slide) -> list[Outline]:
    if slide.bounds != (0, 0, *slide.size):
        raise ValueError("ImageScope may turn and crop a slide of this kind, so where its outlines lie is not known")
    return [outline for layer in root.iter("Annotation") for outline in _read_layer(layer)]


def _read_layer(layer: Element) -> list[Outline]:
    """The negative pen cuts holes in its own layer."""
    outlines = []
    holes = []
    for region in layer.iter("Region"):
        if region.get("NegativeROA") == "1":
            holes.append(_shape(region))
        else:
            outlines.append(Outline(_label(layer, region), _shape(region)))
    return with_holes(outlines, holes)


def _label(layer: Element, region: Element) -> str:
    """Some labs give each class a layer, and others type it on each region."""
    name = layer.get("Name", "").strip()
    if not _DEFAULT_NAME.fullmatch(name):
        return name
    typed = region.get("Text", "").strip() or _attribute(region) or _attribute(layer)
    return typed or name or f"Layer {layer.get('Id', 1)}"


def _attribute(element: Element) -> str:
    values = (attribute.get("Value", "").strip() for attribute in element.findall("Attributes/Attribute"))
    return next(filter(None, values), "")


def _shape(region: Element) -> shapely.Geometry:
    """Arrows, rulers and counters have higher numbers, and no area."""
    kind = region.get("Type", _FREEHAND)
    if not kind.isdigit():
        raise ValueError(f"a region has the type {kind!r}, which ImageScope does not write")
    points = [(number(vertex.get("X")), number(vertex.get("Y"))) for vertex in region.iter("Vertex")]
    if not points or kind not in (_FREEHAND, _RECTANGLE, _ELLIPSE):
        return shapely.Polygon()
    left, top = np.min(points, axis=0)
    right, bottom = np.max(points, axis=0)
    if kind == _ELLIPSE:  # stored as two corners of its box
        return ellipse(((left + right) / 2, (top + bottom) / 2), ((right - left) / 2, (bottom - top) / 2))
    if kind == _RECTANGLE and len(points) == 2:
        return polygon([(left, top), (right, top), (right, bottom), (left, bottom)])
    return polygon(points)
