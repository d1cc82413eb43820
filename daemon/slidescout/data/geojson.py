"""Read the polygons of QuPath's GeoJSON, for corrections and for training annotations."""

from typing import Any, NamedTuple

_EXCLUDING = ("exclude", "ignore*", "ignore")
_ADDING = ("add", "tissue", "")
EXPORTED = "SlideScout "  # what the qupath export wrote, and an operator's file may still hold


class Shape(NamedTuple):
    label: str
    """The feature's classification, else its name, else empty."""
    kind: str
    """The GeoJSON geometry type."""
    polygons: list[list[list[tuple[float, float]]]]
    """Each polygon is its outer ring, then its holes. The origin is the image's top-left corner."""


def is_geojson(data: Any) -> bool:
    first = data[0] if isinstance(data, list) and data else data
    return isinstance(first, dict) and "type" in first


def read_shapes(data: Any) -> list[Shape]:
    """The features of a FeatureCollection, a list of features, or one feature. Raises ValueError."""
    try:
        return [_shape(feature) for feature in (data if isinstance(data, list) else data.get("features", [data]))]
    except (AttributeError, KeyError, TypeError, IndexError, ValueError, OverflowError):
        raise ValueError("not GeoJSON features with a geometry each, as QuPath exports them") from None


def _shape(feature: dict[str, Any]) -> Shape:
    properties, geometry = feature.get("properties") or {}, feature["geometry"]
    label = properties.get("classification") or properties.get("name") or ""
    if isinstance(label, dict):
        label = label.get("name") or ": ".join(label["names"])
    kind = str(geometry["type"])
    polygons = {"Polygon": [geometry.get("coordinates")], "MultiPolygon": geometry.get("coordinates")}.get(kind, [])
    if not all(polygons):
        raise ValueError
    return Shape(str(label), kind, [[[(float(p[0]), float(p[1])) for p in ring] for ring in one] for one in polygons])


def corrections_from(data: Any) -> list[dict[str, Any]]:
    """Features classed Exclude or Ignore* are left out of the scan; Add, Tissue and unclassified ones join it."""
    corrections = []
    for label, kind, polygons in read_shapes(data):
        name = label.strip().lower()
        if label.startswith(EXPORTED):
            continue
        if name not in _ADDING + _EXCLUDING:
            raise ValueError(f"corrections: the class {label[:40]!r} is neither Add nor Exclude")
        if not polygons:
            raise ValueError(f"corrections: a {kind[:40]} has no area; draw a polygon")
        for polygon in polygons:
            outline, *holes = ([(x - 0.5, y - 0.5) for x, y in ring] for ring in polygon)
            action = "exclude" if name in _EXCLUDING else "add"
            corrections.append({"action": action, "outline_px": outline, "holes_px": holes})
    return corrections
