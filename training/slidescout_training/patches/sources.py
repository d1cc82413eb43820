"""A slide together with the areas on it that patches may come from."""

import logging
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from slidescout.imaging import Mask, dilate, size_of
from slidescout_training.patches.annotations.reader import AnnotationReader
from slidescout_training.patches.annotations.shapes import Annotation
from slidescout_training.patches.areas import Area, MaskArea
from slidescout_training.patches.background import THUMBNAIL_PX, tissue_by_kmeans
from slidescout_training.patches.classes import BACKGROUND, ClassList, is_ignored, is_region
from slidescout_training.patches.overlaps import without_overlaps
from slidescout_training.patches.scale import Scale
from slidescout_training.patches.slides import Slide, open_slide, thumbnail_size

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    slide: Slide
    areas: Sequence[Area]
    """Each has its class as its label."""
    tissue: MaskArea | None = None
    """If given, the point that is drawn must lie in it."""
    annotated: Sequence[Area] = ()
    """All that is annotated, also where it is ignored or disputed."""
    backdrop: MaskArea | None = None
    """Where whatever is not annotated is background."""
    skipped: Sequence[str] = ()
    """A message for each annotation of which nothing remains."""


@dataclass(frozen=True)
class SourceOpener:
    scale: Scale
    reader: AnnotationReader
    classes: ClassList | None
    exclude_glass: bool
    background: bool

    def open(self, paths: Sequence[Path]) -> list[Source]:
        """All at once: whether a mask of 0 and 1 is a label map shows only beside the other slides' masks."""
        slides = [open_slide(path, self.scale) for path in paths]
        found = [self.reader.read(path, slide) for path, slide in zip(paths, slides, strict=True)]
        every_annotation = chain.from_iterable(filter(None, found))
        label_maps = {one.area.label for one in every_annotation if self._is_numbered(one)}
        bare = [path for path, annotations in zip(paths, found, strict=True) if annotations is None]
        if 0 < len(bare) < len(paths):
            log.warning("slides with no annotation file are all background: %d, such as %s", len(bare), bare[0])
        sources = []
        for slide, annotations in zip(slides, found, strict=True):
            areas = [_numbered(one) if one.area.label in label_maps else one.area for one in annotations or ()]
            sources.append(self._source(slide, areas, self.background or annotations is None))
        return sources

    def _is_numbered(self, annotation: Annotation) -> bool:
        if annotation.mask_value is None:
            return False
        return annotation.is_in_label_map or bool(self._listed_class(_numbered(annotation).label))

    def _listed_class(self, label: str) -> str | None:
        return self.classes.class_of(label) if self.classes else None

    def _source(self, slide: Slide, annotations: Sequence[Area], with_background: bool) -> Source:
        classed = []
        ignored = []
        for area in annotations:
            if name := self._listed_class(area.label):
                classed.append(_relabelled(area, name))
            elif not is_ignored(area.label):
                classed.append(area)
            elif not is_region(area.label):
                ignored.append(area)
        remains = without_overlaps(classed, ignored)
        areas = [area for area in remains if area.size_px2]
        skipped = [_all_taken(slide, area) for area, rest in zip(classed, remains, strict=True) if not rest.size_px2]
        annotated = [*classed, *ignored]

        backdrop = self._backdrop(slide)
        if with_background:
            unannotated = backdrop.mask & ~_touched(annotated, backdrop)
            if unannotated.any():
                areas.append(MaskArea(backdrop.label, unannotated, backdrop.grid.cell))
        tissue = backdrop if self.exclude_glass else None
        return Source(slide, areas, tissue, annotated, backdrop if with_background else None, skipped)

    def _backdrop(self, slide: Slide) -> MaskArea:
        """The tissue, or with the glass kept, the whole slide."""
        if self.exclude_glass:
            mask = tissue_by_kmeans(slide.thumbnail(THUMBNAIL_PX))
        else:
            mask = np.ones(thumbnail_size(slide.size, THUMBNAIL_PX)[::-1], bool)
        width, height = size_of(mask)
        cell = (slide.size[0] / width, slide.size[1] / height)
        return MaskArea(self._listed_class(BACKGROUND) or BACKGROUND, mask, cell)


def _numbered(annotation: Annotation) -> Area:
    if annotation.mask_value is None:
        return annotation.area
    return _relabelled(annotation.area, f"{annotation.area.label}_{annotation.mask_value}")


def _relabelled(area: Area, label: str) -> Area:
    relabelled = copy(area)
    relabelled.label = label
    return relabelled


def _all_taken(slide: Slide, area: Area) -> str:
    return f"{describe(slide, area)} lies wholly in what is ignored or has another class"


def describe(slide: Slide, area: Area) -> str:
    x, y = area.deepest_point()
    return f"{slide.name}: the {area.label!r} annotation at x {x:.0f}, y {y:.0f}"


def _touched(areas: Sequence[Area], like: MaskArea) -> Mask:
    """The cells that any area touches, however small it is."""
    touched = np.zeros_like(like.mask)
    last_cell = np.subtract(size_of(touched), 1)
    for area in areas:
        area.paint(touched, like.grid, True)
        outline = like.grid.to_cells(area.outline_points(min(like.grid.cell)))
        columns, rows = outline.clip(0, last_cell).astype(int).T
        touched[rows, columns] = True
    return dilate(touched, 1)
