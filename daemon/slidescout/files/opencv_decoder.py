"""OpenCV's decoder, for PNG and BMP. It prints its own complaints, so callers rule out the common faults first."""

import cv2
import numpy as np

from slidescout.files.refusals import damaged
from slidescout.imaging.types import Array


def decode_with_opencv(data: bytes, kind: str) -> Array:
    """Rows of columns of grey, RGB or RGBA, at the file's own depth."""
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:  # past its own limit on the length of a side
        pixels = None
    if pixels is None:
        raise damaged(kind, "its pixels cannot be read")
    if pixels.ndim == 2:
        return pixels[..., None]
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB)
