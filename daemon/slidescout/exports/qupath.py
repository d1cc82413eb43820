"""QuPath GeoJSON, in preview pixels from the image's top-left corner."""

import json

import cv2
import numpy as np

from slidescout.data.geojson import EXPORTED
from slidescout.data.plan import Plan
from slidescout.imaging.geometry import box_corners, transform
from slidescout.imaging.types import Array

SUFFIX = ".qupath.geojson"
_COLOURS = {"region": (0, 170, 60), "tile": (40, 100, 230), "focus point": (255, 200, 0), "blank field": (0, 205, 215)}


def encode(plan: Plan) -> bytes:
    to_px, features = cv2.invertAffineTransform(np.array(plan.px_to_um)), []

    def add(kind: str, name: str, geometry: str, um: Array) -> None:
        points = (transform(to_px, um) + 0.5).round(2).tolist()
        properties = {
            "objectType": "annotation",
            "name": name,
            "classification": {"name": EXPORTED + kind, "color": _COLOURS[kind]},
        }
        coordinates = [[*points, points[0]]] if geometry == "Polygon" else points
        features.append(
            {"type": "Feature", "geometry": {"type": geometry, "coordinates": coordinates}, "properties": properties}
        )

    for region in plan.regions:
        add("region", f"R{region.id}", "Polygon", np.array(region.outline_um))
        for index, corners in enumerate(box_corners(region.tiles_um, plan.field_um)):
            add("tile", f"R{region.id}-T{index}", "Polygon", corners)
        if region.focus_points:
            add(
                "focus point",
                f"R{region.id}-F",
                "MultiPoint",
                np.array([(p.x_um, p.y_um) for p in region.focus_points]),
            )
    for index, corners in enumerate(box_corners([(b.x_um, b.y_um) for b in plan.compensation], plan.field_um)):
        add("blank field", f"B{index}", "Polygon", corners)
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()
