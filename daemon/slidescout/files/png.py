"""Read PNG files. Their checksums show any damage."""

import struct

from slidescout.files.opencv_decoder import decode_with_opencv
from slidescout.files.pixels import check_size
from slidescout.files.refusals import damaged
from slidescout.imaging.types import Array

SIGNATURES = (b"\x89PNG",)
_HEADER = struct.Struct(">12x4sII")
_LAST_CHUNK = b"IEND"


def read_samples(data: bytes) -> Array:
    if data.rfind(_LAST_CHUNK) < _HEADER.size:
        raise damaged("PNG", "its end is missing")
    first_chunk, width, height = _HEADER.unpack_from(data)
    if first_chunk != b"IHDR":
        raise damaged("PNG", "it has no header")
    check_size(width, height)
    return decode_with_opencv(data, "PNG")  # imagecodecs is quicker, but leaks a picture's memory on each bad file
