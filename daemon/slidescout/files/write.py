"""Write files whole or not at all."""

import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

PARTIAL_PREFIX = ".slidescout-partial-"


def write_whole(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, never a part, even after a power cut."""
    with _replacing(path, keep_access=False) as stream:
        stream.write(data)


def rewrite_whole(path: Path, data: bytes) -> None:
    """As `write_whole`, for a user's own file: a link to it stays a link, and who may read it does not change."""
    with _replacing(path.resolve(), keep_access=path.exists()) as stream:
        stream.write(data)


@contextmanager
def writing_text(path: Path) -> Iterator[TextIO]:
    """As `write_whole`, for UTF-8 text that is too long to hold in memory."""
    with _replacing(path, keep_access=False) as stream:
        text = io.TextIOWrapper(stream, "utf-8", newline="")
        yield text
        text.detach()


@contextmanager
def _replacing(path: Path, keep_access: bool) -> Iterator[BinaryIO]:
    partial = path.with_name(PARTIAL_PREFIX + secrets.token_hex(8))
    try:
        with partial.open("xb") as stream:
            if keep_access:
                _copy_access(path, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _copy_access(original: Path, copy: Path) -> None:
    if sys.platform == "win32":  # where a new file takes its folder's rules
        return
    status = original.stat()
    with suppress(OSError):  # a user may set only a group of their own
        os.chown(copy, -1, status.st_gid)
    shutil.copystat(original, copy)  # the mode, and any access control list
    with suppress(OSError):  # only root may give a file away
        os.chown(copy, status.st_uid, -1)
