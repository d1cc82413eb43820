"""A bounded queue that takes its clients in turn."""

import threading
from collections import deque
from typing import Generic, TypeVar

from slidescout.errors import Busy
from slidescout.limits import MAX_QUEUED_BYTES

Job = TypeVar("Job")


class FairQueue(Generic[Job]):
    def __init__(self, capacity: int) -> None:
        self._capacity, self._closed = capacity, False
        self._lanes: dict[bytes, deque[tuple[Job, int]]] = {}
        self._changed = threading.Condition()

    def __len__(self) -> int:
        with self._changed:
            return sum(map(len, self._lanes.values()))

    def put(self, client: bytes, job: Job, size: int) -> None:
        """A client with jobs waiting may use only half of the room, so that it cannot shut the others out."""
        with self._changed:
            share = 0.5 if client in self._lanes else 1
            held = sum(size for lane in self._lanes.values() for _, size in lane)
            if len(self) >= share * self._capacity or (held and held + size > share * MAX_QUEUED_BYTES):
                raise Busy(f"{len(self)} requests are waiting; try again shortly")
            self._lanes.setdefault(client, deque()).append((job, size))
            self._changed.notify()

    def take(self) -> Job | None:
        """Waits for a job. None once the queue is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._lanes or self._closed)
            if not self._lanes:
                return None
            client = next(iter(self._lanes))
            lane = self._lanes.pop(client)
            job, _ = lane.popleft()
            if lane:
                self._lanes[client] = lane
            return job

    def close(self) -> list[Job]:
        """Gives back the jobs that were still waiting."""
        with self._changed:
            left = [job for lane in self._lanes.values() for job, _ in lane]
            self._lanes, self._closed = {}, True
            self._changed.notify_all()
            return left
