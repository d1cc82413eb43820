"""How the bytes of a raw camera frame are laid out."""

from typing import Literal

from pydantic import Field, PositiveInt

from slidescout.data.record import Record
from slidescout.limits import MAX_IMAGE_BYTES

PixelFormat = Literal[
    "rgb8", "bgr8", "bgra8", "rgb16", "mono8", "mono16", "bayer_rggb8", "bayer_bggr8", "bayer_grbg8", "bayer_gbrg8"
]


class RawFormat(Record):
    width: PositiveInt
    height: PositiveInt
    format: PixelFormat
    stride: int | None = Field(default=None, gt=0, le=MAX_IMAGE_BYTES)
    """Bytes from one row to the next."""
    bits: int | None = Field(default=None, ge=8, le=16)
    """How many low bits of a 16-bit sample are used. Left out, the setting `camera.bits` decides."""
