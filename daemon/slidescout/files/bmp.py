"""Read BMP files."""

import struct
from typing import NamedTuple

from slidescout.files.opencv_decoder import decode_with_opencv
from slidescout.files.pixels import check_size
from slidescout.files.refusals import damaged, unfinished, unsupported
from slidescout.files.stalled import ZeroTail, is_stalled
from slidescout.imaging.types import Array

SIGNATURES = (b"BM",)
_FILE_HEADER = struct.Struct("<10xII")
_INFO_HEADER = struct.Struct("<18xii2xHI")
_OS2_HEADER = struct.Struct("<18xHH2xH")
_OS2_HEADER_BYTES = 12

_UNCOMPRESSED = (0, 3)
_RUN_LENGTH = (1, 2)
_UNSUPPORTED_COMPRESSIONS = {4: "JPEG inside", 5: "PNG inside", 6: "alpha bit fields"}
_PIXEL_BITS = (1, 4, 8, 16, 24, 32)
_UNSUPPORTED_PIXEL_BITS = (2, 48, 64)


class _Header(NamedTuple):
    pixels_at: int
    width: int
    height: int
    bottom_up: bool
    pixel_bits: int
    compression: int

    @property
    def row_bytes(self) -> int:
        """Rows are padded to whole 32-bit words."""
        return (self.width * self.pixel_bits + 31) // 32 * 4


def read_samples(data: bytes) -> Array:
    header = _read_header(data)
    _check_kind(header)
    check_size(header.width, header.height)
    tail = ZeroTail(data)
    if header.compression in _RUN_LENGTH:
        if tail.cuts_into(len(data)):
            raise unfinished("BMP")
        return decode_with_opencv(data, "BMP")

    if header.pixels_at + header.row_bytes * header.height > len(data):
        raise damaged("BMP", "its last rows are missing")
    samples = decode_with_opencv(data, "BMP")
    if tail.cuts_into(len(data)):
        as_stored = samples[::-1] if header.bottom_up else samples
        zeroed = tail.pixels_of(header.pixels_at, samples.shape[:2], header.row_bytes, header.pixel_bits)
        if is_stalled(as_stored, zeroed, tail):
            raise unfinished("BMP")
    return samples


def _read_header(data: bytes) -> _Header:
    try:
        pixels_at, header_bytes = _FILE_HEADER.unpack_from(data)
        if header_bytes == _OS2_HEADER_BYTES:
            width, height, pixel_bits = _OS2_HEADER.unpack_from(data)
            compression = 0
        else:
            width, height, pixel_bits, compression = _INFO_HEADER.unpack_from(data)
    except struct.error:
        raise damaged("BMP", "its header is incomplete") from None
    return _Header(pixels_at, width, abs(height), height > 0, pixel_bits, compression)


def _check_kind(header: _Header) -> None:
    if header.compression in _UNSUPPORTED_COMPRESSIONS:
        raise unsupported("BMP", _UNSUPPORTED_COMPRESSIONS[header.compression])
    if header.pixel_bits in _UNSUPPORTED_PIXEL_BITS:
        raise unsupported("BMP", f"{header.pixel_bits} bits a pixel")
    if header.pixel_bits not in _PIXEL_BITS or header.compression not in _UNCOMPRESSED + _RUN_LENGTH:
        raise damaged("BMP", "its header makes no sense")
