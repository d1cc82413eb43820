"""Find the whole-slide files among the paths that a user names, in subfolders too."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from slidescout.files.names import may_be_slide


def find_slides(inputs: Sequence[Path]) -> Iterator[Path]:
    """Files as they are given. A folder that cannot be listed is given too, so that the report names it."""
    visited: set[str] = set()
    for path in inputs:
        path.stat()  # a mistyped path is an error of the command, not a slide in doubt
        yield from _slides_in(path, visited) if path.is_dir() else [path]


def _slides_in(top: Path, visited: set[str]) -> Iterator[Path]:
    """Archives are often made of links, which are followed, once."""
    unlisted: list[OSError] = []
    for folder, subfolders, names in os.walk(top, onerror=unlisted.append, followlinks=True):
        real_folder = os.path.realpath(folder)
        if real_folder in visited:
            subfolders.clear()
            continue
        visited.add(real_folder)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if may_be_slide(name))
    yield from (Path(error.filename) for error in unlisted)
