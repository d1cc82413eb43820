"""Small pictures, and the files that other programs would write of them."""

import io

import cv2
import numpy as np
import tifffile
from PIL import Image

RGB = cv2.resize(np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8), (200, 120))
RGB[0, :40] = 255
GREY = RGB[..., 1]
GREY_AS_RGB = np.dstack([GREY] * 3)


def deep(pixels, bits=16):
    """8-bit pixels as a camera of this depth gives them."""
    return (pixels / 255 * (2**bits - 1)).round().astype(np.uint16)


def planes(pixels):
    return np.moveaxis(pixels, -1, 0)


def by_pillow(picture, kind, **options):
    buffer = io.BytesIO()
    if not isinstance(picture, Image.Image):
        picture = Image.fromarray(picture)
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def tiff(pixels, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, **options)
    return buffer.getvalue()


def tiff_of_pages(*pages):
    """Each page is its pixels and its options."""
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as writer:
        for pixels, options in pages:
            writer.write(pixels, metadata=None, **options)
    return buffer.getvalue()


def with_tags(data, **values):
    """A TIFF file whose first page claims something else."""
    buffer = io.BytesIO(data)
    with tifffile.TiffFile(buffer) as file:
        for name, value in values.items():
            file.pages.first.tags[name].overwrite(value)
    return buffer.getvalue()


def slide_picture(seed=0):
    """Noisy glass with one piece of tissue, 75 x 25 mm at 156 um a pixel."""
    picture = np.full((160, 480, 3), 228.0)
    cv2.ellipse(picture, (280, 80), (70, 45), 0, 0, 360, (200, 120, 180), cv2.FILLED)
    picture += np.random.default_rng(seed).normal(0, 3, picture.shape)
    return picture.round().astype(np.uint8)
