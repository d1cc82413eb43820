"""ASAP's XML."""

from xml.etree.ElementTree import Element

from slidescout_training.patches.annotations.shapes import UNCLASSIFIED, Outline, number, polygon, with_holes

ROOT = "ASAP_Annotations"

_AREA_TYPES = ("Polygon", "Rectangle", "Spline")
_HOLE_GROUPS = ("exclusion", "exclude", "hole", "holes", "_2")  # "_2" is CAMELYON16's name for them
_NO_GROUP = "None"


def read_asap(root: Element) -> list[Outline]:
    """The class is the annotation's group. ASAP has no holes of its own: a group named Exclusion cuts them."""
    outlines = []
    holes = []
    for annotation in root.iter("Annotation"):
        if annotation.get("Type", "Polygon") not in _AREA_TYPES:
            continue
        corners = sorted(annotation.iter("Coordinate"), key=lambda corner: int(corner.get("Order", 0)))
        shape = polygon([(number(corner.get("X")), number(corner.get("Y"))) for corner in corners])
        group = annotation.get("PartOfGroup", _NO_GROUP)
        if group.lower() in _HOLE_GROUPS:
            holes.append(shape)
        else:
            outlines.append(Outline(UNCLASSIFIED if group == _NO_GROUP else group, shape))
    return with_holes(outlines, holes)
