"""Read previews from files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from slidescout.errors import SlideScoutError
from slidescout.files import tiff
from slidescout.files.decode import check_bytes, decode, decode_samples
from slidescout.files.depth import guess_depth
from slidescout.files.pixels import to_rgb8
from slidescout.files.refusals import whole_slide
from slidescout.files.whole_slide import SUFFIXES as WHOLE_SLIDE_SUFFIXES
from slidescout.imaging.types import Rgb


def read_preview(path: str | os.PathLike[str], bits: int | None = None) -> Rgb:
    """A PNG, JPEG, TIFF or BMP file as 8-bit RGB. `bits` is as the setting `camera.bits`."""
    return decode(read_encoded(path), bits)


def read_encoded(path: str | os.PathLike[str]) -> bytes:
    """A preview's bytes. A whole-slide file, or one past the limit, is refused before it is read."""
    path = Path(path)
    with path.open("rb") as file:
        if path.suffix.lower() in WHOLE_SLIDE_SUFFIXES:
            raise whole_slide()
        if file.seekable() and file.peek().startswith(tiff.SIGNATURES):
            tiff.refuse_whole_slide(file)
            file.seek(0)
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
