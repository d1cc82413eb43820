"""Which names in a folder deserve a look. Listings are the truth; events only make it quicker."""

import contextlib
import os
import threading
import time
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from slidescout.files.names import is_input

_POLL_SECONDS = 1.0
_SWEEP_REST = 200  # a sweep of every file is followed by a rest this many times as long: 0.5% of a core
_LISTING_REST = 20
_HINTS = [events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileClosedEvent]


class FolderChanges(events.FileSystemEventHandler):
    def __init__(self, folder: Path) -> None:
        self.folder, self.woken = folder, threading.Event()
        self._hints: dict[str, bool] = {}
        self._lock = threading.Lock()
        self._inodes: dict[str, int] = {}
        self._folder_version: tuple[int, int, int] | None = None
        self._next_listing = self._next_sweep = 0.0
        self._observer = Observer()
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        name = Path(os.fsdecode(event.dest_path or event.src_path)).name
        if is_input(name):
            with self._lock:
                self._hints[name] = isinstance(event, events.FileClosedEvent | events.FileMovedEvent)
            self.woken.set()

    def hints(self) -> dict[str, bool]:
        """The names that events have come for, each with whether its writer seems to have finished."""
        with self._lock:
            self.woken.clear()
            hints, self._hints = self._hints, {}
        return hints

    def arrivals(self) -> list[str]:
        """New or replaced names, found by a listing when the folder itself has changed. Raises OSError."""
        if time.monotonic() < self._next_listing:
            return []
        try:
            status = self.folder.stat()
        except OSError:
            self._folder_version, self._next_sweep = None, 0
            raise
        version, before = (status.st_dev, status.st_ino, status.st_mtime_ns), self._folder_version
        if version == before:
            return []
        if before is None or version[:2] != before[:2]:
            self._watch_afresh()
        started, known = time.thread_time(), self._inodes
        self._list()
        self._folder_version = version
        self._next_listing = time.monotonic() + max(_POLL_SECONDS / 4, _LISTING_REST * (time.thread_time() - started))
        return [name for name, inode in self._inodes.items() if known.get(name) != inode]

    def sweep_is_due(self) -> bool:
        return time.monotonic() >= self._next_sweep

    def everything(self) -> list[str]:
        self._list()
        return list(self._inodes)

    def swept(self, cpu_seconds: float) -> None:
        self._next_sweep = time.monotonic() + max(_POLL_SECONDS, _SWEEP_REST * cpu_seconds)

    def _list(self) -> None:
        with os.scandir(self.folder) as entries:
            self._inodes = {entry.name: entry.inode() for entry in entries if is_input(entry.name)}
        if not all(emitter.is_alive() for emitter in self._observer.emitters):
            self._watch_afresh()

    def _watch_afresh(self) -> None:
        """Deleting the folder ends its events for good."""
        self._observer.unschedule_all()
        with contextlib.suppress(OSError):  # with no events, listings still find everything
            self._observer.schedule(self, str(self.folder), event_filter=list(_HINTS))

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
