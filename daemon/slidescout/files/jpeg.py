"""Read JPEG files. Only simplejpeg can refuse one that has lost data: other decoders fill the gap with grey."""

import numpy as np
import simplejpeg

from slidescout.files.jpeg_header import END, START, JpegHeader, read_header
from slidescout.files.jpeg_padding import is_only_padded
from slidescout.files.pixels import check_size
from slidescout.files.refusals import damaged, unsupported
from slidescout.imaging.types import Rgb

SIGNATURES = (START,)


def read_samples(data: bytes) -> Rgb:
    try:
        header = read_header(data)
        check_size(*header.size)
        return decode_whole(data, header)
    except ValueError as error:
        if "subsampling" in str(error):  # libjpeg-turbo knows only the usual ratios
            raise unsupported("JPEG", "unusual chroma subsampling") from None
        raise damaged("JPEG", error) from None


def decode_whole(data: bytes, header: JpegHeader) -> Rgb:
    """Raises ValueError unless every pixel is there."""
    try:
        return np.asarray(simplejpeg.decode_jpeg(data, strict=True))
    except ValueError:
        coded, end, _ = data[header.length :].partition(END)
        if not (end and is_only_padded(header, coded)):
            raise
    return np.asarray(simplejpeg.decode_jpeg(header.encoded(header.size) + coded + END, strict=False))
