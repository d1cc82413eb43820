"""Turn an encoded file into 8-bit RGB.

Pixels keep their stored order: orientation tags are ignored, because a calibration refers to the sensor.
"""

from slidescout.errors import BadImage, TooLarge
from slidescout.files import bmp, jpeg, png, tiff
from slidescout.files.pixels import to_rgb8
from slidescout.imaging.types import Array, Rgb
from slidescout.limits import MAX_IMAGE_BYTES

_FORMATS = (png, jpeg, tiff, bmp)


def check_bytes(count: int) -> None:
    if count > MAX_IMAGE_BYTES:
        raise TooLarge(f"the image is {count:,} bytes; the limit is {MAX_IMAGE_BYTES:,}")


def decode(data: bytes | memoryview, bits: int | None = None) -> Rgb:
    """Decode a PNG, JPEG, TIFF or BMP file. `bits` is as the setting `camera.bits`."""
    return to_rgb8(decode_samples(data), bits)


def decode_samples(data: bytes | memoryview) -> Array:
    """Grey or RGB of 8 or 16 bits, and any alpha. Each format checks the size in its header before it reads a pixel."""
    check_bytes(len(data))
    content = bytes(data)
    if not content:
        raise BadImage("the file is empty")
    for file_format in _FORMATS:
        if content.startswith(file_format.SIGNATURES):
            samples: Array = file_format.read_samples(content)
            return samples
    raise BadImage("not a PNG, JPEG, TIFF or BMP file")
