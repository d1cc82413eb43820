"""OpenRaster's and Krita's files are both ZIP archives."""

from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

from slidescout.errors import TooLarge

_MAX_MEMBER_BYTES = 2**29


def read_member(archive: ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _MAX_MEMBER_BYTES:
        raise TooLarge(f"its part {name} unpacks to more than {_MAX_MEMBER_BYTES // 2**20} MB")
    return archive.read(name)


def time_saved(path: Path) -> float:
    """As the archive itself records it, since copying a file changes the file's own time."""
    with ZipFile(path) as archive:
        latest = max(member.date_time for member in archive.infolist())
    return datetime(*latest).timestamp()
