"""Read a slide's annotation, from whichever of its files holds the latest corrections."""

import logging
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np

from slidescout.errors import BadImage, BadSettings, SlideScoutError
from slidescout.files import is_slide_file
from slidescout.labelled import Labelled, files_of_slide, read_pair, tissue_mask_of
from slidescout_training.data.layers.archive import time_saved
from slidescout_training.data.layers.krita import read_krita
from slidescout_training.data.layers.open_raster import read_open_raster
from slidescout_training.data.layers.tiff import is_from_a_script, is_layered, layered_tiff, read_tiff
from slidescout_training.data.painted import is_as_drafted, labelled_from

__all__ = ["Annotation", "annotated_files", "layered_tiff", "open_annotation", "read_annotation"]

log = logging.getLogger(__name__)

_ARCHIVE_READERS = {".ora": read_open_raster, ".kra": read_krita}
_TIFF_SUFFIXES = (".tif", ".tiff")
_DAMAGE = (ValueError, RuntimeError, LookupError, ArithmeticError, EOFError, MemoryError, struct.error, zlib.error)
"""What tifffile, psdtags and the codecs raise. A damaged length can ask for any amount of memory."""


class Annotation(NamedTuple):
    file: Path
    """The layered file, or the tissue mask."""
    slide: Labelled
    is_unedited_draft: bool
    """Whether its masks are still the ones that `draft` wrote, however often it was saved."""


class _Standing(IntEnum):
    """Of several files of one slide, one of the highest standing is read."""

    UNEDITED_DRAFT = 0
    FROM_A_SCRIPT = 1
    CORRECTED = 2


def read_annotation(path: str | Path, um_per_px: float | None = None) -> Labelled:
    """Read a slide from its `.ora`, `.kra` or layered TIFF, or from its image with `<stem>.tissue.png` beside it.

    `path` may name any of these. Where the slide has several, the one that was corrected last is read.
    """
    return open_annotation(Path(path), um_per_px).slide


def open_annotation(path: Path, um_per_px: float | None = None) -> Annotation:
    """As `read_annotation`, with the file that was read and whether it is an unedited draft."""
    files = annotated_files(path) or [_without_annotation(path)]
    found = [_read(file, um_per_px) for file in files]
    if len(found) == 1:
        return found[0]
    highest = max(map(_standing, found))
    rivals = [annotation for annotation in found if _standing(annotation) == highest]
    latest = max(rivals, key=_times)
    for rival in rivals:
        if not _have_same_masks(rival.slide, latest.slide):
            log.warning("%s differs from %s, which was saved later and is read in its place", rival.file, latest.file)
    return latest


def annotated_files(path: Path) -> list[Path]:
    """Of the files of `path`'s slide: the layered ones, and the image that has a tissue mask."""
    files = files_of_slide(path)
    layered = [file for file in files if _has_layers(file)]
    with_mask = [file for file in files if file not in layered and tissue_mask_of(file).exists()]
    if not with_mask:  # a mask beside a layered TIFF is for its bottom layer
        with_mask = [file for file in layered if _is_tiff(file) and tissue_mask_of(file).exists()]
    image = [path] if path in with_mask else with_mask[:1]
    return image + [file for file in layered if file not in image]


def _without_annotation(path: Path) -> Path:
    """A TIFF is read all the same, since that says best what it lacks."""
    if not path.exists():
        raise BadSettings(f"there is no file {path}")
    if not _is_tiff(path) or is_slide_file(path):
        mask = tissue_mask_of(path).name
        raise BadSettings(f"{path} has no mask: it needs {mask} beside it, or a draft that was corrected")
    return path


def _is_tiff(path: Path) -> bool:
    return path.suffix.lower() in _TIFF_SUFFIXES


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() in _ARCHIVE_READERS


def _has_layers(path: Path) -> bool:
    with _naming(path):
        return _is_archive(path) or (_is_tiff(path) and is_layered(path))


def _read(path: Path, um_per_px: float | None) -> Annotation:
    if not _is_archive(path) and tissue_mask_of(path).exists():
        return Annotation(tissue_mask_of(path), read_pair(path, um_per_px), is_unedited_draft=False)
    read_layers = _ARCHIVE_READERS.get(path.suffix.lower(), read_tiff)
    with _naming(path):
        layers = read_layers(path)
        slide = labelled_from(layers, um_per_px)
    return Annotation(path, slide, is_as_drafted(layers, slide))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except SlideScoutError as error:
        raise type(error)(f"{path}: {error}") from None
    except (*_DAMAGE, BadZipFile, ParseError) as error:
        kind = "TIFF" if _is_tiff(path) else f"{path.suffix} file"
        raise BadImage(f"{path} is not a readable {kind}: {error}") from None


def _standing(annotation: Annotation) -> _Standing:
    if annotation.is_unedited_draft:
        return _Standing.UNEDITED_DRAFT
    if _is_tiff(annotation.file) and is_from_a_script(annotation.file):
        return _Standing.FROM_A_SCRIPT
    return _Standing.CORRECTED


def _times(annotation: Annotation) -> tuple[float, float]:
    """When it was saved; and when the file was written, since an archive counts in steps of two seconds."""
    written = annotation.file.stat().st_mtime
    saved = time_saved(annotation.file) if _is_archive(annotation.file) else written
    return saved, written


def _have_same_masks(one: Labelled, other: Labelled) -> bool:
    return np.array_equal(one.tissue_labels, other.tissue_labels) and np.array_equal(one.artifacts, other.artifacts)
