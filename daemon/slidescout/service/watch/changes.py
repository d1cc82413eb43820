"""Which names in a folder deserve a look. Listings are the truth; events only make it quicker."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from slidescout.files.names import is_input
from slidescout.service.watch.events import FolderEvents

# Each is followed by a rest: at least so many seconds, and at least so many times its own processor time.
_LISTING_REST_SECONDS = 0.25
_LISTING_REST_FACTOR = 20
_SWEEP_REST_SECONDS = 1.0
_SWEEP_REST_FACTOR = 200  # 0.5% of a core


class FolderChanges:
    def __init__(self, folder: Path) -> None:
        self.events = FolderEvents(folder)
        self._folder = folder
        self._inodes: dict[str, int | None] = {}
        self._folder_identity: tuple[int, int] | None = _identity(folder.stat())
        self._folder_modified_ns: int | None = None
        self._next_listing = 0.0
        self._next_sweep = 0.0
        self.events.watch_afresh()  # before the daemon is ready, so that no writer that waits for it is missed

    def arrivals(self) -> list[str]:
        """New or replaced names, found by a listing when the folder itself has changed. Raises OSError."""
        if time.monotonic() < self._next_listing:
            return []
        try:
            status = self._folder.stat()
        except OSError:
            self._folder_identity = None
            self._next_sweep = 0
            raise
        identity = _identity(status)
        if identity != self._folder_identity:
            self.events.watch_afresh()
        elif status.st_mtime_ns == self._folder_modified_ns:
            return []
        started = time.thread_time()
        known = self._inodes
        self._list()
        self._folder_identity = identity
        self._folder_modified_ns = status.st_mtime_ns
        self._next_listing = _after_rest(started, _LISTING_REST_SECONDS, _LISTING_REST_FACTOR)
        return [name for name, inode in self._inodes.items() if name not in known or known[name] != inode]

    def sweep_is_due(self) -> bool:
        return time.monotonic() >= self._next_sweep

    @contextmanager
    def sweeping(self) -> Iterator[list[str]]:
        """Gives every name. The more work is done on them, the later the next sweep is due."""
        started = time.thread_time()
        self._list()
        yield list(self._inodes)
        self._next_sweep = _after_rest(started, _SWEEP_REST_SECONDS, _SWEEP_REST_FACTOR)

    def close(self) -> None:
        self.events.close()

    def _list(self) -> None:
        with os.scandir(self._folder) as entries:
            self._inodes = {entry.name: _inode(entry) for entry in entries if is_input(entry.name)}
        if not self.events.are_flowing():
            self.events.watch_afresh()


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _inode(entry: os.DirEntry[str]) -> int | None:
    try:
        return entry.inode()
    except OSError:  # Windows opens the file for this, and it may have gone
        return None


def _after_rest(thread_time_at_start: float, least_seconds: float, factor: float) -> float:
    cpu_seconds = time.thread_time() - thread_time_at_start
    return time.monotonic() + max(least_seconds, factor * cpu_seconds)
