"""Turn an encoded file, a raw frame or an array into 8-bit RGB.

Pixels keep their stored order: orientation tags are ignored, because a calibration refers to the sensor.
"""

import io
import struct
import warnings

import cv2
import numpy as np
import simplejpeg
from PIL import BmpImagePlugin, ImageFile, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from slidescout.errors import BadImage, TooLarge
from slidescout.files.pixels import check_size, to_rgb8
from slidescout.imaging.types import Array
from slidescout.limits import MAX_IMAGE_BYTES

_READERS: dict[bytes, type[ImageFile.ImageFile]] = {
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"\x89P": PngImagePlugin.PngImageFile,
    b"II": TiffImagePlugin.TiffImageFile,
    b"MM": TiffImagePlugin.TiffImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
}
_ORIENTATION, _BITS_PER_SAMPLE = 274, 258
# What Pillow and simplejpeg raise for a broken file.
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, TypeError, KeyError, IndexError, OverflowError, struct.error)

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # a failed decode is reported once, by us
warnings.filterwarnings("ignore", module=r"PIL\.")


def check_bytes(count: int) -> None:
    if count > MAX_IMAGE_BYTES:
        raise TooLarge(f"the image is {count:,} bytes; the limit is {MAX_IMAGE_BYTES:,}")


def decode(data: bytes | memoryview, bits: int | None = None) -> Array:
    """Decode a PNG, JPEG, TIFF or BMP file. Its size is checked from the header, before any pixel is read."""
    check_bytes(len(data))
    reader = _READERS.get(bytes(data[:2]))
    if reader is None:
        raise BadImage("not a PNG, JPEG, TIFF or BMP file" if len(data) else "the file is empty")
    try:
        header = reader(io.BytesIO(data))
        check_size(*header.size)
        if reader is JpegImagePlugin.JpegImageFile:  # other decoders fill a damaged JPEG with grey
            return np.asarray(simplejpeg.decode_jpeg(data, strict=True))
        if isinstance(header, TiffImagePlugin.TiffImageFile):
            return _decode_tiff(header, data, bits)
        return _decode_with_opencv(data, bits)
    except (*_DAMAGE, cv2.error) as error:
        raise BadImage(f"the {reader.format} file is damaged or cut short ({str(error).strip()[:120]})") from None


def _decode_tiff(header: TiffImagePlugin.TiffImageFile, data: bytes | memoryview, bits: int | None) -> Array:
    # Both libraries obey a TIFF's orientation tag, so that turn is undone.
    orientation = header.tag_v2.get(_ORIENTATION, 1)
    if header.mode in ("RGB", "RGBA") and max(header.tag_v2[_BITS_PER_SAMPLE]) > 8:
        header.load()  # Pillow would drop the low byte, but unlike OpenCV it notices every damaged strip
        rgb = _decode_with_opencv(data, bits)
    else:
        samples = np.asarray(header if header.mode[0] in "IF" or header.mode == "RGB" else header.convert("RGBA"))
        rgb = to_rgb8(samples, bits)
    if orientation in (2, 3, 6, 7):
        rgb = rgb[:, ::-1]
    if orientation in (3, 4, 7, 8):
        rgb = rgb[::-1]
    return np.ascontiguousarray(rgb.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else rgb)


def _decode_with_opencv(data: bytes | memoryview, bits: int | None) -> Array:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its pixels cannot be read")
    return to_rgb8(pixels, bits, bgr=True)
