"""systemd's notify protocol, and its watchdog."""

import contextlib
import math
import os
import socket
import time


def notify(message: str) -> None:
    """Does nothing outside systemd."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):  # an abstract socket
        address = "\0" + address[1:]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, contextlib.suppress(OSError):
        sender.setblocking(False)
        sender.sendto(message.encode(), address)


class Watchdog:
    """Tells systemd that the daemon is well, unless one job has been in hand for half of `WatchdogSec`."""

    def __init__(self) -> None:
        self._limit_seconds = _watchdog_seconds()
        self.interval_seconds = self._limit_seconds / 4
        self._fed = time.monotonic()

    def feed(self, longest_job_seconds: float) -> None:
        now = time.monotonic()
        is_due = now > self._fed + self.interval_seconds
        if is_due and longest_job_seconds < self._limit_seconds / 2:
            notify("WATCHDOG=1")
            self._fed = now


def _watchdog_seconds() -> float:
    """Infinite if no watchdog is set for this process."""
    our_pid = str(os.getpid())
    is_ours = os.environ.get("WATCHDOG_PID", our_pid) == our_pid
    microseconds = int(os.environ.get("WATCHDOG_USEC", 0))
    return microseconds / 1e6 if is_ours and microseconds else math.inf
