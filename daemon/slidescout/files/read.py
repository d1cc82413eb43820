"""Read previews from files."""

from pathlib import Path

from slidescout.errors import SlideScoutError
from slidescout.files.decode import check_bytes, decode
from slidescout.imaging.types import Array


def read_preview(path: Path) -> Array:
    check_bytes(path.stat().st_size)
    return decode(path.read_bytes())


def read_named_preview(path: Path) -> Array:
    """As `read_preview`, for callers that do not name the file in their own error."""
    try:
        return read_preview(path)
    except SlideScoutError as error:
        raise type(error)(f"{path}: {error}") from None
