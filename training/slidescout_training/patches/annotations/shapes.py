"""What the readers of the annotation formats share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from slidescout.data import Point
from slidescout_training.patches.areas import Area, PolygonArea

UNCLASSIFIED = "annotation"

_LEAST_CORNERS = 3
_QUARTER_SEGMENTS = 32  # an ellipse's area is then right to 0.04%
_FURTHEST_PX = 1e7  # ten times the longest side of any scan


class Annotation(NamedTuple):
    area: Area
    mask_value: int | None = None
    """Its value, if it comes from a mask with hard edges."""
    is_in_label_map: bool = False
    """Whether that mask plainly has a value for each class."""


class Outline(NamedTuple):
    label: str
    shape: shapely.Geometry


def annotations_of(outlines: Sequence[Outline]) -> list[Annotation]:
    return [Annotation(PolygonArea(label.strip() or UNCLASSIFIED, shape)) for label, shape in outlines if shape.area]


def polygon(ring: Sequence[Point], holes: Sequence[Sequence[Point]] = ()) -> shapely.Geometry:
    """Freehand outlines often cross themselves."""
    for points in (ring, *holes):
        if not (np.abs(points) < _FURTHEST_PX).all():
            raise ValueError("an outline has a point that lies on no slide")
    if len(ring) < _LEAST_CORNERS:
        return shapely.Polygon()
    return shapely.make_valid(shapely.Polygon(ring, holes), method="structure", keep_collapsed=False)


def ellipse(centre: Point, radii: Point) -> shapely.Geometry:
    circle = shapely.Point(0, 0).buffer(1, quad_segs=_QUARTER_SEGMENTS)
    return polygon((shapely.get_coordinates(circle) * radii + centre).tolist())


def with_holes(outlines: Sequence[Outline], holes: Sequence[shapely.Geometry]) -> list[Outline]:
    """For formats in which a hole is an outline of its own. An island inside a hole stays."""
    cut = []
    for label, shape in outlines:
        its_holes = [hole for hole in holes if hole.intersects(shape) and not hole.covers(shape)]
        cut.append(Outline(label, shape - shapely.union_all(its_holes) if its_holes else shape))
    return cut


def number(text: str | None) -> float:
    """The programs write numbers as the computer's language has them."""
    if text is None:
        raise ValueError("a coordinate is missing")
    return float(text.replace(",", "."))
