"""Give each place on a slide one class, where annotations of several overlap."""

from collections import defaultdict
from collections.abc import Sequence

import shapely

from slidescout_training.patches.areas import Area

_NESTED_SHARE = 0.5  # an outline that is meant to lie inside another often spills over its edge
_SAME_SIZE = 0.99  # the same outline, given two classes


def without_overlaps(areas: Sequence[Area], ignored: Sequence[Area]) -> list[Area]:
    """What remains of each area, in order; it may be nothing.

    An area that is drawn inside one of another class keeps what they share. Where neither is inside the other,
    neither keeps it. What is ignored is taken from all.
    """
    parts = [(index, part) for index, area in enumerate(areas) for part in area.parts()]
    rivals = [part for _, part in parts]
    first_ignored = len(rivals)
    rivals += ignored
    boxes = shapely.STRtree([shapely.box(*rival.box) for rival in rivals])
    taken = defaultdict(list)
    for index, part in parts:
        for number in boxes.query(shapely.box(*part.box)):
            rival = rivals[number]
            if number >= first_ignored or _loses_to(part, rival):
                taken[index].append(rival)
    return [area.without(taken[index]) if index in taken else area for index, area in enumerate(areas)]


def _loses_to(part: Area, rival: Area) -> bool:
    if part.label == rival.label:
        return False
    shared_px2 = part.shared_px2(rival)
    is_smaller = part.size_px2 < _SAME_SIZE * rival.size_px2
    is_nested = is_smaller and shared_px2 > _NESTED_SHARE * part.size_px2
    return shared_px2 > 0 and not is_nested
