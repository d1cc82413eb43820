"""Split the work into patches of the slide that each need only the heights near them.

The cost then grows with tiles plus heights, not with their product. A slide of few heights is one neighbourhood.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from slidescout.imaging.types import Floats, Indices, Points

_NEIGHBOURS = 192
_MOST_WITHIN = _NEIGHBOURS // 4  # so that the neighbours reach well beyond the patch, on every side
_MOST_TARGETS = 1024  # bounds the memory


class Neighbourhood(NamedTuple):
    targets: Indices
    heights: Indices
    """In rising order."""


def neighbourhoods(targets_mm: Points, heights_mm: Points) -> Iterator[Neighbourhood]:
    """Every target comes once."""
    patches = [np.arange(len(targets_mm))] if len(targets_mm) else []
    while patches:
        targets = patches.pop()
        beyond_mm = _beyond_bounds_mm(heights_mm, targets_mm[targets])
        is_crowded = len(heights_mm) > _NEIGHBOURS and np.count_nonzero(beyond_mm == 0) > _MOST_WITHIN
        if len(targets) > _MOST_TARGETS or (is_crowded and len(targets) > 1):
            longer_axis = np.ptp(targets_mm[targets], axis=0).argmax()
            in_order = targets[np.argsort(targets_mm[targets, longer_axis])]
            patches += np.array_split(in_order, 2)
        else:
            yield Neighbourhood(targets, np.sort(np.argsort(beyond_mm)[:_NEIGHBOURS]))


def _beyond_bounds_mm(places_mm: Points, patch_mm: Points) -> Floats:
    """How far each place is from the patch's bounding box."""
    in_box_mm = places_mm.clip(patch_mm.min(axis=0), patch_mm.max(axis=0))
    return np.asarray(np.linalg.norm(places_mm - in_box_mm, axis=1))
