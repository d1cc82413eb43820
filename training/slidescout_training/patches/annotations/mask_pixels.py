"""The values that a mask file stores, as PNG or TIFF."""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image
from tifffile import TiffFile, TiffPage

from slidescout.errors import BadSettings
from slidescout.imaging import Array
from slidescout.labelled import mask_values
from slidescout_training.canvas import paste

MASK_SUFFIXES = (".png", ".tif", ".tiff")

_WHITE = 255
_MAX_TIFF_PIXELS = 2**25
_PNG_COLOUR_TYPE_AT = 25
_PNG_GREY = b"\0"
_PNG_PALETTE = b"\3"


def read_mask_values(path: Path) -> Array:
    """Rows of columns of one whole number."""
    with _naming(path):
        pixels = _png_pixels(path) if path.suffix.lower() == ".png" else _tiff_pixels(path)
        return _whole_numbers(pixels)


def _whole_numbers(pixels: Array) -> Array:
    if pixels.dtype == bool or (pixels.dtype.kind == "f" and pixels.max() <= 1):
        pixels = np.rint(pixels * np.uint8(_WHITE)).astype(np.uint8)
    if pixels.ndim == 3:
        return _one_value(pixels)
    if not 0 <= pixels.min() <= pixels.max() <= np.iinfo(np.uint16).max:
        raise ValueError("its values must be from 0 to 65535")
    return pixels if pixels.dtype == np.uint8 else pixels.astype(np.uint16)


def has_one_channel(path: Path) -> bool:
    """Whether it is a PNG or TIFF of one value a pixel, by its header alone."""
    if path.suffix.lower() not in MASK_SUFFIXES:
        return False
    with path.open("rb") as file:
        if path.suffix.lower() == ".png":
            file.seek(_PNG_COLOUR_TYPE_AT)
            return file.read(1) in (_PNG_GREY, _PNG_PALETTE)
        with _naming(path), TiffFile(file) as tiff:
            return tiff.pages.first.samplesperpixel == 1


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError, LookupError, struct.error) as error:  # tifffile's and the codecs' too
        raise BadSettings(f"{path} cannot be read as a mask: {error}") from None


def _png_pixels(path: Path) -> Array:
    """A palette of colours only shows the classes, which are its indexes. A palette of greys is a way to pack them."""
    png = path.read_bytes()
    pixels = np.asarray(imagecodecs.png_decode(png))
    if png.startswith(_PNG_PALETTE, _PNG_COLOUR_TYPE_AT) and _is_coloured(pixels):
        return np.asarray(Image.open(io.BytesIO(png)))
    return pixels


def _tiff_pixels(path: Path) -> Array:
    """The finest level that memory allows."""
    with TiffFile(path) as tiff:
        pages = [frame.aspage() for frame in tiff.pages]
        levels = [level.keyframe for level in tiff.series[0].levels]
        if sum(page.shape == pages[0].shape for page in pages) > 1:
            raise ValueError("it has several planes; give each class a file, or a value")
        small_enough = [page for page in levels if page.imagewidth * page.imagelength <= _MAX_TIFF_PIXELS]
        page = small_enough[0] if small_enough else levels[-1]
        pixels = page.asarray() if small_enough else _thinned(page)
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        return pixels


def _thinned(page: TiffPage) -> Array:
    """Every so-manyth pixel of a page that is too large to hold, read a tile or a strip at a time."""
    if page.axes.startswith("S"):
        raise ValueError("it is too large to read with its colours in planes; save it with one channel")
    step = math.ceil(math.sqrt(page.imagewidth * page.imagelength / _MAX_TIFF_PIXELS))
    shape = (round(page.imagelength / step), round(page.imagewidth / step), page.samplesperpixel)
    thinned = np.zeros(shape, page.dtype)
    for segment, (_, _, y, x, _), _ in page.segments(maxworkers=1):
        if segment is not None:
            first_row = (step // 2 - y) % step
            first_column = (step // 2 - x) % step
            kept = segment[0, first_row::step, first_column::step]
            paste(thinned, kept, (x + first_column) // step, (y + first_row) // step)
    return thinned.squeeze(axis=2) if page.samplesperpixel == 1 else thinned


def _is_coloured(pixels: Array) -> bool:
    return pixels.shape[2] >= 3 and bool((pixels[..., 1:3] != pixels[..., :1]).any())


def _one_value(pixels: Array) -> Array:
    """Grey stays as it is, and one colour counts as white. Several would be several classes, with no names."""
    values = mask_values(pixels)
    if not (_is_coloured(pixels) and values.any()):
        return values
    colours = pixels[..., :3]
    is_flat = (colours[1:, 1:] == colours[:-1, 1:]).all(axis=2) & (colours[1:, 1:] == colours[1:, :-1]).all(axis=2)
    filled = colours[1:, 1:][is_flat & (values[1:, 1:] > 0)]
    if not filled.size or (filled != filled[0]).any():
        raise ValueError("it has several colours; save it with one value for each class, as grey or with a palette")
    return np.asarray(np.rint(values * (_WHITE / values.max())), np.uint8)
