"""Read previews from files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from slidescout.errors import SlideScoutError
from slidescout.files.decode import check_bytes, decode
from slidescout.imaging.types import Rgb


def read_preview(path: str | os.PathLike[str], bits: int | None = None) -> Rgb:
    """A PNG, JPEG, TIFF or BMP file as 8-bit RGB. `bits` is as the setting `camera.bits`."""
    path = Path(path)
    check_bytes(path.stat().st_size)
    return decode(path.read_bytes(), bits)


def read_named_preview(path: Path) -> Rgb:
    """As `read_preview`, for callers that do not name the file in their own error."""
    with _naming(path):
        return read_preview(path)


def read_empty_holder(path: Path | None, bits: int | None) -> Rgb | None:
    """The picture that the setting `empty_holder` names, if it names one."""
    if path is None:
        return None
    with _naming(path):
        return read_preview(path, bits)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except SlideScoutError as error:
        raise type(error)(f"{path}: {error}") from None
