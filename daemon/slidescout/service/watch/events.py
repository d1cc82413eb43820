"""What the system says is happening in a folder. Events are hints: some are lost, and some shares send none."""

import contextlib
import os
import threading
from collections import Counter
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from slidescout.files.names import is_input

_CHANGES = (events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent, events.FileClosedEvent)
_OTHERS = (events.FileOpenedEvent, events.FileClosedNoWriteEvent, events.FileDeletedEvent)


class FolderEvents(events.FileSystemEventHandler):
    def __init__(self, folder: Path) -> None:
        self.woken = threading.Event()
        self._folder = folder
        self._changed: dict[str, bool] = {}
        self._opens: Counter[str] = Counter()
        self._being_written: set[str] = set()
        self._lock = threading.Lock()
        self._observer = Observer()
        self._observer.start()

    def take_changed(self) -> dict[str, bool]:
        """The names that have changed since the last call, each with whether its writer seems to have finished."""
        with self._lock:
            self.woken.clear()
            changed = self._changed
            self._changed = {}
        return changed

    def is_being_written(self, name: str) -> bool:
        """Whether it was opened and written to, and is not yet closed. Only Linux tells of opening and closing."""
        return name in self._being_written

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        name = _name(event.dest_path or event.src_path)
        with self._lock:
            self._follow_writer(event, name)
            if isinstance(event, _CHANGES) and is_input(name):
                closed = isinstance(event, events.FileClosedEvent | events.FileMovedEvent)
                self._changed[name] = closed
                self.woken.set()

    def are_flowing(self) -> bool:
        return all(emitter.is_alive() for emitter in self._observer.emitters)

    def watch_afresh(self) -> None:
        """Deleting the folder ends its events for good."""
        self._observer.unschedule_all()
        with self._lock:
            self._opens.clear()
            self._being_written.clear()
        with contextlib.suppress(OSError):  # with no events, listings still find everything
            self._observer.schedule(self, str(self._folder), event_filter=[*_CHANGES, *_OTHERS])

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def _follow_writer(self, event: events.FileSystemEvent, name: str) -> None:
        match event:
            case events.FileOpenedEvent():
                self._opens[name] += 1
            case events.FileModifiedEvent() if self._opens[name]:  # setting a date opens nothing
                self._being_written.add(name)
            case events.FileClosedNoWriteEvent():
                self._opens -= Counter([name])
            case events.FileClosedEvent() | events.FileDeletedEvent() | events.FileMovedEvent():
                for ended in (name, _name(event.src_path)):
                    del self._opens[ended]
                    self._being_written.discard(ended)


def _name(path: str | bytes) -> str:
    return os.path.basename(os.fsdecode(path))
