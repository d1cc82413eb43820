"""Read TIFF files."""

import errno
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from tifffile import COMPRESSION, TiffFile, TiffPage

from slidescout.errors import SlideScoutError
from slidescout.files.refusals import damaged, unfinished, whole_slide
from slidescout.files.stalled import ZeroTail, is_stalled
from slidescout.files.tiff_checks import check_page, segment_shape, segment_spans
from slidescout.files.tiff_colour import grey_or_rgb
from slidescout.files.tiff_pages import list_pages, preview_pages
from slidescout.files.whole_slide import is_whole_slide
from slidescout.imaging.types import Array, Mask

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read_samples(data: bytes) -> Array:
    tail = ZeroTail(data)
    with opened(io.BytesIO(data)) as tiff:
        all_pages = list_pages(tiff)
        if is_whole_slide(all_pages):
            raise whole_slide()
        pages = preview_pages(tiff, all_pages)
        for page in pages:
            check_page(page, data, tail)
        samples = grey_or_rgb(pages)
        zeroed = np.zeros(samples.shape[:2], bool)
        for page in pages:
            _mark_zeroed_pixels(zeroed, page, tail)
    if zeroed.any() and is_stalled(samples, zeroed, tail):
        raise unfinished("TIFF")
    return samples


def has_signature(file: BinaryIO) -> bool:
    start = file.read(len(SIGNATURES[0]))
    file.seek(0)
    return start in SIGNATURES


def holds_whole_slide(file: BinaryIO) -> bool:
    """Reads only the headers, so a file of gigabytes is known at once."""
    with opened(file) as tiff:
        return is_whole_slide(list_pages(tiff))


@contextmanager
def opened(file: BinaryIO) -> Iterator[TiffFile]:
    """Whatever goes wrong inside is reported as damage."""
    try:
        # Left to itself, tifffile walks every page of these kinds as it opens them.
        with TiffFile(file, name="preview", is_lsm=False, is_ndpi=False, is_scanimage=False) as tiff:
            yield tiff
    except (SlideScoutError, MemoryError):
        raise
    except Exception as error:  # tifffile computes with whatever a tag holds, so damage raises errors of every type
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # the disk's fault, not a wild offset's
            raise
        raise damaged("TIFF", error) from None


def _mark_zeroed_pixels(zeroed: Mask, page: TiffPage, tail: ZeroTail) -> None:
    """Mark the pixels of which an uncompressed sample lies in the file's tail of zeros."""
    if page.compression != COMPRESSION.NONE:
        return
    rows, columns = segment_shape(page)
    segments_across = math.ceil(page.imagewidth / columns)
    segments_down = math.ceil(page.imagelength / rows)
    interleaved_samples = page.shaped[-1]
    pixel_bits = page.bitspersample * interleaved_samples
    row_bytes = math.ceil(columns * pixel_bits / 8)
    for index, (start, end) in enumerate(segment_spans(page)):
        if tail.cuts_into(end):
            top = index // segments_across % segments_down * rows
            left = index % segments_across * columns
            window = zeroed[top : top + rows, left : left + columns]
            window |= tail.pixels_of(start, window.shape, row_bytes, pixel_bits)
