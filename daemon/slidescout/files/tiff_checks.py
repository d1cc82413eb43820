"""What a TIFF page must pass before it is decoded. tifffile believes the header, and fills what is missing."""

import math
from collections.abc import Iterator

from tifffile import COMPRESSION, PHOTOMETRIC, SAMPLEFORMAT, TiffPage

from slidescout.errors import TooLarge
from slidescout.files import jpeg_header
from slidescout.files.jpeg import decode_whole
from slidescout.files.pixels import check_size
from slidescout.files.refusals import unfinished, unsupported
from slidescout.files.stalled import ZeroTail

# Those whose output can be bounded beforehand, and whose damage shows.
_COMPRESSIONS = {
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.PACKBITS,
    COMPRESSION.ZSTD,
    COMPRESSION.LZMA,
    COMPRESSION.JPEG,
}
_COLOUR_SPACES = {
    PHOTOMETRIC.MINISWHITE,
    PHOTOMETRIC.MINISBLACK,
    PHOTOMETRIC.RGB,
    PHOTOMETRIC.PALETTE,
    PHOTOMETRIC.SEPARATED,
    PHOTOMETRIC.YCBCR,
}
_MOST_SAMPLES = 5  # CMYK and alpha
_MOST_BITS = 16
_MOST_SEGMENTS = 2**18  # the largest image, in the smallest tiles
_MOST_TILE_PADDING_PX = 4096**2  # beyond the image's own pixels


def check_page(page: TiffPage, data: bytes, tail: ZeroTail) -> None:
    """Raises ValueError if the page is damaged."""
    check_size(page.imagewidth, page.imagelength)
    if feature := _unsupported_feature(page):
        raise unsupported("TIFF", feature)
    _check_memory(page)
    _check_segments(page, len(data))
    if page.compression == COMPRESSION.NONE:
        return
    if tail.cuts_into(max(end for _, end in segment_spans(page))):
        raise unfinished("TIFF")
    if page.compression == COMPRESSION.JPEG:
        _check_jpeg_segments(page, data)


def segment_spans(page: TiffPage) -> Iterator[tuple[int, int]]:
    """Where each strip or tile starts and ends in the file."""
    for offset, count in zip(page.dataoffsets, page.databytecounts, strict=True):
        yield offset, offset + count


def segment_shape(page: TiffPage) -> tuple[int, int]:
    """The rows and columns of one strip or tile."""
    return (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, page.imagewidth)


def _unsupported_feature(page: TiffPage) -> str | None:
    """A code that no standard defines raises ValueError: that is damage."""
    if page.compression not in _COMPRESSIONS:
        return f"{COMPRESSION(page.compression).name} compression"
    if page.photometric not in _COLOUR_SPACES:
        return f"{PHOTOMETRIC(page.photometric).name} colour"
    if page.is_subsampled and page.compression != COMPRESSION.JPEG:
        return "subsampled YCbCr colour"
    if page.sampleformat != SAMPLEFORMAT.UINT:
        return "signed samples" if SAMPLEFORMAT(page.sampleformat) == SAMPLEFORMAT.INT else "floating-point samples"
    if not isinstance(page.bitspersample, int) or page.bitspersample > _MOST_BITS:
        return f"{page.bitspersample} bits a sample"
    if page.samplesperpixel > _MOST_SAMPLES:
        return f"{page.samplesperpixel} channels"
    if page.imagedepth > 1 or page.tiledepth > 1:
        return "a third dimension"
    return None


def _check_memory(page: TiffPage) -> None:
    """A tile is decoded whole, however little of it the image uses."""
    rows, columns = segment_shape(page)
    covered_rows = math.ceil(page.imagelength / rows) * rows
    covered_columns = math.ceil(page.imagewidth / columns) * columns
    padding_px = covered_rows * covered_columns - page.imagelength * page.imagewidth
    if padding_px > _MOST_TILE_PADDING_PX:
        image = f"{page.imagewidth} x {page.imagelength}"
        raise TooLarge(f"the TIFF file claims tiles of {columns} x {rows} pixels, for an image of only {image}")
    if math.prod(page.chunked) > _MOST_SEGMENTS:
        raise TooLarge(f"the TIFF file has more than {_MOST_SEGMENTS:,} strips or tiles")


def _check_segments(page: TiffPage, file_bytes: int) -> None:
    if len(page.dataoffsets) != math.prod(page.chunked):
        raise ValueError("its strips or tiles do not add up to its size")
    if not all(0 < start < end <= file_bytes for start, end in segment_spans(page)):
        raise ValueError("a strip or tile is missing")
    if sum(page.databytecounts) > file_bytes:
        raise ValueError("its strips or tiles overlap")


def _check_jpeg_segments(page: TiffPage, data: bytes) -> None:
    """Each is a JPEG of its own, with its own claim of a size, and tifffile's decoder would fill its gaps with grey."""
    rows, columns = segment_shape(page)
    tables = (page.jpegtables or jpeg_header.START).removesuffix(jpeg_header.END)
    for start, end in segment_spans(page):
        segment = tables + data[start:end].removeprefix(jpeg_header.START)
        header = jpeg_header.read_header(segment)
        width, height = header.size
        if width > columns or height > rows:
            raise ValueError("a strip or tile is larger than the header says")
        decode_whole(segment, header)
