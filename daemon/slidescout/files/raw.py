"""Read raw camera frames."""

import numpy as np

from slidescout.data.options import RawFormat
from slidescout.errors import BadImage
from slidescout.files.pixels import check_size, to_rgb8
from slidescout.imaging.types import Array


def unpack(data: bytes | memoryview, raw: RawFormat) -> Array:
    """Read a raw camera frame. 16-bit samples are little-endian."""
    check_size(raw.width, raw.height)
    channels, sample = (1 if raw.format.startswith("mono") else 3), np.dtype("<u2" if raw.format == "mono16" else "u1")
    row = raw.width * channels * sample.itemsize
    stride = raw.stride or row
    if stride < row:
        raise BadImage(f"stride {stride} is less than the {row} bytes of one {raw.format} row")
    if len(data) not in (stride * raw.height, stride * (raw.height - 1) + row):
        expected = f"{raw.width} x {raw.height} {raw.format} needs {stride * raw.height:,}"
        raise BadImage(f"the frame has {len(data):,} bytes, but {expected}: check the size, format and stride")
    strides = (stride, channels * sample.itemsize, sample.itemsize)
    pixels: Array = np.ndarray((raw.height, raw.width, channels), sample, data, strides=strides)
    return to_rgb8(pixels, bgr=raw.format == "bgr8", bits=raw.bits)
