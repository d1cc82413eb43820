"""QuPath GeoJSON, in preview pixels from the image's top-left corner."""

import json
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.geojson import EXPORTED, PIXEL_CENTRE
from slidescout.data.plan import Plan
from slidescout.exports.stops import blank_name, region_name, tile_name
from slidescout.imaging.geometry import box_corners
from slidescout.imaging.types import Points

SUFFIX = ".qupath.geojson"
_COLOURS = {"region": (0, 170, 60), "tile": (40, 100, 230), "focus point": (255, 200, 0), "blank field": (0, 205, 215)}


class _Annotation(NamedTuple):
    kind: str
    name: str
    points_um: Points
    geometry: Literal["Polygon", "MultiPoint"] = "Polygon"


def encode(plan: Plan) -> bytes:
    pixel_map = PixelMap.of(plan)
    features = [_feature(annotation, pixel_map) for annotation in _annotations(plan) if annotation.points_um.size]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def _annotations(plan: Plan) -> Iterator[_Annotation]:
    for region in plan.regions:
        yield _Annotation("region", region_name(region), np.array(region.outline_um))
        for index, corners_um in enumerate(box_corners(region.tiles_um, plan.field_um)):
            yield _Annotation("tile", tile_name(region, index), corners_um)
        if region.focus_points:
            points_um = np.array([(point.x_um, point.y_um) for point in region.focus_points])
            yield _Annotation("focus point", f"{region_name(region)}-F", points_um, "MultiPoint")
    blanks_um = [(blank.x_um, blank.y_um) for blank in plan.compensation]
    for index, corners_um in enumerate(box_corners(blanks_um, plan.field_um)):
        yield _Annotation("blank field", blank_name(index), corners_um)


def _feature(annotation: _Annotation, pixel_map: PixelMap) -> dict[str, Any]:
    from_corner_px = pixel_map.to_px(annotation.points_um) + PIXEL_CENTRE
    coordinates = from_corner_px.round(2).tolist()
    if annotation.geometry == "Polygon":
        closed_ring = [*coordinates, coordinates[0]]
        coordinates = [closed_ring]
    return {
        "type": "Feature",
        "geometry": {"type": annotation.geometry, "coordinates": coordinates},
        "properties": {
            "objectType": "annotation",
            "name": annotation.name,
            "classification": {"name": EXPORTED + annotation.kind, "color": _COLOURS[annotation.kind]},
        },
    }
