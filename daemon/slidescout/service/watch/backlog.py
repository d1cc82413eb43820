"""The inputs that wait for an answer, oldest first."""

import math
import time
from dataclasses import dataclass

from slidescout.service.watch.inputs import Version

_PAUSE_SHARE = 0.25  # of the time that an input has been in trouble, so tries grow rarer
_LEAST_PAUSE_SECONDS = 0.25
_MOST_PAUSE_SECONDS = 30.0


@dataclass
class Waiting:
    name: str
    version: Version
    due: float
    """Times are by `time.monotonic`."""
    failed_tries: int = 0
    first_failure: float = math.inf
    has_given_way: bool = False
    reported: str | None = None
    """The message in its error file, if it has one while it is still being tried."""

    def seconds_in_trouble(self) -> float:
        return max(0, time.monotonic() - self.first_failure)


class Backlog:
    def __init__(self) -> None:
        self._waiting: dict[str, Waiting] = {}

    def __len__(self) -> int:
        """Those that have no answer yet. Any thread may ask."""
        return sum(waiting.reported is None for waiting in self._waiting.copy().values())

    def get(self, name: str) -> Waiting | None:
        return self._waiting.get(name)

    def add(self, name: str, version: Version, delay_seconds: float) -> None:
        self._waiting[name] = Waiting(name, version, time.monotonic() + delay_seconds)

    def remove(self, name: str) -> None:
        del self._waiting[name]

    def next_due(self) -> Waiting | None:
        now = time.monotonic()
        return next((waiting for waiting in self._waiting.values() if waiting.due <= now), None)

    def seconds_until_due(self) -> float:
        first = min((waiting.due for waiting in self._waiting.values()), default=math.inf)
        return max(0, first - time.monotonic())

    def move_to_back(self, waiting: Waiting) -> None:
        self._waiting[waiting.name] = self._waiting.pop(waiting.name)

    def put_off(self, waiting: Waiting) -> None:
        """Try it again later, and after the others."""
        waiting.failed_tries += 1
        waiting.first_failure = min(waiting.first_failure, time.monotonic())
        pause_seconds = max(_PAUSE_SHARE * waiting.seconds_in_trouble(), _LEAST_PAUSE_SECONDS)
        waiting.due = time.monotonic() + min(pause_seconds, _MOST_PAUSE_SECONDS)
        self.move_to_back(waiting)
