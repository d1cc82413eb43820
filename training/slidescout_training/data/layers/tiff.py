"""Layered TIFFs: a page for each layer, as Krita and GIMP export them, or Photoshop's layers in a tag."""

import io
import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tifffile
from psdtags import TiffImageSourceData

from slidescout.files import check_size, is_slide_file
from slidescout.imaging import Mask, Rgb, Size
from slidescout_training.canvas import on_canvas
from slidescout_training.data.layers.layer import OPAQUE, Layer, check_layer_count, check_layer_size
from slidescout_training.data.layers.photoshop import photoshop_layers

_PHOTOSHOP_LAYERS = 37724
_PAGE_NAME = 285
_OUR_SOFTWARE = "tifffile.py"

logging.getLogger("psdtags").setLevel(logging.ERROR)


def is_layered(path: Path) -> bool:
    """Whether a TIFF is more than a flat picture, and is no scan."""
    if is_slide_file(path):
        return False
    with tifffile.TiffFile(path) as tiff:
        pages = _full_pages(tiff)
        return _PHOTOSHOP_LAYERS in pages[0].tags or len(pages) > 1


def is_from_a_script(path: Path) -> bool:
    """Whether a TIFF is as `layered_tiff` writes it, so that no painting program has saved it since."""
    with tifffile.TiffFile(path) as tiff:
        return tiff.pages.first.software == _OUR_SOFTWARE


def read_tiff(path: Path) -> list[Layer]:
    with tifffile.TiffFile(path) as tiff:
        pages = _full_pages(tiff)
        bottom = pages[0]
        size = bottom.imagewidth, bottom.imagelength
        check_size(*size)
        if tag := bottom.tags.get(_PHOTOSHOP_LAYERS):  # the page itself is then the composite
            return photoshop_layers(TiffImageSourceData.frombytes(tag.value), size)
        check_layer_count(len(pages))
        return [_page_layer(page, bottom, size) for page in pages]


def _full_pages(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    pages = [frame.aspage() for frame in tiff.pages]
    return [page for page in pages if not page.is_reduced]


def _page_layer(page: tifffile.TiffPage, bottom: tifffile.TiffPage, size: Size) -> Layer:
    check_layer_size(page.imagewidth, page.imagelength)
    pixels = page.asarray()
    if page.axes.startswith("S"):
        pixels = np.moveaxis(pixels, 0, -1)
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(OPAQUE)
    name = page.tags.valueof("PageName") or page.tags.valueof("DocumentName") or ""
    x = _offset_px(page, "X") - _offset_px(bottom, "X")
    y = _offset_px(page, "Y") - _offset_px(bottom, "Y")
    return Layer(str(name), on_canvas(pixels, x, y, size))


def _offset_px(page: tifffile.TiffPage, axis: str) -> int:
    position = page.tags.valueof(axis + "Position", (0, 1))
    resolution = page.tags.valueof(axis + "Resolution", (0, 1))
    return round(float(position[0] / position[1] * resolution[0] / resolution[1]))


def layered_tiff(image: Rgb, masks: Mapping[str, Mask]) -> bytes:
    """The preview, then each mask as a layer that is white where it is set and transparent elsewhere."""
    layers = {"preview": np.dstack([image, np.full(image.shape[:2], OPAQUE, np.uint8)])}
    for name, mask in masks.items():
        layers[name] = np.dstack([mask * np.uint8(OPAQUE)] * 4)
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as tiff:
        for name, pixels in layers.items():
            tiff.write(
                pixels,
                photometric="rgb",
                extrasamples=["unassalpha"],
                compression="zlib",
                software=_OUR_SOFTWARE,
                extratags=[(_PAGE_NAME, "s", 0, name, False)],
                metadata=None,
            )
    return buffer.getvalue()
