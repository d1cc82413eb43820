"""Raw camera frames: pixels with no file round them."""

from typing import NamedTuple

import cv2
import numpy as np

from slidescout.data.raw import PixelFormat, RawFormat
from slidescout.errors import BadImage
from slidescout.files.encode import encode_png
from slidescout.files.pixels import check_size, checked_samples, has_alpha, to_rgb8
from slidescout.imaging.types import Array, Rgb

_BYTE = np.dtype("u1")
_WORD = np.dtype("<u2")


class _Layout(NamedTuple):
    channels: int
    sample: np.dtype[np.unsignedinteger]
    to_rgb: int | None = None
    """OpenCV's colour conversion, unless the samples are grey or RGB."""


_LAYOUTS: dict[PixelFormat, _Layout] = {
    "rgb8": _Layout(3, _BYTE),
    "bgr8": _Layout(3, _BYTE, cv2.COLOR_BGR2RGB),
    "bgra8": _Layout(4, _BYTE, cv2.COLOR_BGRA2RGB),  # a camera sees no transparency: the fourth byte is padding
    "rgb16": _Layout(3, _WORD),
    "mono8": _Layout(1, _BYTE),
    "mono16": _Layout(1, _WORD),
    "bayer_rggb8": _Layout(1, _BYTE, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr8": _Layout(1, _BYTE, cv2.COLOR_BayerBGGR2RGB),
    "bayer_grbg8": _Layout(1, _BYTE, cv2.COLOR_BayerGRBG2RGB),
    "bayer_gbrg8": _Layout(1, _BYTE, cv2.COLOR_BayerGBRG2RGB),
}


def unpack(data: bytes | memoryview, raw: RawFormat, bits: int | None = None) -> Rgb:
    """Read a raw frame. `bits` is the setting `camera.bits`, which the frame's own overrides."""
    check_size(raw.width, raw.height)
    layout = _LAYOUTS[raw.format]
    pixel_bytes = layout.channels * layout.sample.itemsize
    row_bytes = raw.width * pixel_bytes
    stride = raw.stride or row_bytes
    if stride < row_bytes:
        raise BadImage(f"stride {stride} is less than the {row_bytes} bytes of one {raw.format} row")
    frame_bytes = stride * raw.height
    without_last_padding = frame_bytes - (stride - row_bytes)
    if len(data) not in (frame_bytes, without_last_padding):
        expected = f"{raw.width} x {raw.height} {raw.format} needs {frame_bytes:,}"
        raise BadImage(f"the frame has {len(data):,} bytes, but {expected}: check the size, format and stride")
    shape = (raw.height, raw.width, layout.channels)
    strides = (stride, pixel_bytes, layout.sample.itemsize)
    samples: Array = np.ndarray(shape, layout.sample, data, strides=strides)
    if layout.to_rgb is not None:
        samples = cv2.cvtColor(samples, layout.to_rgb)
    return to_rgb8(samples, raw.bits or bits)


def pack(pixels: Array) -> tuple[Array | bytes, RawFormat | None]:
    """An array as the frame of a request. Deep samples stay deep, since only the daemon knows `camera.bits`."""
    samples = checked_samples(np.asarray(pixels))
    height, width, channels = samples.shape
    if samples.itemsize == 1:
        return to_rgb8(samples), RawFormat(width=width, height=height, format="rgb8")
    if has_alpha(samples):  # which no raw format carries
        rgba = samples if channels == 4 else samples[..., [0, 0, 0, 1]]
        return encode_png(np.ascontiguousarray(rgba, np.uint16)), None
    name: PixelFormat = "mono16" if channels == 1 else "rgb16"
    return np.ascontiguousarray(samples, _WORD), RawFormat(width=width, height=height, format=name)
