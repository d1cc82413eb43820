"""Find and read a slide's annotations."""

import logging
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import shapely

from slidescout.data import is_geojson
from slidescout.errors import BadSettings
from slidescout.files import read_json
from slidescout_training.patches.annotations import asap, imagescope, ndpa
from slidescout_training.patches.annotations.files import find_files
from slidescout_training.patches.annotations.masks import read_masks
from slidescout_training.patches.annotations.qupath import read_geojson
from slidescout_training.patches.annotations.shapes import Annotation, Outline, annotations_of
from slidescout_training.patches.slides import Slide

log = logging.getLogger(__name__)


class AnnotationReader:
    def __init__(self, folder: Path | None = None, qupath_origin: bool = True) -> None:
        """With no folder, each slide's own is searched."""
        if folder and not folder.is_dir():
            raise BadSettings(f"the annotations' folder {folder} does not exist")
        self.folder = folder
        self.qupath_origin = qupath_origin
        self._listings: dict[Path, list[Path]] = {}

    def read(self, path: Path, slide: Slide) -> list[Annotation] | None:
        """None if nothing that looks like an annotation file has the slide's name."""
        files = find_files(path, self._files_in(self.folder or path.parent), self._files_in(path.parent))
        candidates = [*files.outlines, *files.masks.values(), *files.unread]
        for file in files.outlines:
            outlines = self._read_outlines(file, slide)
            if outlines is not None:
                return _reported(annotations_of(outlines), [file], candidates)
        if files.masks:
            return _reported(read_masks(files.masks, slide), list(files.masks.values()), candidates)
        if candidates:
            raise BadSettings(
                f"{candidates[0]} looks like {path.name}'s annotations, but its name or format is not one that is "
                f"read: export it as {path.stem}.geojson, or move it away if the slide is all background"
            )
        return None

    def _files_in(self, folder: Path) -> list[Path]:
        if folder not in self._listings:
            self._listings[folder] = [path for path in folder.iterdir() if path.is_file()]
        return self._listings[folder]

    def _read_outlines(self, file: Path, slide: Slide) -> list[Outline] | None:
        """None for a `.json` that is no GeoJSON: it may hold anything."""
        try:
            if file.suffix.lower() in (".xml", ".ndpa"):
                return _read_xml(file, slide)
            data = read_json(file)
            if file.suffix.lower() == ".json" and data != [] and not is_geojson(data):
                return None
            return read_geojson(data, slide.bounds[:2] if self.qupath_origin else (0, 0))
        except (ValueError, LookupError, ElementTree.ParseError, shapely.errors.GEOSException) as error:
            raise BadSettings(f"{file} cannot be read: {error}") from None


def _read_xml(file: Path, slide: Slide) -> list[Outline]:
    root = ElementTree.parse(file).getroot()
    match root.tag:
        case asap.ROOT:
            return asap.read_asap(root)
        case imagescope.ROOT:
            return imagescope.read_imagescope(root, slide)
        case ndpa.ROOT:
            return ndpa.read_ndpa(root, slide)
    raise ValueError(f"its root element is {root.tag}, which is not ASAP's, ImageScope's or NDP.view's")


def _reported(annotations: list[Annotation], read: Sequence[Path], candidates: Sequence[Path]) -> list[Annotation]:
    for file in candidates:
        if file not in read:
            log.warning("%s is not read: the slide's annotations are taken from %s", file, read[0])
    if not annotations:
        log.warning("%s has no annotation with an area; points, lines and detections do not count", read[0])
    return annotations
