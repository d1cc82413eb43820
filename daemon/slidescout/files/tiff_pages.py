"""Find the pages of a TIFF file that hold the preview."""

import re
import struct
from itertools import islice

import numpy as np
from tifffile import FILETYPE, TiffFile, TiffPage

from slidescout.errors import BadImage
from slidescout.files.refusals import unsupported

_MOST_PAGES = 64  # that are looked at; a time series may have thousands
_ROUNDING_PX = 1.5  # by which a reduced copy's side may miss its original's shape
_RED_GREEN_BLUE = [0, 1, 2]


def list_pages(tiff: TiffFile) -> list[TiffPage]:
    """The file's first pages, and the first one's sub-pages. Raises ValueError if one is missing."""
    pages = [page.aspage() for page in islice(tiff.pages, _MOST_PAGES)]
    if not pages or not all(page.imagewidth and page.imagelength for page in pages):
        raise ValueError("a page has no size")
    if len(pages) < _MOST_PAGES and _points_to_a_further_page(tiff):
        raise ValueError("a page is missing")
    sub_pages = islice(pages[0].pages or (), _MOST_PAGES)
    return pages + [page.aspage() for page in sub_pages]


def _points_to_a_further_page(tiff: TiffFile) -> bool:
    """tifffile ends the list of pages at a bad pointer, and the page that is left may be only the thumbnail."""
    assert tiff.pages.next_page_offset is not None
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    (pointer,) = struct.unpack(tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize))
    return bool(pointer)


def is_macro(page: TiffPage) -> bool:
    return bool(page.subfiletype & FILETYPE.MACRO)


def is_smaller_copy(page: TiffPage, original: TiffPage) -> bool:
    """Whether it has the original's shape, with fewer pixels."""
    scale = page.imagewidth / original.imagewidth
    tolerance_px = _ROUNDING_PX * max(1, original.imagelength / original.imagewidth)
    return scale < 1 and abs(page.imagelength - scale * original.imagelength) <= tolerance_px


def preview_pages(tiff: TiffFile, pages: list[TiffPage]) -> list[TiffPage]:
    """The first page that is no thumbnail; or the red, green and blue pages, if each colour has its own."""
    full = [page for page in pages if is_macro(page) or not page.is_reduced]
    if not full:
        raise BadImage("the TIFF file holds only a thumbnail")
    first = full[0]
    if originals := [page for page in full if is_smaller_copy(first, page)]:  # not every thumbnail is marked as one
        first = max(originals, key=lambda page: page.imagewidth)
    if first.samplesperpixel > 1:
        return [first]

    colours = _channel_colours(tiff)
    if len(colours) < 2:
        return [first]
    if sorted(colours) != _RED_GREEN_BLUE:
        raise unsupported("TIFF", f"{len(colours)} channels that are not red, green and blue")
    channels = [page for page in full if page.shape == first.shape]
    if len(channels) < len(colours):
        raise ValueError("a colour's page is missing")
    if len(channels) > len(colours):
        raise unsupported("TIFF", "a stack of several pictures for each colour")
    return [channels[colours.index(colour)] for colour in _RED_GREEN_BLUE]


def _channel_colours(tiff: TiffFile) -> list[int]:
    """For each channel that ImageJ's or OME's metadata names, 0 for red, 1 for green and 2 for blue."""
    if imagej := tiff.imagej_metadata:
        count = int(imagej.get("channels", 1))
        tints = [table[:, -1] for table in imagej.get("LUTs", ())] if count > 1 else []
    elif ome := tiff.ome_metadata:
        size = re.search(r'SizeC="(\d+)"', ome)
        count = int(size[1]) if size else 1
        packed = re.findall(r'<(?:\w+:)?Channel\b[^<>]*?\bColor="(-?\d+)"', ome)
        tints = [list(int(rgba).to_bytes(5, signed=True)[1:4]) for rgba in packed]
    else:
        return []
    count = min(count, _MOST_PAGES)
    if len(tints) != count or not np.ptp(tints, axis=1).any():  # none given, or all grey
        return list(range(count))
    return [int(np.argmax(tint)) for tint in tints]
