"""Read images from files, and write files whole or not at all."""

import os
import secrets
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from slidescout.arrays import Array
from slidescout.errors import SlideScoutError
from slidescout.preview import check_bytes, decode

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
LABEL_SUFFIXES = (".tissue.png", ".artifact.png")
PARTIAL_PREFIX = ".slidescout-partial-"


def read_preview(path: Path) -> Array:
    check_bytes(path.stat().st_size)
    return decode(path.read_bytes())


def read_named_preview(path: Path) -> Array:
    """As `read_preview`, for callers that do not name the file in their own error."""
    try:
        return read_preview(path)
    except SlideScoutError as error:
        raise type(error)(f"{path}: {error}") from None


def encode_png(pixels: Array) -> bytes:
    """Grey or RGB."""
    return cv2.imencode(".png", pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def encode_mask(mask: Array) -> bytes:
    """An 8-bit PNG. With no row filter, a mask's long runs pack several times as fast."""
    return cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE])[1].tobytes()


def encode_jpeg(rgb: Array, quality: int = 88) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(rgb), quality, colorsubsampling="420"))


def write_whole(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, never a part, even after a power cut."""
    partial = path.with_name(PARTIAL_PREFIX + secrets.token_hex(8))
    try:
        with partial.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
