"""Write files whole or not at all."""

import os
import secrets
from pathlib import Path

PARTIAL_PREFIX = ".slidescout-partial-"


def write_whole(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, never a part, even after a power cut."""
    partial = path.with_name(PARTIAL_PREFIX + secrets.token_hex(8))
    try:
        with partial.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
