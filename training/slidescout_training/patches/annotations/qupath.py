"""QuPath's GeoJSON."""

from typing import Any

import shapely
import shapely.affinity

from slidescout.data import Point, read_shapes
from slidescout_training.patches.annotations.shapes import Outline, polygon


def read_geojson(data: Any, origin: Point) -> list[Outline]:
    """Cells, tiles and other detections are no annotations. `origin` is where the file's 0, 0 lies at level 0."""
    outlines = []
    for shape in read_shapes(data):
        if shape.is_annotation:
            united = shapely.union_all([polygon(ring, holes) for ring, *holes in shape.polygons])
            outlines.append(Outline(shape.label, shapely.affinity.translate(united, *origin)))
    return outlines
