"""Read PNG files. Their checksums show any damage."""

import struct

import imagecodecs

from slidescout.files.pixels import check_size
from slidescout.files.refusals import damaged
from slidescout.imaging.types import Array

SIGNATURES = (b"\x89PNG",)
_HEADER = struct.Struct(">12x4sII")


def read_samples(data: bytes) -> Array:
    try:
        first_chunk, width, height = _HEADER.unpack_from(data)
        if first_chunk != b"IHDR":
            raise ValueError("it has no header")
        check_size(width, height)
        return imagecodecs.png_decode(data)
    except (struct.error, ValueError, imagecodecs.PngError) as error:
        raise damaged("PNG", error) from None
