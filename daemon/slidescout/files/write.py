"""Write files whole or not at all."""

import os
import secrets
import shutil
import sys
from contextlib import suppress
from pathlib import Path

PARTIAL_PREFIX = ".slidescout-partial-"


def write_whole(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, never a part, even after a power cut."""
    _replace(path, data, keep_access=False)


def rewrite_whole(path: Path, data: bytes) -> None:
    """As `write_whole`, for a user's own file: a link to it stays a link, and who may read it does not change."""
    _replace(path.resolve(), data, keep_access=path.exists())


def _replace(path: Path, data: bytes, keep_access: bool) -> None:
    partial = path.with_name(PARTIAL_PREFIX + secrets.token_hex(8))
    try:
        with partial.open("xb") as stream:
            if keep_access:
                _copy_access(path, partial)
            stream.write(data)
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
