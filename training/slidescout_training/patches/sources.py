"""A slide together with the areas on it that patches may come from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely

from slidescout.imaging import Array, dilate, rescale_labels, size_of
from slidescout_training.patches.annotations import find_annotations
from slidescout_training.patches.areas import Area, MaskArea, PolygonArea
from slidescout_training.patches.background import THUMBNAIL_PX, tissue_by_kmeans
from slidescout_training.patches.slides import Slide, open_slide

BACKGROUND = "background"


@dataclass(frozen=True)
class Source:
    slide: Slide
    areas: Sequence[Area]
    tissue: MaskArea | None = None
    """If given, a patch's centre must lie in it."""


def open_source(path: Path, level: int, exclude_glass: bool, background: bool) -> Source:
    """A slide with no annotation file is all `background`, that is, unannotated tissue."""
    slide = open_slide(path, level)
    found = find_annotations(path, slide.size)
    areas = found or []
    background = background or found is None
    if not (exclude_glass or background):
        return Source(slide, areas)
    if exclude_glass:
        mask = tissue_by_kmeans(slide.thumbnail(THUMBNAIL_PX))
    else:
        shrink = max(1, max(slide.size) / THUMBNAIL_PX)
        mask = np.ones((max(1, round(slide.size[1] / shrink)), max(1, round(slide.size[0] / shrink))), bool)
    cell = slide.size[0] / mask.shape[1], slide.size[1] / mask.shape[0]
    if background and (rest := mask & ~_covered(areas, mask, cell)).any():
        areas = [*areas, MaskArea(BACKGROUND, rest, cell)]
    return Source(slide, areas, MaskArea("tissue", mask, cell) if exclude_glass else None)


def _covered(areas: Sequence[Area], like: Array, cell: tuple[float, float]) -> Array:
    """The cells that any area touches."""
    covered = np.zeros(like.shape, np.uint8)
    for area in areas:
        if isinstance(area, PolygonArea):
            rings = shapely.get_rings(shapely.get_parts(area.polygon))
            cv2.fillPoly(covered, [(shapely.get_coordinates(ring) / cell).astype(np.int32) for ring in rings], 1)
        elif isinstance(area, MaskArea):
            x, y = (np.array(area.origin) / cell).astype(int)
            width, height = np.ceil(np.multiply(size_of(area.mask), area.cell) / cell).astype(int)
            window = covered[y : y + height, x : x + width]
            window |= rescale_labels(area.mask.view(np.uint8), size_of(window))
    return dilate(covered.view(bool), 1)
