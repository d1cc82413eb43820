"""A bounded queue that takes its clients in turn."""

import threading
from collections import deque
from typing import Generic, TypeVar

from slidescout.errors import Busy
from slidescout.limits import MAX_QUEUED_BYTES

Job = TypeVar("Job")

_SHARE_OF_ONE_CLIENT = 0.5


class FairQueue(Generic[Job]):
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._closed = False
        self._lanes: dict[bytes, deque[tuple[Job, int]]] = {}
        """Each client's jobs, with their sizes in bytes. The first lane's turn is next."""
        self._changed = threading.Condition()

    def __len__(self) -> int:
        with self._changed:
            return len(self._entries())

    def put(self, client: bytes, job: Job, size_bytes: int) -> None:
        """A client with jobs waiting may use only a share of the room, so that it cannot shut the others out."""
        with self._changed:
            share = _SHARE_OF_ONE_CLIENT if client in self._lanes else 1
            sizes = [size for _, size in self._entries()]
            too_many = len(sizes) >= share * self._capacity
            too_large = sum(sizes) + size_bytes > share * MAX_QUEUED_BYTES
            if too_many or (too_large and sizes):
                raise Busy(f"{len(sizes)} requests are waiting; try again shortly")
            self._lanes.setdefault(client, deque()).append((job, size_bytes))
            self._changed.notify()

    def take(self) -> Job | None:
        """Waits for a job. None once the queue is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._lanes or self._closed)
            if self._closed:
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
            left = [job for job, _ in self._entries()]
            self._lanes = {}
            self._closed = True
            self._changed.notify_all()
            return left

    def _entries(self) -> list[tuple[Job, int]]:
        return [entry for lane in self._lanes.values() for entry in lane]
