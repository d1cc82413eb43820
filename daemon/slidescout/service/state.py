"""What the daemon's threads share."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

import numpy as np

from slidescout.data.plan import Plan
from slidescout.errors import SlideScoutError, printable
from slidescout.planner import Planner
from slidescout.wire.messages import Failure, Status

log = logging.getLogger("slidescout")


class State:
    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        """Replaced whole on a reload. A job reads it once."""
        self.stopping = threading.Event()
        self.latencies_ms: deque[float] = deque(maxlen=1000)
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._version, self._started = version("slidescout"), time.monotonic()
        self._busy_since: dict[int, float] = {}

    @contextmanager
    def working(self) -> Iterator[None]:
        self._busy_since[threading.get_ident()] = time.monotonic()
        try:
            yield
        finally:
            del self._busy_since[threading.get_ident()]

    def longest_job_seconds(self) -> float:
        now = time.monotonic()
        return now - min(self._busy_since.copy().values(), default=now)

    def record(self, source: str, outcome: Plan | Failure, seconds: float) -> None:
        """Count an answer, and log it on one line."""
        with self._lock:
            self._counts[outcome.verdict if isinstance(outcome, Plan) else outcome.code] += 1
            count = self._counts.total()
        if isinstance(outcome, Plan):
            log.info(
                "#%d %s image %s: %s, %.0f ms",
                count,
                source,
                outcome.hashes.image[:12],
                outcome.summary(),
                1000 * seconds,
            )
        else:
            log.warning("#%d %s: %s: %s", count, source, outcome.code, printable(outcome.message))

    def status(self, queue_depth: int, folder_backlog: int | None) -> Status:
        latencies = self.latencies_ms.copy()
        with self._lock:
            counts = dict(self._counts)
        return Status(
            version=self._version,
            model_sha256=self.planner.detector.network.sha256,
            uptime_seconds=round(time.monotonic() - self._started, 1),
            counts=counts,
            queue_depth=queue_depth,
            folder_backlog=folder_backlog,
            latency_ms={f"p{p}": round(float(np.percentile(latencies, p)), 1) for p in (50, 99) if latencies},
        )


def failure_of(error: Exception) -> Failure:
    """Anything but our own errors is a fault of ours, and its traceback is logged."""
    if isinstance(error, SlideScoutError):
        return Failure.model_validate({"code": error.code, "message": printable(error)})
    log.error("internal error", exc_info=error)
    return Failure(code="internal", message=f"{type(error).__name__} in the daemon; its log has the details")
