"""Read previews from files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from slidescout.errors import SlideScoutError
from slidescout.files.decode import check_bytes, decode, decode_samples
from slidescout.files.depth import guess_depth
from slidescout.files.encode import encode_png
from slidescout.files.pixels import to_rgb8
from slidescout.files.slide_file import is_slide_file, read_macro
from slidescout.imaging.types import Rgb


def read_preview(path: str | os.PathLike[str], bits: int | None = None) -> Rgb:
    """A PNG, JPEG, TIFF or BMP file, or a whole-slide file's macro, as 8-bit RGB. `bits` is as `camera.bits`."""
    path = Path(path)
    if is_slide_file(path):
        return read_macro(path)
    return decode(_image_bytes(path), bits)


def read_encoded(path: str | os.PathLike[str]) -> bytes:
    """What `decode` takes: an image file's own bytes, or a whole-slide file's macro as PNG."""
    path = Path(path)
    if is_slide_file(path):
        return encode_png(read_macro(path))
    return _image_bytes(path)


def _image_bytes(path: Path) -> bytes:
    """A file past the limit is refused before it is read."""
    with path.open("rb") as file:
        check_bytes(os.fstat(file.fileno()).st_size)
        return file.read()


def read_named_preview(path: Path) -> Rgb:
    """As `read_preview`, for callers that do not name the file in their own error."""
    with _naming(path):
        return read_preview(path)


def read_empty_holder(path: Path | None, bits: int | None) -> Rgb | None:
    """The picture that the setting `empty_holder` names, if it names one."""
    if path is None:
        return None
    with _naming(path):
        samples = decode_samples(read_encoded(path))
        return to_rgb8(samples, bits or guess_depth(samples))  # it is featureless by design, not for want of light


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except SlideScoutError as error:
        raise type(error)(f"{path}: {error}") from None
