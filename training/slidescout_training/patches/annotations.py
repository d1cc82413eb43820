"""Read the annotations that lie beside a slide: QuPath GeoJSON, ASAP XML, or masks."""

import glob
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import shapely

from slidescout.data import read_shapes
from slidescout.errors import BadSettings
from slidescout.files import read_json
from slidescout.labelled import read_mask
from slidescout_training.patches.areas import Area, PolygonArea, areas_of_mask

UNCLASSIFIED = "annotation"
_ASAP_HOLES = ("exclusion", "exclude", "hole", "holes", "_2")  # "_2" is CAMELYON16's name for them
_OUR_PICTURES = ("artifact", "overlay")


def find_annotations(slide: Path, size: tuple[int, int]) -> list[Area] | None:
    """From `<stem>.geojson`, else `<stem>.xml`, else every `<stem>.<class>.png`. None if there is no such file."""
    for suffix, reader in ((".geojson", read_geojson), (".xml", read_asap)):
        if (path := slide.with_suffix(suffix)).exists():
            try:
                return reader(path)
            except (ValueError, KeyError, ElementTree.ParseError) as error:
                raise BadSettings(f"{path} cannot be read: {error}") from None
    found = {
        path.stem.removeprefix(slide.stem + "."): path for path in slide.parent.glob(f"{glob.escape(slide.stem)}.*.png")
    }
    masks = {label: path for label, path in sorted(found.items()) if label not in _OUR_PICTURES and "." not in label}
    if not masks:
        return None
    return [area for label, path in masks.items() for area in _read_mask_areas(label, path, size)]


def _read_mask_areas(label: str, path: Path, size: tuple[int, int]) -> list[Area]:
    mask = read_mask(path)
    if abs(mask.shape[1] * size[1] / size[0] - mask.shape[0]) > 2 + 0.01 * mask.shape[0]:
        raise BadSettings(f"{path} must span its slide, which is {size[0]} x {size[1]}, but it has another shape")
    return areas_of_mask(label, mask > 0.75 * mask.max(), size)


def _polygon(rings: list[list[tuple[float, float]]]) -> shapely.Geometry:
    """Freehand outlines often cross themselves."""
    if len(rings[0]) < 3 or not np.isfinite(rings[0]).all():
        return shapely.Polygon()
    return shapely.make_valid(shapely.Polygon(rings[0], rings[1:]), method="structure", keep_collapsed=False)


def read_geojson(path: Path) -> list[Area]:
    shapes = [(s.label, shapely.union_all([_polygon(p) for p in s.polygons])) for s in read_shapes(read_json(path))]
    return [PolygonArea(label or UNCLASSIFIED, polygon) for label, polygon in shapes if polygon.area]


def read_asap(path: Path) -> list[Area]:
    """The class is the annotation's group. ASAP has no holes of its own: a group named Exclusion cuts them."""
    root = ElementTree.parse(path).getroot()
    if root.tag != "ASAP_Annotations":
        raise ValueError(f"its root element is {root.tag}, where ASAP writes ASAP_Annotations")
    shapes = []
    holes = []
    for annotation in root.iter("Annotation"):
        if annotation.get("Type", "Polygon") not in ("Polygon", "Rectangle", "Spline"):
            continue
        corners = sorted(annotation.iter("Coordinate"), key=lambda corner: int(corner.get("Order", 0)))
        # ASAP writes numbers as the computer's language has them.
        ring = [(float(c.attrib["X"].replace(",", ".")), float(c.attrib["Y"].replace(",", "."))) for c in corners]
        group = annotation.get("PartOfGroup", "None")
        if group.lower() in _ASAP_HOLES:
            holes.append(_polygon([ring]))
        else:
            shapes.append((UNCLASSIFIED if group == "None" else group, _polygon([ring])))
    # An island inside a hole stays.
    cut = [(label, shape - shapely.union_all([h for h in holes if not h.covers(shape)])) for label, shape in shapes]
    return [PolygonArea(label, polygon) for label, polygon in cut if polygon.area]
