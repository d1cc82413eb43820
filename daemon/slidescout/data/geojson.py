"""Read the polygons of QuPath's GeoJSON, for corrections and for training annotations."""

from typing import Any, NamedTuple

from slidescout.data.record import Point

EXPORTED = "SlideScout "
"""Begins the classes that the qupath export writes, which an operator's file may still hold."""
PIXEL_CENTRE = 0.5
"""QuPath counts from the first pixel's corner, and plans from its centre."""

_ACTIONS = {"add": "add", "tissue": "add", "exclude": "exclude", "ignore": "exclude", "ignore*": "exclude"}
_DETECTION_IDS = ("PathDetectionObject", "PathCellObject", "PathTileObject", "TMACoreObject")
_LONGEST_QUOTE = 40

Ring = list[Point]
Polygon = list[Ring]
"""The outer ring, then the holes."""


class Shape(NamedTuple):
    label: str
    """The feature's classification, else its name, else empty."""
    kind: str
    """The GeoJSON geometry type."""
    polygons: list[Polygon]
    """The origin is the image's top-left corner."""
    is_classified: bool
    is_annotation: bool
    """And not a cell, a tile or another object that QuPath detected."""


def is_geojson(data: Any) -> bool:
    first = data[0] if isinstance(data, list) and data else data
    return isinstance(first, dict) and "type" in first


def read_shapes(data: Any) -> list[Shape]:
    """The features of a FeatureCollection, a list of features, or one feature. Raises ValueError."""
    try:
        features = data if isinstance(data, list) else data.get("features", [data])
        return [_shape(feature) for feature in features]
    except (AttributeError, KeyError, TypeError, IndexError, ValueError, OverflowError):
        raise ValueError("not GeoJSON features with a geometry each, as QuPath exports them") from None


def _shape(feature: dict[str, Any]) -> Shape:
    properties = feature.get("properties") or {}
    classification = properties.get("classification")
    if classification and isinstance(classification, dict):
        classification = classification.get("name") or ": ".join(classification["names"])
    label = classification or properties.get("name") or ""
    geometry = feature["geometry"]
    return Shape(str(label), str(geometry["type"]), _polygons(geometry), bool(classification), _is_annotation(feature))


def _is_annotation(feature: dict[str, Any]) -> bool:
    """QuPath's versions state an object's type in three ways. Other programs state none."""
    properties = feature.get("properties") or {}
    stated = properties.get("objectType") or properties.get("object_type")
    if stated:
        return bool(stated == "annotation")
    return feature.get("id") not in _DETECTION_IDS


def _polygons(geometry: dict[str, Any]) -> list[Polygon]:
    if geometry["type"] == "Polygon":
        return [_polygon(geometry["coordinates"])]
    if geometry["type"] == "MultiPolygon":
        return [_polygon(rings) for rings in geometry["coordinates"]]
    if geometry["type"] == "GeometryCollection":
        return [polygon for part in geometry["geometries"] for polygon in _polygons(part)]
    return []


def _polygon(rings: list[Any]) -> Polygon:
    if not rings:
        raise ValueError("a polygon has no outline")
    return [[(float(x), float(y)) for x, y, *_ in ring] for ring in rings]


def corrections_from(data: Any) -> list[dict[str, Any]]:
    """Features classed Exclude or Ignore* are left out of the scan; Add, Tissue and unclassified ones join it."""
    corrections = []
    for shape in read_shapes(data):
        if shape.label.startswith(EXPORTED):
            continue
        action = _action(shape)
        if not shape.polygons:
            raise ValueError(f"corrections: a {shape.kind[:_LONGEST_QUOTE]} has no area; draw a polygon")
        for polygon in shape.polygons:
            outline, *holes = [_from_pixel_centre(ring) for ring in polygon]
            corrections.append({"action": action, "outline_px": outline, "holes_px": holes})
    return corrections


def _action(shape: Shape) -> str:
    """A name is free text, so it counts only where it is one of the classes."""
    label = shape.label.strip().lower()
    if label in _ACTIONS:
        return _ACTIONS[label]
    if shape.is_classified and label:
        raise ValueError(f"corrections: the class {shape.label[:_LONGEST_QUOTE]!r} is neither Add nor Exclude")
    return "add"


def _from_pixel_centre(ring: Ring) -> Ring:
    return [(x - PIXEL_CENTRE, y - PIXEL_CENTRE) for x, y in ring]
