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

from slidescout.arrays import Array
from slidescout.errors import BadImage, TooLarge
from slidescout.limits import MAX_IMAGE_BYTES, MAX_PIXELS, MIN_PIXELS, MIN_SIDE_PX
from slidescout.options import RawFormat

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


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise TooLarge(f"the image is {width} x {height} pixels; the limit is {MAX_PIXELS // 10**6} MP")
    if width * height < MIN_PIXELS or min(width, height) < MIN_SIDE_PX:
        raise BadImage(
            f"the image is {width} x {height} pixels; a preview needs {MIN_PIXELS:,} pixels and {MIN_SIDE_PX} a side"
        )


def check_bytes(count: int) -> None:
    if count > MAX_IMAGE_BYTES:
        raise TooLarge(f"the image is {count:,} bytes; the limit is {MAX_IMAGE_BYTES:,}")


def decode(data: bytes | memoryview) -> Array:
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
            return _decode_tiff(header, data)
        return _decode_with_opencv(data)
    except (*_DAMAGE, cv2.error) as error:
        raise BadImage(f"the {reader.format} file is damaged or cut short ({str(error).strip()[:120]})") from None


def _decode_tiff(header: TiffImagePlugin.TiffImageFile, data: bytes | memoryview) -> Array:
    # Both libraries obey a TIFF's orientation tag, so that turn is undone.
    orientation = header.tag_v2.get(_ORIENTATION, 1)
    if header.mode in ("RGB", "RGBA") and max(header.tag_v2[_BITS_PER_SAMPLE]) > 8:
        header.load()  # Pillow would drop the low byte, but unlike OpenCV it notices every damaged strip
        rgb = _decode_with_opencv(data)
    else:
        rgb = to_rgb8(np.asarray(header if header.mode[0] in "IF" or header.mode == "RGB" else header.convert("RGBA")))
    if orientation in (2, 3, 6, 7):
        rgb = rgb[:, ::-1]
    if orientation in (3, 4, 7, 8):
        rgb = rgb[::-1]
    return np.ascontiguousarray(rgb.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else rgb)


def _decode_with_opencv(data: bytes | memoryview) -> Array:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its pixels cannot be read")
    return to_rgb8(pixels, bgr=True)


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


def to_rgb8(pixels: Array, bgr: bool = False, bits: int | None = None) -> Array:
    """Grey or colour, 8 or 16 bits, with or without alpha. What is transparent becomes white, like bare glass."""
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or pixels.dtype.kind != "u" or pixels.itemsize > 2:
        raise BadImage(f"expected 8- or 16-bit grey, RGB or RGBA pixels, not {pixels.dtype} of shape {pixels.shape}")
    check_size(pixels.shape[1], pixels.shape[0])
    alpha = None
    if pixels.shape[2] in (2, 4):
        pixels, alpha = pixels[..., :-1], pixels[..., -1]
    pixels = np.ascontiguousarray(_to_8_bits(pixels, bits))
    if pixels.shape[2] == 1 or bgr:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB if pixels.shape[2] == 1 else cv2.COLOR_BGR2RGB)
    # Cameras that pad pixels to 32 bits leave the fourth byte at zero: that is no transparency.
    if alpha is None or not alpha.any() or (alpha := _to_8_bits(alpha, None)).min() == 255:
        return pixels
    return cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(pixels), cv2.merge([alpha] * 3), scale=1 / 255))


def _to_8_bits(samples: Array, bits: int | None) -> Array:
    if samples.itemsize == 1:
        return samples
    brightest = int(samples.max())
    if bits and brightest >> bits:
        raise BadImage(f"a sample of {brightest} does not fit in {bits} bits: check 'bits'")
    if not bits:  # files do not say how many of their 16 bits the camera filled; hot pixels must not decide it
        bright = np.percentile(samples[::7, ::7], 99)
        bits = next(depth for depth in (8, 10, 12, 14, 16) if bright < 1 << depth)
    return cv2.convertScaleAbs(np.ascontiguousarray(samples, np.uint16), alpha=255 / ((1 << bits) - 1)).reshape(
        samples.shape
    )
