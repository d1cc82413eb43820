"""What the daemon's threads share."""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager

from slidescout import __version__
from slidescout.planner import Planner
from slidescout.service.activity import Activity
from slidescout.service.desk.desk import Desk
from slidescout.settings.config import Config
from slidescout.wire.messages import Status


class State:
    def __init__(self, planner: Planner, load_config: Callable[[], Config]) -> None:
        self.planner = planner
        """Replaced whole on a reload. A job reads it once."""
        self.load_config = load_config
        self.started_with = planner.config
        self.activity = Activity()
        self.stopping = threading.Event()
        self.reloading = threading.Lock()
        self.desk: Desk | None = None
        """If slides are kept for review."""
        self.socket_queue: Sized = ()
        self.folder_backlog: Sized | None = None
        self._started = time.monotonic()
        self._busy_since: dict[int, float] = {}

    @contextmanager
    def working(self) -> Iterator[None]:
        """Marks a job in hand, for the watchdog."""
        thread = threading.get_ident()
        self._busy_since[thread] = time.monotonic()
        try:
            yield
        finally:
            del self._busy_since[thread]

    def longest_job_seconds(self) -> float:
        now = time.monotonic()
        starts = self._busy_since.copy().values()
        return now - min(starts, default=now)

    def status(self) -> Status:
        planner = self.planner
        return Status(
            version=__version__,
            model_sha256=planner.detector.network.sha256,
            settings_sha256=settings_sha256(planner.config),
            uptime_seconds=round(time.monotonic() - self._started, 1),
            counts=self.activity.counts(),
            queue_depth=len(self.socket_queue),
            folder_backlog=None if self.folder_backlog is None else len(self.folder_backlog),
            latency_ms=self.activity.latency_ms(),
            last_plan_at=self.activity.last_plan_at,
            last_error=self.activity.last_error,
        )


def settings_sha256(config: Config) -> str:
    """Of the values, so a comment or the order of the keys makes no difference."""
    text = json.dumps(config.model_dump(), sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()
