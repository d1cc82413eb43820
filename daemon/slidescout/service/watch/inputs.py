"""The files in the watched folder, which another program may be writing at any moment."""

import hashlib
import os
import stat
import sys
from pathlib import Path
from typing import NamedTuple, Self

from slidescout.files.decode import check_bytes

if sys.platform == "win32":
    from slidescout.service.watch import windows

_UNWRITTEN_BLOCK = bytes(4096)  # one block of a file system, as it reads before it is written


class Version(NamedTuple):
    """When it changes, the file has changed. The file can also change while it does not: see `rechecks.py`."""

    size: int
    modified_ns: int
    changed_ns: int
    """Catches a replacement that kept its size and date, as `cp -p` can. On Windows it is the time of creation."""

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def version_of(folder: Path, name: str) -> Version | None:
    """None unless it is a regular file."""
    try:
        status = os.stat(f"{folder}/{name}")  # a Path for each of 100,000 files doubles a sweep's time
    except OSError:
        return None
    return Version.of(status) if stat.S_ISREG(status.st_mode) else None


def read_input(path: Path) -> bytes:
    """Only its size can have it refused unread, so that any other error can name the very bytes."""
    with open(_shared(path), "rb") as stream:
        check_bytes(os.fstat(stream.fileno()).st_size)
        return stream.read()


def sha256_of(path: Path) -> str:
    with open(_shared(path), "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_held(path: Path) -> bool:
    """Whether the system says that a writer has the file. Only Windows can be asked; Linux sends events."""
    if sys.platform == "win32":
        return windows.is_held(path)
    return False


def may_have_gaps(content: bytes) -> bool:
    """A copy whose length was set first reads as zeros wherever it has not yet been written."""
    block_starts = range(0, len(content), len(_UNWRITTEN_BLOCK))
    return any(content.startswith(_UNWRITTEN_BLOCK, start) for start in block_starts)


def _shared(path: Path) -> Path | int:
    """What to give `open`, so that our reading does not get in the scanner's way."""
    if sys.platform == "win32":
        return windows.open_shared(path)
    return path
