"""What the daemon has done: one log line for each answer, and the figures for `status`."""

import hashlib
import logging
import os
import threading
from collections import Counter, deque
from datetime import UTC, datetime

import numpy as np

from slidescout.data.plan import Plan
from slidescout.data.review import Interface
from slidescout.errors import printable
from slidescout.wire.messages import Failure, LastError

log = logging.getLogger("slidescout")

HASH_DIGITS = 12  # of a hash in the log
_LATENCIES_KEPT = 1000
_PERCENTILES = (50, 99)


def origin_of(interface: Interface, name: str | None) -> str:
    """How the log names a request or a file. Either's name is often a case number, so its hash stands for it."""
    if name is None:
        return interface
    content = os.fsencode(name) if interface == "folder" else name.encode()
    digest = hashlib.sha256(content).hexdigest()
    return f"id {digest[:HASH_DIGITS]} {interface}"


class Activity:
    """Threads may share it."""

    def __init__(self) -> None:
        self.last_plan_at: datetime | None = None
        self.last_error: LastError | None = None
        self._counts: Counter[str] = Counter()
        self._latencies_ms: deque[float] = deque(maxlen=_LATENCIES_KEPT)
        self._lock = threading.Lock()

    def note_plan(self, origin: str, plan: Plan, seconds: float) -> None:
        number = self._count(plan.verdict)
        self.last_plan_at = _now()
        image = plan.hashes.image[:HASH_DIGITS]
        log.info("#%d %s image %s: %s, %.0f ms", number, origin, image, plan.summary(), 1000 * seconds)

    def note_surface(self, origin: str, plan: Plan, heights: int) -> None:
        image = printable(plan.hashes.image[:HASH_DIGITS])
        log.info("%s image %s: surface from %d heights", origin, image, heights)

    def note_failure(self, origin: str, failure: Failure) -> None:
        number = self._count(failure.code)
        self.last_error = LastError(code=failure.code, message=failure.message, at=_now())
        log.warning("#%d %s: %s: %s", number, origin, failure.code, printable(failure.message))

    def note_trouble(self, message: str) -> None:
        """Something that is wrong with the daemon itself, and is no answer to any one slide."""
        self.last_error = LastError(code="internal", message=printable(message), at=_now())
        log.error("%s", printable(message))

    def note_latency(self, seconds: float) -> None:
        with self._lock:
            self._latencies_ms.append(1000 * seconds)

    def counts(self) -> dict[str, int]:
        with self._lock:
            return dict(self._counts)

    def latency_ms(self) -> dict[str, float]:
        with self._lock:
            latencies_ms = list(self._latencies_ms)
        if not latencies_ms:
            return {}
        values = np.percentile(latencies_ms, _PERCENTILES).round(1)
        return {f"p{percentile}": float(value) for percentile, value in zip(_PERCENTILES, values, strict=True)}

    def _count(self, outcome: str) -> int:
        """Gives the answer's serial number."""
        with self._lock:
            self._counts[outcome] += 1
            return self._counts.total()


def _now() -> datetime:
    return datetime.now(UTC)
