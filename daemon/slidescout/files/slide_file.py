"""Open whole-slide files through OpenSlide, and read their macro: the scanner's photo of the glass slide."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np
from tifffile import TiffFile, TiffPage

from slidescout.errors import BadImage, missing_extra
from slidescout.files import tiff
from slidescout.files.names import OTHER_SLIDE_SUFFIXES, TIFF_SLIDE_SUFFIXES
from slidescout.files.pixels import check_size, to_rgb8
from slidescout.files.refusals import no_macro
from slidescout.files.tiff_colour import grey_or_rgb
from slidescout.files.tiff_pages import is_macro, list_pages
from slidescout.imaging.types import Rgb

if TYPE_CHECKING:
    from openslide import OpenSlide

_MACRO_NAMES = ("macro", "overview")


def is_slide_file(path: str | os.PathLike[str]) -> bool:
    """Whether it is a whole-slide file, by its suffix and its headers. This needs no extra."""
    path = Path(path)
    if not path.is_file():  # a pipe can be read only once
        return False
    if path.suffix.lower() in OTHER_SLIDE_SUFFIXES:
        return True
    with path.open("rb") as file:
        if not tiff.has_signature(file):
            return False
        try:
            return path.suffix.lower() in TIFF_SLIDE_SUFFIXES or tiff.holds_whole_slide(file)
        except BadImage:  # the decoder will name the damage
            return False


def read_macro(path: str | os.PathLike[str]) -> Rgb:
    """A whole-slide file's photo of the glass slide, as 8-bit RGB. None of the scan is read."""
    path = Path(path)
    with open_slide(path) as slide:
        return macro_of(slide, path)


def import_openslide() -> ModuleType:
    try:
        import openslide
    except ImportError:
        raise missing_extra("a whole-slide file", "slides") from None
    return openslide


@contextmanager
def open_slide(path: Path) -> Iterator["OpenSlide"]:
    """Whatever OpenSlide refuses, then or later, is raised as `BadImage`."""
    openslide = import_openslide()
    path.open("rb").close()  # OpenSlide reports a file that it may not read as one of an unknown kind
    try:
        with openslide.OpenSlide(path) as slide:
            yield slide
    except openslide.OpenSlideUnsupportedFormatError:
        causes = "it is cut short, lacks its other files, or is of a kind that OpenSlide does not read"
        raise BadImage(f"OpenSlide cannot open this whole-slide file: {causes}") from None
    except openslide.OpenSlideError as error:
        cause = str(error).replace(str(path.with_suffix("")), "*")  # a file's name is often the case number
        raise BadImage(f"OpenSlide cannot read this whole-slide file ({cause})") from None


def macro_of(slide: "OpenSlide", path: Path) -> Rgb:
    if "macro" not in slide.associated_images:
        return _macro_in_tiff(path)
    width = int(slide.properties["openslide.associated.macro.width"])
    height = int(slide.properties["openslide.associated.macro.height"])
    check_size(width, height)
    return to_rgb8(np.asarray(slide.associated_images["macro"]))


def _macro_in_tiff(path: Path) -> Rgb:
    """OpenSlide sees only the pyramid in a TIFF file of no maker that it knows, such as OME-TIFF."""
    with path.open("rb") as file:
        if not tiff.has_signature(file):
            raise no_macro()
        with tiff.opened(file) as content:
            page = _macro_page(content)
            check_size(page.imagewidth, page.imagelength)
            return to_rgb8(grey_or_rgb([page]))


def _macro_page(content: TiffFile) -> TiffPage:
    for page in list_pages(content):
        if is_macro(page) or page.description.lower().startswith(_MACRO_NAMES):
            return page
    for series in content.series:
        if series.name.lower().startswith(_MACRO_NAMES):
            return series.keyframe
    raise no_macro()
