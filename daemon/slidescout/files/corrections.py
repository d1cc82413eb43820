"""Read an operator's corrections, and decode one that was painted as a picture."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL.PngImagePlugin import PngImageFile

from slidescout.errors import BadRequest
from slidescout.files.names import IMAGE_SUFFIXES
from slidescout.files.text import read_json
from slidescout.imaging import Mask, Size

_BLACK_BELOW = 64
_WHITE_FROM = 192
_OPAQUE_FROM = 128


def decode_correction_mask(png: bytes, image_size: Size) -> tuple[Mask, Mask]:
    """What is added (white), and what is excluded (black). Grey and transparent pixels are neither."""
    try:
        picture = PngImageFile(io.BytesIO(png))
        if picture.size != image_size:
            sizes = (*picture.size, *image_size)
            raise BadRequest("corrections: the mask is {} x {} pixels, but the preview is {} x {}".format(*sizes))
        is_deep = picture.mode.startswith("I")
        pixels = np.atleast_3d(np.asarray(picture if is_deep else picture.convert("RGBA")))
    except (OSError, SyntaxError, ValueError, EOFError):
        raise BadRequest("corrections: the mask is not a readable PNG") from None
    values = pixels[..., :3].max(axis=2)
    if values.max() == 1:  # as programs write a boolean array
        values = values * 255
    elif values.max() > 255:
        values = values >> 8
    painted = is_deep or pixels[..., 3] >= _OPAQUE_FROM
    return (values >= _WHITE_FROM) & painted, (values < _BLACK_BELOW) & painted


def read_corrections(path: Path) -> Any:
    """A mask image or GeoJSON, as `PlanOptions` takes them."""
    if not path.name.lower().endswith(IMAGE_SUFFIXES):
        return read_json(path)
    return [{"mask_png": path.read_bytes()}]
