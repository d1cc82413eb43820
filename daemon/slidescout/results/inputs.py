"""Which files to plan, from the paths that a user names."""

from collections.abc import Sequence
from pathlib import Path

from slidescout.errors import BadRequest
from slidescout.files.names import is_input


def find_images(inputs: Sequence[Path]) -> list[Path]:
    """Files as they are given, and the images directly inside folders. Each comes once."""
    found: dict[Path, Path] = {}
    for path in inputs:
        images = _images_in(path) if path.is_dir() else [path]
        found |= {image.absolute(): image for image in images}
    return list(found.values())


def _images_in(folder: Path) -> list[Path]:
    images = [path for path in folder.iterdir() if is_input(path.name) and not path.is_dir()]
    if not images:
        raise BadRequest(f"{folder} holds no PNG, JPEG, TIFF or BMP file, and no whole-slide file")
    return sorted(images)
