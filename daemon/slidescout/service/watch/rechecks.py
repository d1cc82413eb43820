"""When to read answered inputs again, to see that they still hold the bytes that were answered.

A file can change with no event, and with no new size or date: through a memory map, on a share that caches its
attributes, or by a copy on Windows that sets the length first and keeps the date. Only inputs that may have done so
are read again, since on Windows even a reader can get in a scanner's way.
"""

import time
from typing import NamedTuple

RECHECKED_INPUTS = 100  # the latest: a copy in progress, or a name that a scanner reuses, is among them
_FIRST_PAUSE_SECONDS = 0.5


class _Recheck(NamedTuple):
    due: float
    pause_seconds: float


class Rechecks:
    """The pause doubles each time, so an idle folder soon costs nothing."""

    def __init__(self) -> None:
        self._inputs: dict[str, _Recheck] = {}

    def add(self, name: str) -> None:
        self._schedule(name, _FIRST_PAUSE_SECONDS)
        if len(self._inputs) > RECHECKED_INPUTS:
            oldest = next(iter(self._inputs))
            self.discard(oldest)

    def discard(self, name: str) -> None:
        self._inputs.pop(name, None)

    def take_due(self) -> str | None:
        now = time.monotonic()
        for name, recheck in reversed(self._inputs.items()):
            if recheck.due <= now:
                self._schedule(name, 2 * recheck.pause_seconds)
                return name
        return None

    def _schedule(self, name: str, pause_seconds: float) -> None:
        self._inputs[name] = _Recheck(time.monotonic() + pause_seconds, pause_seconds)
